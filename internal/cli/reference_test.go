package cli

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var update = flag.Bool("update", false, "write docs/cli.md anew")

const referenceHead = `# Command line

` + "`toolcrib COMMAND --help`" + ` says more. A command exits with 0 on success, and else with 1 and a cause and a hint on standard
error. ` + "`toolcrib completion bash|zsh|fish|powershell`" + ` prints shell completions.
`

func referenceRows(out *strings.Builder, cmd *cobra.Command) {
	cell := strings.NewReplacer("|", `\|`, "\n", " ").Replace
	if cmd.Runnable() && (!cmd.HasSubCommands() || cmd.Name() == "demo" || cmd.Name() == "ui") {
		var flags []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			value, usage := pflag.UnquoteUsage(f)
			flags = append(flags, fmt.Sprintf("`%s`: %s", strings.TrimSpace("--"+f.Name+" "+strings.ToUpper(value)), usage))
		})
		use := strings.TrimPrefix(cmd.Parent().CommandPath()+" "+cmd.Use, "toolcrib ")
		fmt.Fprintf(out, "| `%s` | %s | %s |\n", cell(use), cell(cmd.Short), cell(strings.Join(flags, "<br>")))
	}
	for _, sub := range cmd.Commands() {
		referenceRows(out, sub)
	}
}

func TestReferenceIsCurrent(t *testing.T) {
	root := newRoot()
	var want strings.Builder
	want.WriteString(referenceHead)
	for _, group := range root.Groups() {
		fmt.Fprintf(&want, "\n## %s\n\n| Command | Does | Flags |\n|---|---|---|\n", strings.TrimSuffix(group.Title, ":"))
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID {
				referenceRows(&want, cmd)
			}
		}
	}
	const page = "../../docs/cli.md"
	if *update {
		if err := os.WriteFile(page, []byte(want.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(page); err != nil || string(got) != want.String() {
		t.Errorf("docs/cli.md is out of date (%v); run: go test ./internal/cli -update", err)
	}
}

func TestDocsNameOnlyRealCommandsAndFlags(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	example := regexp.MustCompile("(?m)(?:^\\s*|`)toolcrib ([a-z][^`#\n]*)")
	checked := 0
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		code := regexp.MustCompile("(?s)```.*?```|`[^`\n]*`").FindAllString(string(text), -1)
		for _, match := range example.FindAllStringSubmatch(strings.Join(code, "\n"), -1) {
			line, _, _ := strings.Cut(match[1], " -- ")
			root := newRoot()
			root.InitDefaultCompletionCmd()
			cmd, rest, err := root.Find(strings.Fields(line))
			if checked++; err != nil {
				t.Errorf("%s: toolcrib %s: %v", page, line, err)
				continue
			}
			for _, word := range rest {
				if name, isFlag := strings.CutPrefix(strings.Trim(word, "[]"), "--"); isFlag && name != "help" && cmd.Flags().Lookup(strings.Split(name, "=")[0]) == nil {
					t.Errorf("%s: toolcrib %s: there is no flag %s", page, line, word)
				}
			}
		}
	}
	if checked < 50 {
		t.Errorf("only %d commands were found in the docs", checked)
	}
}
