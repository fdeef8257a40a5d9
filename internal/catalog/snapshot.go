package catalog

import (
	"crypto/sha256"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Snapshot is the whole catalog at one moment. It never changes.
type Snapshot struct {
	// Entries is sorted by name.
	Entries []*Entry
	Faults  []Fault

	byName map[string]*Entry
	// Other spellings and the graph cost time that most processes never need.
	aliases func() []map[string][]*Entry
	graph   func() *graph
	digest  func() [sha256.Size]byte
}

// NewSnapshot names the entries and indexes them. Where two would have one
// name, the earlier keeps it. Each function in derive adds edges, and is
// called at most once, when the graph is first needed.
func NewSnapshot(listing Listing, derive ...func(*Snapshot) []Edge) *Snapshot {
	s := &Snapshot{
		Entries: make([]*Entry, len(listing.Entries)),
		Faults:  listing.Faults,
		byName:  make(map[string]*Entry, len(listing.Entries)),
	}
	for i := range listing.Entries {
		e := &listing.Entries[i]
		if e.Name == "" {
			e.Name = Name(e.Server, e.Tool)
		}
		for try := 0; s.byName[e.Name] != nil; try++ {
			e.Name = hashedName(e.Server, e.Tool, string(e.Kind)+strconv.Itoa(try))
		}
		s.byName[e.Name], s.Entries[i] = e, e
	}
	slices.SortFunc(s.Entries, func(a, b *Entry) int { return strings.Compare(a.Name, b.Name) })
	s.aliases, s.digest = sync.OnceValue(s.indexAliases), sync.OnceValue(s.digestEntries)
	edges := listing.Edges
	s.graph = sync.OnceValue(func() *graph {
		for _, more := range derive {
			edges = append(edges, more(s)...)
		}
		return newGraph(s, edges)
	})
	return s
}

// Entry gives the entry of exactly this name, or nil.
func (s *Snapshot) Entry(name string) *Entry { return s.byName[name] }
