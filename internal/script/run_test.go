//go:build unix

package script

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"toolcrib/internal/catalog"
	"toolcrib/internal/folder"
	"toolcrib/internal/testkit"
)

func storedSecrets() Secrets {
	return Secrets{
		Stored: func() (map[string]string, error) { return map[string]string{"KEY": "stored", "OTHER": "other"}, nil },
		Redact: strings.NewReplacer("stored", "#").Replace,
	}
}

func run(t *testing.T, name, source, arguments string) (catalog.Result, error) {
	t.Helper()
	path := write(t, filepath.Join(t.TempDir(), "한 folder"), name, source)
	return Run(t.Context(), path, json.RawMessage(arguments), storedSecrets())
}

func wantText(t *testing.T, name, source, arguments, want string) {
	t.Helper()
	if result, err := run(t, name, source, arguments); err != nil || result.IsError() || result.Text() != want {
		t.Errorf("%s with %s gave %s, %v; want %q", source, catalog.Clip(arguments, 200), result, err, want)
	}
}

func TestArgumentTextStaysText(t *testing.T) {
	testkit.Need(t, "python3")
	testkit.Need(t, "node")
	const text = "-$(echo no) `x` \"q\" 'q' \\n\n; * 한글 %s"
	value := string(catalog.JSON(text))
	parser := "import argparse\np = argparse.ArgumentParser()\np.add_argument(%q)\nprint(p.parse_args().v)"
	for _, c := range [][2]string{
		{"a.sh", "# @param v string\nprintf %s \"$ARG_V\""},
		{"a.js", "// @param v string\nconsole.log(JSON.parse(require('fs').readFileSync(0)).v)"},
		{"a.py", "def main(v: str):\n  return v"},
		{"a.py", fmt.Sprintf(parser, "v")},
		{"a.py", fmt.Sprintf(parser, "--v")},
		{"a.py", fmt.Sprintf(parser, "-v")},
	} {
		wantText(t, c[0], c[1], `{"v":`+value+`}`, text)
	}
	wantText(t, "a.sh", `printf %s "$2"`, `{"args":["",`+value+`]}`, text)
}

func TestDigitsAndDefaults(t *testing.T) {
	source := "# @param n integer\n# @param f number=1.10\n# @param o string?\n# @param a array?\necho \"$ARG_N $ARG_F ${ARG_O-unset} $ARG_A\"; cat"
	wantText(t, "a.sh", source, `{"n": 9007199254740993, "a":[1]}`, "9007199254740993 1.10 unset [1]\n"+`{"n":9007199254740993,"a":[1],"f":1.10}`)
	if result, _ := run(t, "a.sh", "cat", `{"z":1.10,"a":9007199254740993}`); string(result.Structured()) != `{"z":1.10,"a":9007199254740993}` {
		t.Errorf("structured content of %s", result)
	}
}

func TestAValueTooLargeForAVariable(t *testing.T) {
	large := `{"v":"` + strings.Repeat("x", 300_000) + `"}`
	wantText(t, "a.sh", "# @param v string\nwc -c | tr -d ' '", large, "300009")
	if _, err := run(t, "a.sh", "# @param v string\necho $ARG_V", large); catalog.CodeOf(err) != catalog.Invalid {
		t.Errorf("got %v, want a refusal", err)
	}
}

func TestFilesAsTheyAreSaved(t *testing.T) {
	source := "#!/bin/sh\n# Say.\nif true; then\n  basename \"$(dirname \"$0\")\"\n  basename \"$(pwd -P)\"\nfi\n"
	wide := "\xff\xfe" + strings.Join(strings.Split(source, ""), "\x00") + "\x00"
	for _, saved := range []string{source, strings.ReplaceAll(source, "\n", "\r\n"), "\ufeff" + source, wide} {
		wantText(t, "a b", saved, `{}`, "한 folder\n한 folder")
	}
	program, err := os.ReadFile(testkit.Need(t, "echo"))
	if err != nil {
		t.Fatal(err)
	}
	wantText(t, "echo", string(program), `{"args":["no run bit"]}`, "no run bit")
}

func TestTypedMain(t *testing.T) {
	testkit.Need(t, "python3")
	wantText(t, "token.py", `from __future__ import annotations
import dataclasses, datetime, enum, pathlib
class Size(enum.Enum):
    BIG = "big"
@dataclasses.dataclass
class Out:
    names: list[str]
    day: datetime.date
    size: Size
async def main(paths: list[pathlib.Path], /, day: datetime.date | None = None, *, size: Size = Size.BIG) -> Out:
    return Out([p.name for p in paths], day + datetime.timedelta(1), size)
if __name__ == "__main__":
    raise RuntimeError(main)
`, `{"paths":["a/b"],"day":"2024-02-28","size":"big"}`, `{"names": ["b"], "day": "2024-02-29", "size": "big"}`)
	wantText(t, "a.py", "import json, sys\ndef main(n: int):\n  print(n)\nmain(**json.load(sys.stdin))", `{"n":1}`, "1")
	wantText(t, "a.py", "import sys\ndef main(n: int):\n  print(n)\n  return 0\nif __name__ == '__main__':\n  sys.exit(main(1))", `{"n":2}`, "2")
}

