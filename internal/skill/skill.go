// Package skill turns Agent Skills, slash commands and personal notes into
// entries, and discloses them in steps: a line, the text, the bundled files.
package skill

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"toolcrib/internal/catalog"
	"toolcrib/internal/folder"
)

const (
	maxDepth = 4

	skillSchema   = `{"type":"object","properties":{"file":{"type":"string","description":"A bundled file to read; without it, the skill's text"}},"additionalProperties":false}`
	commandSchema = `{"type":"object","properties":{"arguments":{"type":"string","description":"What a person would type after the command"}},"additionalProperties":false}`
	noteSchema    = `{"type":"object","properties":{}}`
)

type lister struct {
	scan    *folder.Scan
	listing catalog.Listing
	taken   map[string]bool
}

// List finds the skills, commands and notes in roots. Faults go to the scan.
func List(scan *folder.Scan, roots []Root) catalog.Listing {
	l := lister{scan: scan, taken: map[string]bool{}}
	for _, root := range roots {
		scan.Walk(root.Dir, maxDepth, func(dir string, depth int, files []string) bool {
			manifest := slices.IndexFunc(files, func(path string) bool { return strings.EqualFold(filepath.Base(path), "SKILL.md") })
			if manifest >= 0 {
				l.add(root, catalog.KindSkill, files[manifest], filepath.Base(dir))
				// One that was dropped straight into a folder of skills must not hide the others.
				return depth == 0 && root.Kind == catalog.KindSkill
			}
			kind := root.Kind
			if kind == catalog.KindSkill {
				if kind = catalog.KindCommand; depth > 0 {
					return true // a collection's own documents
				}
			}
			for _, path := range files {
				if isDocument(path, kind) {
					l.add(root, kind, path, nameWithin(root.Dir, path))
				}
			}
			return true
		})
	}
	return l.listing
}

func isDocument(path string, kind catalog.Kind) bool {
	extension := strings.ToLower(filepath.Ext(path))
	if kind == catalog.KindNote {
		return extension == ".md" || extension == ".markdown" || extension == ".txt"
	}
	return extension == ".md" && !slices.Contains([]string{"README", "LICENSE", "CHANGELOG", "CLAUDE", "AGENTS"}, folder.Stem(path))
}

// nameWithin names root/git/commit.md "git-commit".
func nameWithin(root, path string) string {
	relative := strings.TrimPrefix(strings.TrimSuffix(path, filepath.Ext(path)), root+string(filepath.Separator))
	return strings.ReplaceAll(relative, string(filepath.Separator), "-")
}

func (l *lister) add(root Root, kind catalog.Kind, path, name string) {
	l.scan.Watch(path)
	if !root.holds(path) {
		l.scan.Fail(path, catalog.Errorf(catalog.Denied, "a link leads out of the project, so the file is not read").
			WithHint(`If you trust it, name its folder under "skills" or "commands" in config.json.`))
		return
	}
	doc, err := readDocument(path)
	if err == nil && kind == catalog.KindSkill && doc.field("description") == "" {
		err = &folder.LineError{Line: 1, Err: catalog.Errorf(catalog.Invalid, "the skill has no description").
			WithHint(`Start the file with the lines "---", "name: …", "description: …" and "---".`)}
	}
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			l.scan.FailEntry(serverOf(kind), name, path, err)
		}
		return
	}
	entry := doc.entry(kind, path, name)
	if entry.Description == "" || l.taken[entry.Spelled()] {
		return
	}
	l.taken[entry.Spelled()] = true
	l.listing.Entries = append(l.listing.Entries, entry)
	link := func(names []string, relation string, origin catalog.Origin) {
		for _, to := range names {
			l.listing.Edges = append(l.listing.Edges, catalog.Edge{From: catalog.Name(entry.Server, entry.Tool), To: to, Relation: relation, Origin: origin})
		}
	}
	link(doc.list("requires"), catalog.Requires, catalog.Declared)
	link(allowedTools(doc.field("allowed-tools")), catalog.WorksWith, catalog.Inferred)
}

// serverOf gives the first part of an entry's name: "skills", "commands" or "notes".
func serverOf(kind catalog.Kind) string { return string(kind) + "s" }

func (d document) entry(kind catalog.Kind, path, name string) catalog.Entry {
	if kind == catalog.KindCommand && d.field("kind") == string(catalog.KindNote) {
		kind = catalog.KindNote
	}
	schema := noteSchema
	switch kind {
	case catalog.KindSkill:
		name, schema = cmp.Or(d.field("name"), name), skillSchema
	case catalog.KindCommand:
		schema = commandSchema
	}
	const longestDescription = 4096
	return catalog.Entry{
		Server: serverOf(kind), Tool: name, Kind: kind, Ref: path, ReadOnly: true,
		Description: catalog.Clip(cmp.Or(d.field("description"), d.opening()), longestDescription),
		InputSchema: json.RawMessage(schema), Keywords: append(d.list("keywords"), d.list("tags")...),
		// The author wants it used only when a person asks for it by name.
		Unsearchable: d.field("disable-model-invocation") == "true",
	}
}

// allowedTools gives the names that may be ours. A client's own tools, such as
// "Read" and "Bash(git add:*)", start with a capital.
func allowedTools(field string) []string {
	depth := 0
	outsideBrackets := strings.Map(func(r rune) rune {
		if r == '(' {
			depth++
		} else if r == ')' {
			depth = max(0, depth-1)
		} else if depth == 0 && r != ',' {
			return r
		}
		return ' '
	}, field)
	var names []string
	for _, name := range strings.Fields(outsideBrackets) {
		name = strings.TrimPrefix(strings.TrimPrefix(name, "mcp__"), "toolcrib__")
		builtIn := strings.IndexFunc(name, unicode.IsUpper) == 0 && !strings.Contains(name, catalog.Separator)
		if name != "" && !builtIn && !strings.Contains(name, "*") {
			names = append(names, name)
		}
	}
	return names
}
