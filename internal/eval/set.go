// Package eval measures search on a folder of tools and labelled queries,
// through the same Find that agents get.
package eval

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
)

// AllSplits selects every query.
const AllSplits = "all"

const layoutHint = `A data folder has tools.jsonl ({"name", "description"} a line) and queries.jsonl ({"query", "relevant": [names]}).`

// Set is a data folder.
type Set struct {
	Name    string
	Tools   []Tool
	Queries []Query
	// Edges say that From requires To.
	Edges []catalog.Edge
}

// Tool is a line of tools.jsonl.
type Tool struct {
	// Name is unique in the set. OriginalName is the tool's own, where that is not.
	Name, OriginalName, Server, Description string
	InputSchema, OutputSchema               json.RawMessage
}

// Query is a line of queries.jsonl.
type Query struct {
	Query, Split string
	Steps        Steps
	Relevant     []string
	// Line is the whole line, for the fields that only one measure reads.
	Line json.RawMessage `json:"-"`
}

// Steps are written as a list, or as one text with a step on each line.
type Steps []string

// UnmarshalJSON accepts both forms.
func (s *Steps) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) != nil {
		return json.Unmarshal(data, (*[]string)(s))
	}
	*s = slices.Collect(strings.Lines(text))
	return nil
}

// Load reads a data folder, and checks that its labels name its tools.
func Load(dir string) (*Set, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	set := &Set{Name: filepath.Base(absolute)}
	known := map[string]bool{}
	if err := readLines(filepath.Join(dir, "tools.jsonl"), func(tool Tool, _ []byte) error {
		if tool.Name == "" || known[tool.Name] {
			return fmt.Errorf("the name %q is empty or taken", tool.Name)
		}
		known[tool.Name], set.Tools = true, append(set.Tools, tool)
		return nil
	}); err != nil {
		return nil, err
	}
	if err := readLines(filepath.Join(dir, "queries.jsonl"), func(q Query, line []byte) error {
		if strings.TrimSpace(q.Query) == "" || len(q.Relevant) == 0 {
			return errors.New(`"query" or "relevant" is missing`)
		}
		if at := slices.IndexFunc(q.Relevant, func(name string) bool { return !known[name] }); at >= 0 {
			return fmt.Errorf("%q is not in tools.jsonl", q.Relevant[at])
		}
		q.Line = line
		set.Queries = append(set.Queries, q)
		return nil
	}); err != nil {
		return nil, err
	}
	if err := readLines(filepath.Join(dir, "edges.jsonl"), func(edge catalog.Edge, _ []byte) error {
		if edge.From == "" || edge.To == "" {
			return errors.New(`"from" or "to" is missing`)
		}
		set.Edges = append(set.Edges, edge)
		return nil
	}); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return set, nil
}

func readLines[T any](path string, take func(value T, line []byte) error) error {
	data, err := config.ReadFile(path)
	if err != nil {
		return catalog.Errorf(catalog.Invalid, "%w", err).WithHint(layoutHint)
	}
	number := 0
	for line := range bytes.Lines(config.DecodeText(data)) {
		if number++; len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var value T
		if err = json.Unmarshal(line, &value); err == nil {
			err = take(value, line)
		}
		if err != nil {
			return catalog.Errorf(catalog.Invalid, "%s:%d: %w", path, number, err).WithHint(layoutHint)
		}
	}
	return nil
}

// Split gives the queries of a split, with its name. "" means dev, or in a set
// that has no dev split, all.
func (s *Set) Split(name string) (string, []Query, error) {
	splits := map[string][]Query{}
	for _, q := range s.Queries {
		splits[q.Split] = append(splits[q.Split], q)
	}
	splits[AllSplits] = s.Queries
	delete(splits, "")
	if name == "" && splits["dev"] != nil {
		name = "dev"
	}
	if name = cmp.Or(name, AllSplits); len(splits[name]) == 0 {
		return "", nil, catalog.Errorf(catalog.Invalid, "%s has no queries in the split %q", s.Name, name).
			WithHint("Choose from: %s.", strings.Join(slices.Sorted(maps.Keys(splits)), ", "))
	}
	return name, splits[name], nil
}