func TestTypedMainTakesRecordsAndOptionals(t *testing.T) {
	testkit.Need(t, "python3")
	source := "import dataclasses, pathlib, typing\n@dataclasses.dataclass\nclass Job:\n  at: pathlib.Path\n" +
		"def main(job: Job, n: typing.Optional[int], *rest, **more):\n  return [job.at.name, n, more] if n != 0 else 1 / n"
	wantText(t, "a.py", source, `{"job":{"at":"a/b"}}`, `["b", null, {}]`)
	entries, _ := list(t, map[string]string{"a.py": source})
	testkit.Contains(t, string(entries[0].InputSchema), `"required":["job"]`)
	result, _ := run(t, "a.py", source, `{"job":{"at":""},"n":0}`)
	testkit.Contains(t, result.Text(), "line 6, in main", "ZeroDivisionError")
	testkit.Lacks(t, result.Text(), "<string>")
}

func TestTypedMainKeepsDigits(t *testing.T) {
	testkit.Need(t, "python3")
	wantText(t, "a.py", "from decimal import Decimal\ndef main(f: float, d: Decimal, o: dict, n: list[int]):\n  return {'f': (f, f'{f}', f * 2), 'd': d * 2, 1: o, 'n': n}",
		`{"f":1.10,"d":0.12345678901234567890,"o":{"a":[1e3,0.5,null,true]},"n":[2.0]}`,
		`{"f": [1.10, "1.10", 2.2], "d": "0.24691357802469135780", "1": {"a": [1e3, 0.5, null, true]}, "n": [2]}`)
}

func TestAnExecutableTextRunsInTheShell(t *testing.T) {
	dir := t.TempDir()
	for name, mode := range map[string]os.FileMode{"greet": 0o700, "draft": 0o600, "LICENSE": 0o700, "Makefile": 0o700, "notes.txt": 0o700} {
		if err := os.Chmod(write(t, dir, name, "# Greet.\n# @param who string\necho hello $ARG_WHO\n"), mode); err != nil {
			t.Fatal(err)
		}
	}
	entries := List(&folder.Scan{}, []string{dir}).Entries
	if len(entries) != 1 {
		t.Fatalf("the tools are %v, want greet alone", entries)
	}
	if result, err := Run(t.Context(), entries[0].Ref, json.RawMessage(`{"who":"Ada"}`), storedSecrets()); result.Text() != "hello Ada" {
		t.Errorf("got %s, %v", result, err)
	}
}

func TestArgparseStyles(t *testing.T) {
	testkit.Need(t, "python3")
	source := `import argparse
p = argparse.ArgumentParser()
p.add_argument("first", nargs="?", default="d")
p.add_argument("rest", nargs="*")
p.add_argument("--at", nargs=2, type=int)
p.add_argument("--tag", action="append")
p.add_argument("-v", action="count")
p.add_argument("--dry-run", action="store_true")
p.add_argument("--colour", action=argparse.BooleanOptionalAction, default=True)
print(*vars(p.parse_args()).values())`
	wantText(t, "a.py", source, `{}`, "d [] None None None False True")
	wantText(t, "a.py", source, `{"rest":["-x"],"at":[-1,2],"tag":["-a",""],"v":2,"dry_run":true,"colour":false}`, "d ['-x'] [-1, 2] ['-a', ''] 2 True False")
}

