//go:build unix

// Package docs tests what the README and the manual say.
package docs

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"toolcrib/internal/config"
	"toolcrib/internal/testkit"
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func pages(t *testing.T) []string {
	found, _ := filepath.Glob(filepath.Join(testkit.Root(t), "docs", "*.md"))
	return append(found, filepath.Join(testkit.Root(t), "README.md"))
}

// fenced gives each block's language and text.
var fenced = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```")

// asNewUser gives a shell whose user has an empty home, toolcrib on the PATH, and the model downloaded.
func asNewUser(t *testing.T) func(script string) string {
	home := t.TempDir()
	python, err := exec.Command(testkit.Need(t, "python3"), "-c", "import sys; print(sys.executable, end='')").Output()
	if err != nil {
		t.Fatal(err)
	}
	env := []string{
		"HOME=" + home, "TOOLCRIB_MODELS=" + testkit.Models(t), "TOOLCRIB_KEYRING=off",
		"PATH=" + filepath.Dir(testkit.Binary(t)) + ":" + filepath.Dir(string(python)) + ":/usr/bin:/bin",
	}
	return func(script string) string {
		t.Helper()
		cmd := exec.Command("sh", "-ec", script)
		cmd.Dir, cmd.Env = home, env
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s\n%v\n%s", script, err, output)
		}
		return string(output)
	}
}

func TestTutorial(t *testing.T) {
	run, output := asNewUser(t), ""
	for _, block := range fenced.FindAllStringSubmatch(read(t, filepath.Join(testkit.Root(t), "docs", "tutorial.md")), -1) {
		if block[1] == "sh" {
			output = run(block[2])
			continue
		}
		for line := range strings.Lines(block[2]) {
			if !regexp.MustCompile(`(^|\s)` + regexp.QuoteMeta(strings.TrimSpace(line)) + `(\s|$)`).MatchString(output) {
				t.Errorf("want a line %q in:\n%s", line, output)
			}
		}
	}
	testkit.Contains(t, run("toolcrib doctor"), "workshop")
}

func TestDemoFindsAndCalls(t *testing.T) {
	output := asNewUser(t)("touch proof.txt; toolcrib demo; test ! -e .toolcrib")
	testkit.Contains(t, output, `call_tool {"name":"workshop__list_directory"`, "proof.txt")
	testkit.Lacks(t, output, "weak", "Keyword search only")
}

func TestConfigExamplesParse(t *testing.T) {
	parsed := 0
	for _, page := range pages(t) {
		for _, block := range fenced.FindAllStringSubmatch(read(t, page), -1) {
			if doc := strings.TrimSpace(block[2]); block[1] == "jsonc" && !strings.Contains(doc, `"steps"`) {
				if !strings.HasPrefix(doc, "{") {
					doc = "{" + doc + "\n}"
				}
				if cfg, err := config.Parse(page, []byte(doc)); err != nil || len(cfg.Faults) > 0 {
					t.Errorf("%s: %v %+v\n%s", page, err, cfg, doc)
				}
				parsed++
			}
		}
	}
	if _, err := config.Parse("team", []byte(read(t, filepath.Join(testkit.Root(t), "packaging", "team-config.json")))); err != nil || parsed < 4 {
		t.Errorf("%d examples were found; the team's seed: %v", parsed, err)
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	link, heading := regexp.MustCompile(`\]\(([^):]+)\)`), regexp.MustCompile(`(?m)^#+ (.*)$`)
	readme := read(t, filepath.Join(testkit.Root(t), "README.md"))
	for _, page := range pages(t) {
		if name := filepath.Base(page); name != "README.md" && !strings.Contains(readme, "docs/"+name) {
			t.Errorf("the README does not list %s", name)
		}
		for _, match := range link.FindAllStringSubmatch(fenced.ReplaceAllString(read(t, page), ""), -1) {
			file, anchor, _ := strings.Cut(match[1], "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			text, err := os.ReadFile(target)
			if err != nil || anchor != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(string(text), -1), func(h []string) bool {
				return strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == anchor
			}) {
				t.Errorf("%s: %s leads nowhere", page, match[1])
			}
		}
	}
}

// Within a row of the table, too, a package may import only those after it.
func TestImportsPointDownTheArchitectureTable(t *testing.T) {
	_, table, _ := strings.Cut(read(t, filepath.Join(testkit.Root(t), "docs", "architecture.md")), "## The parts")
	table, _, _ = strings.Cut(table, "\n## ")
	var order []string
	for _, row := range regexp.MustCompile("(?m)^\\|[^|]*\\| (`[^|]*)\\|").FindAllStringSubmatch(table, -1) {
		order = append(order, strings.Fields(strings.NewReplacer("`", "", ",", "").Replace(row[1]))...)
	}
	err := fs.WalkDir(os.DirFS(filepath.Join(testkit.Root(t), "internal")), ".", func(path string, _ fs.DirEntry, err error) error {
		from, _, _ := strings.Cut(path, "/")
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || from == "testkit" || strings.Contains(path, "storetest") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(testkit.Root(t), "internal", path), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		if !slices.Contains(order, from) {
			t.Errorf("the table lacks %s", from)
		}
		for _, imported := range file.Imports {
			rest, ours := strings.CutPrefix(strings.Trim(imported.Path.Value, `"`), "toolcrib/internal/")
			if to, _, _ := strings.Cut(rest, "/"); ours && slices.Index(order, to) < slices.Index(order, from) {
				t.Errorf("%s imports %s, which is above it", path, rest)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
