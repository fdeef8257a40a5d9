package catalog

import (
	"cmp"
	"slices"
	"strings"
)

// spellings are the other ways to name an entry, the most exact first.
var spellings = []func(*Entry) string{
	(*Entry).Spelled,
	func(e *Entry) string { return e.Tool },
	func(e *Entry) string { return e.Server + "_" + e.Tool },
	// Tool Box and mcp-tool-chainer wrote a server's hyphens as underscores.
	func(e *Entry) string { return strings.ReplaceAll(e.Server, "-", "_") + "_" + e.Tool },
	func(e *Entry) string { return strings.Replace(e.Server, "-", "_", 1) + "_" + e.Tool },
}

func (s *Snapshot) indexAliases() []map[string][]*Entry {
	levels := make([]map[string][]*Entry, len(spellings))
	for i, spell := range spellings {
		levels[i] = map[string][]*Entry{}
		for _, e := range s.Entries {
			alias := spell(e)
			repeated := slices.ContainsFunc(spellings[:i], func(earlier func(*Entry) string) bool { return earlier(e) == alias })
			if alias != e.Name && !repeated && (e.Server != "" || i == 0) {
				levels[i][alias] = append(levels[i][alias], e)
			}
		}
	}
	return levels
}

// Candidates gives the entries that a name may mean: one for a catalog name,
// and any number for the original spelling, a bare tool name or "server_tool".
func (s *Snapshot) Candidates(name string) []*Entry {
	if e := s.byName[name]; e != nil {
		return []*Entry{e}
	}
	for _, level := range s.aliases() {
		if found := level[name]; found != nil {
			return found
		}
	}
	return nil
}

// Resolve finds the one entry that a name means. An error never names an entry
// that visible rejects, though such an entry still resolves, so that the caller
// can refuse it the same way under every spelling.
func (s *Snapshot) Resolve(name string, visible func(*Entry) bool) (*Entry, error) {
	found := s.Candidates(strings.TrimSpace(name))
	if len(found) == 1 {
		return found[0], nil
	}
	shown := slices.DeleteFunc(slices.Clone(found), func(e *Entry) bool { return !visible(e) })
	if len(shown) == 1 {
		return shown[0], nil
	}
	if len(shown) > 1 {
		return nil, Errorf(Invalid, "%q could mean %s", name, strings.Join(Names(shown), " or ")).
			WithHint("Use the full name.")
	}
	err := Errorf(NotFound, "no tool is named %q", Clip(name, 200))
	if near := s.Nearest(name, visible); len(near) > 0 {
		return nil, err.WithHint("Nearest names: %s. Or search with find_tools.", strings.Join(near, ", "))
	}
	return nil, err.WithHint("Search with find_tools.")
}

// Nearest gives up to five names that look like name, the nearest first.
func (s *Snapshot) Nearest(name string, visible func(*Entry) bool) []string {
	const most, leastLikeness = 5, 0.3
	type match struct {
		name     string
		likeness float64
	}
	wanted := letterPairs(Clip(name, 200))
	var matches []match
	for _, e := range s.Entries {
		likeness := max(dice(wanted, letterPairs(e.Name)), dice(wanted, letterPairs(e.Tool)))
		if likeness >= leastLikeness && visible(e) {
			matches = append(matches, match{e.Name, likeness})
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(b.likeness, a.likeness) })
	var names []string
	for _, m := range matches[:min(most, len(matches))] {
		names = append(names, m.name)
	}
	return names
}

// letterPairs gives a name's sorted pairs of adjacent letters, its ends included.
func letterPairs(name string) []int64 {
	pairs := make([]int64, 0, len(name)+1)
	var previous rune
	for _, r := range strings.ToLower(name) + "\x00" {
		pairs = append(pairs, int64(previous)<<32|int64(r))
		previous = r
	}
	slices.Sort(pairs)
	return pairs
}

func dice(a, b []int64) float64 {
	shared := 0
	for i, j := 0, 0; i < len(a) && j < len(b); {
		switch cmp.Compare(a[i], b[j]) {
		case 0:
			shared, i, j = shared+1, i+1, j+1
		case -1:
			i++
		default:
			j++
		}
	}
	return 2 * float64(shared) / float64(len(a)+len(b))
}

// Names gives the entries' names.
func Names(entries []*Entry) []string {
	names := make([]string, len(entries))
	for i, e := range entries {
		names[i] = e.Name
	}
	return names
}
