package sources

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"toolcrib/internal/testkit"
)

type object = testkit.Map

// found gives the names that find_tools answers with, as JSON.
func found(client *testkit.Client, query string) string {
	return client.Call("find_tools", object{"query": query}).Structured.Get("results.#.name").Raw
}

func wantEqual(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAScriptComesChangesAndGoesWithoutARestart(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t, nil)
	client := h.Serve()
	testkit.Lacks(t, found(client, "polish brass"), "scripts__")
	path := h.Write("scripts/polish.sh", "# Polish brass.\n# @param times integer=2\necho \"{\\\"times\\\": $ARG_TIMES}\"\n")
	testkit.Eventually(t, "search finds the script", func() bool { return strings.Contains(found(client, "polish brass"), "scripts__polish") })
	wantEqual(t, client.Call("scripts__polish", nil).Structured.Raw, `{"times":2}`)
	testkit.Contains(t, client.Fail("call_tool", object{"name": "polish", "arguments": object{"tmes": 1}}).Text, `"tmes" is not a known field`)
	testkit.Contains(t, client.Fail("call_readonly_tool", object{"name": "polish"}).Text, "read-only")

	h.Write("scripts/polish.sh", "# Wax wood.\n# @readonly\necho waxed\n")
	testkit.Eventually(t, "search sees the edit", func() bool { return strings.Contains(found(client, "wax wood"), "scripts__polish") })
	wantEqual(t, client.Call("call_readonly_tool", object{"name": "polish"}).Text, "waxed")

	more := filepath.Dir(h.Write("../더 많은 scripts/sand.sh", "# Sand planks.\nbasename \"$PWD\"\n"))
	h.SetConfig(object{"scripts": []string{more}})
	wantEqual(t, client.Call("scripts__sand", nil).Text, "더 많은 scripts")

	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	testkit.Eventually(t, "search drops the script", func() bool { return !strings.Contains(found(client, "wax wood"), "scripts__polish") })
}

func TestAScriptGetsItsSecretAndCannotShowIt(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t, nil)
	h.Write("scripts/tell.sh", "# @secret API_KEY\necho \"${#API_KEY} $API_KEY\"\n")
	testkit.Contains(t, h.Fail("call", "tell"), "toolcrib secret set scripts API_KEY")
	if out := h.Try("plum-orchard-42", "secret", "set", "scripts", "API_KEY"); out.Status != 0 {
		t.Fatal(out.Stderr)
	}
	out := h.Run("call", "tell")
	testkit.Contains(t, out, "15 ")
	testkit.Lacks(t, out, "plum-orchard-42")
}

func TestDoctorNamesBrokenFiles(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t, object{"notes": []string{"nowhere"}})
	h.Write("scripts/bad.sh", "#!/bin/sh\n# Bad.\n# @param n intger\n")
	h.Write("scripts/good.sh", "echo good")
	h.Write("skills/bad/SKILL.md", "---\nname: bad\ndescription: 'open\n---\n")
	testkit.Contains(t, h.Try("", "doctor").Stdout, "bad.sh:3", "intger", "SKILL.md:3", "nowhere")
	wantEqual(t, h.Run("call", "good"), "good\n")
	testkit.Contains(t, h.Fail("call", "scripts__bad"), "bad.sh:3", "intger")
	testkit.Contains(t, h.Fail("describe", "skills__bad"), "SKILL.md:3")
}

func TestScaffoldsRun(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "python3")
	testkit.Need(t, "node")
	h := testkit.NewHome(t, nil)
	for _, name := range []string{"a", "b.py", "c.js"} {
		h.Run("script", "new", name)
		testkit.Contains(t, h.Run("call", "scripts__"+name[:1], `{"name":"you"}`), "Hello, you!")
	}
	testkit.Contains(t, h.Fail("script", "new", "a.py"), "exists already")
	testkit.Contains(t, h.Fail("script", "new", "../out"), "would not become a tool")
}

func TestASkillIsDisclosedInSteps(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t, nil)
	h.Write("scripts/merge_pdf.sh", "# Join files.\ntrue")
	h.Write("skills/forms/SKILL.md", "---\nname: forms\ndescription: Fill in tax forms\nallowed-tools: Read mcp__scripts__merge_pdf\n---\nSharpen a pencil.")
	h.Write("skills/forms/references/boxes.md", "Box 7 is income.")
	h.Write("notes/papers.md", "My papers are in ~/Documents/papers.")
	client := h.Serve()
	hits := client.Call("find_tools", object{"query": "tax forms"}).Text
	testkit.Contains(t, hits, "skills__forms")
	testkit.Lacks(t, hits, "pencil")
	described := client.Call("describe_tool", object{"name": "skills__forms"}).Text
	testkit.Contains(t, described, "Sharpen a pencil.", "references/boxes.md", "WORKS_WITH scripts__merge_pdf (inferred)")
	testkit.Lacks(t, described, "Box 7")
	wantEqual(t, client.Call("skills__forms", object{"file": "references/boxes.md"}).Text, "Box 7 is income.")
	client.Fail("skills__forms", object{"file": "../../config.json"})
	testkit.Contains(t, found(client, "where are my papers"), "notes__papers")
}