func TestInlineDependencies(t *testing.T) {
	testkit.Need(t, "uv")
	var wheel bytes.Buffer
	archive := zip.NewWriter(&wheel)
	for name, content := range map[string]string{
		"tiny.py": "WORD = 'installed'", "tiny-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n",
		"tiny-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n", "tiny-1.dist-info/RECORD": "",
	} {
		file, _ := archive.Create(name)
		_, _ = file.Write([]byte(content))
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	t.Setenv("UV_CACHE_DIR", t.TempDir())
	path := write(t, t.TempDir(), "tiny-1-py3-none-any.whl", wheel.String())
	block := "# /// script\n# requires-python = '>=3.9'\n# dependencies = ['tiny @ file://" + path + "']\n# ///\nimport tiny\n"
	wantText(t, "a.py", "#!/usr/bin/env -S uv run --script\n"+block+"import sys\nprint(tiny.WORD, sys.argv[1])", `{"args":["--help"]}`, "installed --help")
	wantText(t, "a.py", strings.ReplaceAll(block+"print(tiny.WORD)\n", "\n", "\r"), `{}`, "installed")
	wantText(t, "a.py", block+"def main(n: int):\n  return tiny.WORD * n", `{"n":2}`, "installedinstalled")
}

func TestOnlyWhatIsDeclaredIsPassed(t *testing.T) {
	t.Setenv("WANTED", "wanted")
	t.Setenv("UNWANTED", "unwanted")
	wantText(t, "a.sh", "# @secret KEY\n# @env WANTED\necho $KEY $OTHER $WANTED $UNWANTED", `{}`, "stored wanted")
	_, err := run(t, "a.sh", "# @secret MISSING\ntrue", `{}`)
	testkit.Contains(t, catalog.Explain(err), "toolcrib secret set scripts MISSING")
}

func TestFailures(t *testing.T) {
	result, err := run(t, "a.sh", "echo beginning >&2; seq 5000 >&2; echo the end >&2; exit 3", `{}`)
	if err != nil || !result.IsError() {
		t.Fatalf("got %s, %v", result, err)
	}
	testkit.Contains(t, result.Text(), "exit status 3", "the end")
	testkit.Lacks(t, result.Text(), "beginning")
	_, err = run(t, "a.sh", "yes", `{}`)
	testkit.Contains(t, catalog.Explain(err), "more than 32 MB")
	_, err = run(t, "a", "#!/usr/bin/env no-such-program\n", `{}`)
	testkit.Contains(t, catalog.Explain(err), `"no-such-program" was not found`)
	_, err = run(t, "a.sh", "# @timeout 0.05\nsleep 600", `{}`)
	testkit.Contains(t, string(catalog.CodeOf(err))+" "+catalog.Explain(err), "timeout a.sh", "@timeout")
}

func TestCancellingKillsChildren(t *testing.T) {
	dir := t.TempDir()
	path := write(t, dir, "a.sh", "# @timeout 10m\ntrap '' TERM\nsleep 600 &\necho $! > new; mv new pid\nwait")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan error)
	go func() {
		_, err := Run(ctx, path, nil, storedSecrets())
		ended <- err
	}()
	var pid []byte
	testkit.Eventually(t, "the child runs", func() bool {
		pid, _ = os.ReadFile(filepath.Join(dir, "pid"))
		return pid != nil
	})
	cancel()
	if err := <-ended; catalog.CodeOf(err) != catalog.Cancelled {
		t.Errorf("got %v", err)
	}
	ps := testkit.Need(t, "ps")
	testkit.Eventually(t, "the child is gone", func() bool {
		state, _ := exec.Command(ps, "-o", "stat=", "-p", string(bytes.TrimSpace(pid))).Output()
		return len(state) == 0 || state[0] == 'Z'
	})
}

func TestAPictureBecomesAnImageBlock(t *testing.T) {
	result, err := run(t, "a.sh", `printf '\211PNG\r\n\032\n'`, `{}`)
	if blocks := result.OtherBlocks(); err != nil || len(blocks) != 1 || string(blocks[0]) != `{"data":"iVBORw0KGgo=","mimeType":"image/png","type":"image"}` {
		t.Errorf("got %s, %v", result, err)
	}
}

func TestTheEndOfStderrSurvivesWithoutSpaces(t *testing.T) {
	for stderr, want := range map[string]string{
		strings.Repeat("오", 2000) + "END":                      "…" + strings.Repeat("오", (maxTail-3)/3) + "END",
		"earlier-text-stored" + strings.Repeat("x", maxTail-3): "…t-#" + strings.Repeat("x", maxTail-3),
	} {
		result, err := run(t, "a.sh", "printf %s "+stderr+" >&2; exit 3", "{}")
		if err != nil || result.Text() != "a.sh failed with exit status 3:\n"+want {
			t.Errorf("got %s, %v", result, err)
		}
	}
}

func TestAWholeNumberWithAFractionIsAnInteger(t *testing.T) {
	testkit.Need(t, "python3")
	wantText(t, "a.sh", "# @param n integer\n# @param f number\necho $((ARG_N + 1)) $ARG_F", `{"n":50.0,"f":2.0}`, "51 2.0")
	wantText(t, "a.py", "import argparse; p = argparse.ArgumentParser(); p.add_argument('--n', type=int); print(p.parse_args().n)", `{"n":-5.00}`, "-5")
}

func TestWhatNoCommandLineHoldsIsTheCallersFault(t *testing.T) {
	for _, word := range []string{`a\u0000b`, strings.Repeat("x", 2*maxVariable)} {
		if _, err := run(t, "a.sh", "echo", `{"args":["`+word+`"]}`); catalog.CodeOf(err) != catalog.Invalid {
			t.Errorf("got %v, want a refusal", err)
		}
	}
}

func TestAShebangSetsVariables(t *testing.T) {
	wantText(t, "a", "#!/usr/bin/env -S GREETING=hello sh -e\necho $GREETING", "{}", "hello")
}
