package script

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"toolcrib/internal/catalog"
	"toolcrib/internal/folder"
	"toolcrib/internal/schema"
	"toolcrib/internal/testkit"
)

func write(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func list(t *testing.T, files map[string]string) ([]catalog.Entry, []catalog.Fault) {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		write(t, dir, name, content)
	}
	var scan folder.Scan
	listing := List(&scan, []string{dir})
	return listing.Entries, scan.Faults
}

func TestHeaders(t *testing.T) {
	for _, c := range []struct{ name, source, description, signature string }{
		{"a.sh", "#!/bin/sh\n# Tell the time.\n# @param zone string=UTC  IANA name\n# @readonly\ndate\n# not this", "Tell the time.", `(zone?: string`},
		{"a.sh", "#!/bin/bash\n# Copyright 2020 Me\n\nset -eu\n# shellcheck disable=SC1\n########\n# Real.\n\n# @param n int?\n", "Real.", "(n?: integer)"},
		{"a", "\ufeff#!/usr/bin/env -S bash -e\r\n# 시간\r\n#\t@param\torder\tasc|desc\r\n", "시간", `(order: "asc"`},
		{"a.js", "/**\n * Add.\n * @author Me\n * @param {number[]} terms - The terms\n * @param {string} [unit=cm] Unit\n */", "Add.", "(terms: number[], unit?: string"},
		{"a.js", "// Serve.\n/** @param {Request} request */\nfunction handle(request) {}", "Serve.", "(args?: string[])"},
		{"a.sh", "#\u00a0From\u00a0a page.\n#\u00a0@param\u00a0n\u00a0integer", "From a page.", "(n: integer)"},
		{"a.ps1", "<#\nGreet.\n@param who string\n#>\n", "Greet.", "(who: string)"},
		{"a.rb", "puts 1\n# late\n", "Runs a.rb.", "(args?: string[])"},
		{"a.py", "# /// script\n# dependencies = []\n# ///\n'''Docs.\n\n@readonly\n'''\ndef main(n: int): ...", "Docs.", "(n: integer)"},
		{"a.py", "def main(n: int):\n  'From main.'", "From main.", "(n: integer)"},
		{"a.py", "p = ArgumentParser(description='Parsed.')\np.add_argument('--n', type=int)\ndef main(a: Namespace): ...", "Parsed.", "(n?: integer)"},
		{"a.py", "# Own.\ndef main(argv: list[str]): ...\nif __name__ == '__main__':\n  main(sys.argv)", "Own.", "(args?: string[])"},
	} {
		entries, faults := list(t, map[string]string{c.name: c.source})
		if len(entries) != 1 || len(faults) > 0 {
			t.Errorf("%q gave %v, %v", c.source, entries, faults)
			continue
		}
		if e := entries[0]; e.Description != c.description || e.ReadOnly != strings.Contains(c.source, "@readonly") {
			t.Errorf("%q gave %q, read-only %v", c.source, e.Description, e.ReadOnly)
		}
		testkit.Contains(t, schema.Signature("a", entries[0].InputSchema), c.signature)
	}
}

func TestAParameterGoesOnInIndentedLines(t *testing.T) {
	entries, _ := list(t, map[string]string{"a.sh": "# Do.\n# @param a string One\n#   and two.\n# Also.\n#   And so on.\necho"})
	testkit.Contains(t, entries[0].Description+string(entries[0].InputSchema), "Do.\nAlso.\nAnd so on.{", `"One and two."`)
}

func TestDefaults(t *testing.T) {
	for text, want := range map[string]string{
		`x string="a b"  why`: `"a b"`, `x string='a b' why`: `"a b"`, `x string=“a b” why`: `"a b"`, `x string=  why`: `""`,
		`x string=10 why`: `"10"`, `x number=1.10 why`: `1.10`, `x bool=True why`: `true`, `x array=["a", "b"] why`: `["a", "b"]`,
		`x integer = 9007199254740993 why`: `9007199254740993`, `{string} [x=a] why`: `"a"`,
	} {
		if p, err := readParam(text); err != nil || string(p.Default) != want || p.Description != "why" || p.Required {
			t.Errorf("%s gave %+v (%s), %v", text, p, p.Default, err)
		}
	}
}

func TestABrokenHeaderNamesItsLineAndHarmsNothingElse(t *testing.T) {
	for line, cause := range map[string]string{
		"# @param n intger": `unknown type "intger"`, "# @param": "needs a name", "# @param n integer=1.5": "does not fit",
		"# @param OK string": "declared twice", "# @timeout soon": "not a length of time", "# @parm n string": "not a tag",
		"# @secret my-key": "names of variables", `# @param s string="open`: "does not fit", "# /// script": "no end",
	} {
		entries, faults := list(t, map[string]string{"bad.py": "# Bad.\n# @param ok string\n" + line + "\nprint()", "good.sh": "echo"})
		if len(entries) != 1 || len(faults) != 1 || faults[0].Hint == "" {
			t.Fatalf("%s gave %v, %v", line, entries, faults)
		}
		testkit.Contains(t, faults[0].Subject+" "+faults[0].Cause, "bad.py:3 ", cause)
	}
}

func TestWhatIsATool(t *testing.T) {
	files := map[string]string{"README.md": "# Read", "data.json": "{}", "lib/helper.py": "X = 1", "empty.sh": "", "x.py": "print()"}
	for _, name := range []string{
		"x.sh", "naïve name.sh", "sub/deep.sh",
		".hidden.sh", ".x.sh.swp", "x.sh~", "#x.sh#", "x.sh.bak", "_common.sh", "node_modules/m/cli.js", ".git/hook.sh", "venv/bin/pip",
	} {
		files[name] = "#!/bin/sh\necho"
	}
	entries, faults := list(t, files)
	var names []string
	for _, e := range entries {
		names = append(names, e.Tool)
	}
	if want := []string{"naïve name", "x", "x_sh", "deep"}; !slices.Equal(names, want) || len(faults) > 0 {
		t.Errorf("got %q, %v; want %q", names, faults, want)
	}
}

func FuzzHeader(f *testing.F) {
	f.Add("#!/bin/sh\n# Do.\n# @param a string=\"x\" d\n# @param b a|b=a\n# @timeout 5\n# @secret A, B")
	f.Add("/** X\n * @param {object} [a={\"b\":1}] c */\n# /// script\n# dependencies = ['a']\n# ///\ndef main(x: int = 1): ...")
	f.Fuzz(func(t *testing.T, source string) {
		s := &script{source: source, interpreter: []string{"python3"}}
		interpreterOf("a", source)
		if s.readSource() == nil && !json.Valid(s.schema()) {
			t.Fatalf("the schema is not JSON: %s", s.schema())
		}
	})
}
