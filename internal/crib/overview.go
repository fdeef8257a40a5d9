package crib

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"toolcrib/internal/catalog"
	"toolcrib/internal/search"
)

// Shelf is the entries of one kind from one server, in an overview.
type Shelf struct {
	Server   string       `json:"server,omitempty"`
	Kind     catalog.Kind `json:"kind"`
	Count    int          `json:"count"`
	Examples []string     `json:"examples,omitempty"`
}

func (s Shelf) String() string {
	text := strings.TrimSpace(fmt.Sprintf("%s [%s] %d", s.Server, s.Kind, s.Count))
	if len(s.Examples) == 0 {
		return text
	}
	if text += ": " + strings.Join(s.Examples, ", "); s.Count > len(s.Examples) {
		text += ", …"
	}
	return text
}

// survey answers an empty query: what there is, and with a filter, its first entries.
func (f *Found) survey(snapshot *catalog.Snapshot, q search.Query) {
	const mostShelves, mostExamples = 100, 60
	type key struct {
		server string
		kind   catalog.Kind
	}
	shelved := map[key][]*catalog.Entry{}
	total := 0
	for _, e := range snapshot.Entries {
		if e.Unsearchable || !q.Visible(e) || q.Wanted != nil && !q.Wanted(e) {
			continue
		}
		shelved[key{e.Server, e.Kind}] = append(shelved[key{e.Server, e.Kind}], e)
		if total++; q.Wanted != nil && total <= q.Limit {
			f.Results = append(f.Results, hitOf(search.Hit{Entry: e}))
		}
	}
	for at, entries := range shelved {
		shelf := Shelf{Server: at.server, Kind: at.kind, Count: len(entries)}
		examples := min(len(entries), 5, mostExamples/len(shelved))
		for i := 0; i < examples && q.Wanted == nil && at.kind != catalog.KindManagement; i++ {
			shelf.Examples = append(shelf.Examples, catalog.Clip(entries[i*len(entries)/examples].Tool, 60))
		}
		f.Overview = append(f.Overview, shelf)
	}
	slices.SortFunc(f.Overview, func(a, b Shelf) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Server, b.Server), cmp.Compare(a.Kind, b.Kind))
	})
	f.Notice = fmt.Sprintf("Overview of %d entries. Search with a query or steps, or give only a server or a kind to list it.", total)
	if q.Wanted != nil {
		f.Notice = fmt.Sprintf("%d of %d entries, by name. Add a query to rank them.", len(f.Results), total)
	}
	if left := len(f.Overview) - mostShelves; left > 0 {
		f.Overview = f.Overview[:mostShelves]
		f.Notice += fmt.Sprintf(" The %d smallest groups are left out.", left)
	}
}
