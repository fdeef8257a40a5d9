package skill

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/folder"
	"toolcrib/internal/testkit"
)

const plain = "---\ndescription: Plain\n---\nBody"

func tree(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func read(home config.Home) *catalog.Snapshot {
	var scan folder.Scan
	listing := List(&scan, Roots(home, config.Default()))
	listing.Faults = scan.Faults
	return catalog.NewSnapshot(listing)
}

func isolated(dir string) *catalog.Snapshot { return read(config.Home{Dir: dir, Isolated: true}) }

func TestFrontMatterAsPeopleWriteIt(t *testing.T) {
	for front, want := range map[string]string{
		"description: Use when: a PDF\n  is given\nlicense: MIT":   "Use when: a PDF is given",
		"description: >\n  Folded\n  text\nhooks:\n  a: [1]":       "Folded text",
		"argument-hint: [file] [line]\ndescription: 'It''s'":       "It's",
		"description: `pdf` files\nmetadata:\n\tauthor: me":        "`pdf` files",
		"Description: 2024\nname: Not Valid\ndescription: Twice\n": "Twice",
	} {
		text := "\ufeff" + strings.ReplaceAll("---\n"+front+"\n---\nBody", "\n", "\r\n")
		if s := isolated(tree(t, map[string]string{"skills/é a/SKILL.md": text})); len(s.Entries) != 1 || s.Entries[0].Description != want {
			t.Errorf("%q gave %+v, %v", front, s.Entries, s.Faults)
		}
	}
}

func TestABrokenSkillNamesItsLineAndHarmsNothingElse(t *testing.T) {
	for text, want := range map[string]string{
		"---\nname: a\ndescription: \"open\n---\n":         "SKILL.md:3 the front matter is not valid YAML",
		"---\nname: a\ntags: [a, b\ndescription: x\n---\n": "SKILL.md:3 the front matter is not valid YAML",
		"\n---\nname: a\n":                  "SKILL.md:2 the front matter has no end",
		"---\nname: a\ndescription:\n---\n": "SKILL.md:1 the skill has no description",
	} {
		s := isolated(tree(t, map[string]string{"skills/a/SKILL.md": text, "skills/b/SKILL.md": plain}))
		if len(s.Entries) != 1 || len(s.Faults) != 1 {
			t.Fatalf("%q gave %v, %v", text, s.Entries, s.Faults)
		}
		testkit.Contains(t, s.Faults[0].Subject+" "+s.Faults[0].Cause, want)
	}
}

func TestDiscovery(t *testing.T) {
	user := tree(t, map[string]string{
		".claude/skills/shared/SKILL.md": plain, ".agents/skills/group/nested/SKILL.md": plain, ".agents/skills/group/nested/notes.md": "Bundled",
		".claude/commands/git/commit.md": "Commit $ARGUMENTS", ".claude/skills/node_modules/x/SKILL.md": plain, "private.md": plain,
		".toolcrib/notes/papers.md": "# Papers\nThey are in ~/papers.", ".toolcrib/skills/review.md": "Review it", ".toolcrib/skills/README.md": "No",
	})
	project := tree(t, map[string]string{".claude/skills/shared/SKILL.md": "---\ndescription: The project's\n---", ".claude/commands/own.md": "Own"})
	if err := os.Symlink(filepath.Join(user, "private.md"), filepath.Join(project, ".claude/commands/stolen.md")); err != nil {
		t.Skip(err)
	}
	t.Setenv("HOME", user)
	t.Setenv("USERPROFILE", user)
	t.Chdir(project)
	s := read(config.Home{Dir: filepath.Join(user, ".toolcrib")})
	want := []string{"commands__git-commit", "commands__own", "commands__review", "notes__papers", "skills__nested", "skills__shared"}
	if got := catalog.Names(s.Entries); !slices.Equal(got, want) || len(s.Faults) != 1 {
		t.Fatalf("got %q, %v; want %q and a fault for the link", got, s.Faults, want)
	}
	testkit.Contains(t, s.Entry("skills__shared").Description+s.Entry("notes__papers").Description, "The project's", "Papers: They are in ~/papers.")
	if got := catalog.Names(isolated(filepath.Join(user, ".toolcrib")).Entries); len(got) != 2 {
		t.Errorf("an isolated home found %q", got)
	}
}

func TestBundledFilesStayInside(t *testing.T) {
	dir := tree(t, map[string]string{
		"skills/a/SKILL.md": plain, "skills/a/references/참고 1.md": "Inside", "skills/a/.env": "hidden", "skills/a/logo.png": "\x89PNG\r\n\x1a\n", "outside": "outside",
	})
	if err := errors.Join(os.Symlink(dir, filepath.Join(dir, "skills/a/up")), os.Symlink("../../outside", filepath.Join(dir, "skills/a/link"))); err != nil {
		t.Skip(err)
	}
	entry := isolated(dir).Entry("skills__a")
	call := func(file string) (catalog.Result, error) {
		return Call(entry, catalog.JSON(map[string]string{"file": file}))
	}
	if text, _ := Text(entry); !strings.HasPrefix(text, "Body") || !strings.HasSuffix(text, ":\n- logo.png\n- references/참고 1.md") {
		t.Errorf("the text is %q", text)
	}
	if result, err := call("references/참고 1.md"); err != nil || result.Text() != "Inside" {
		t.Errorf("got %s, %v", result, err)
	}
	if result, err := call("logo.png"); err != nil || len(result.OtherBlocks()) != 1 {
		t.Errorf("got %s, %v", result, err)
	}
	for _, name := range []string{"../../outside", filepath.Join(dir, "outside"), "link", "up/outside", ".env", "references", "missing", "a\x00"} {
		if result, err := call(name); catalog.CodeOf(err) != catalog.Invalid {
			t.Errorf("%q gave %s, %v", name, result, err)
		}
	}
}

func TestCommandArgumentsAreFilledOnce(t *testing.T) {
	if got := fillArguments("All: $ARGUMENTS; second: $2", "$2 b"); got != "All: $2 b; second: b" {
		t.Errorf("got %q", got)
	}
}

func TestAllowedTools(t *testing.T) {
	got := allowedTools("Read, Bash(git add:*) mcp__github__get_issue,mcp__toolcrib__scripts__x mcp__db__* query")
	if want := []string{"github__get_issue", "scripts__x", "query"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzDocument(f *testing.F) {
	f.Add("---\nname: &a x\ndescription: a: b\n  c\ntags: [*a, b]\nallowed-tools: A(b) c\n---\n# Title\ntext")
	f.Fuzz(func(t *testing.T, text string) {
		doc, err := parseDocument(text)
		if at, ok := errors.AsType[*folder.LineError](err); err != nil && (!ok || at.Line < 1) {
			t.Fatalf("an error without a line: %v", err)
		}
		doc.entry(catalog.KindSkill, "SKILL.md", "a")
		allowedTools(doc.field("allowed-tools"))
	})
}

func TestALooseSkillHidesNoOther(t *testing.T) {
	s := isolated(tree(t, map[string]string{"skills/SKILL.md": plain, "skills/a/SKILL.md": plain}))
	if names := catalog.Names(s.Entries); !slices.Equal(names, []string{"skills__a", "skills__skills"}) {
		t.Errorf("got %v", names)
	}
}
