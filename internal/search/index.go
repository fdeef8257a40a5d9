package search

import (
	"bytes"
	"slices"

	"toolcrib/internal/catalog"
)

// index is all that a search reads. It never changes.
type index struct {
	snapshot *catalog.Snapshot
	// entries are the snapshot's searchable ones, sorted by name. A position is
	// an index into them.
	entries  []*catalog.Entry
	keywords *keywords

	// encoder is nil for an index of keywords only. Then the rest is empty too.
	encoder *encoder
	hashes  []textHash
	// space is nil until some entry has a vector.
	space      *space
	unembedded []int32
}

func searchable(snapshot *catalog.Snapshot) []*catalog.Entry {
	return slices.DeleteFunc(slices.Clone(snapshot.Entries), func(e *catalog.Entry) bool { return e.Unsearchable })
}

// withVectors gives a copy of the index that owns these vectors.
func (ix *index) withVectors(vectors *rows) *index {
	next := *ix
	next.space, next.unembedded = nil, nil
	for i := range ix.entries {
		if !vectors.has(i) {
			next.unembedded = append(next.unembedded, int32(i))
		}
	}
	if len(next.unembedded) < len(ix.entries) {
		next.space = newSpace(ix.entries, vectors)
	}
	return &next
}

// readsAlike reports whether two entries are the same to an index.
func readsAlike(a, b *catalog.Entry) bool {
	return a.Name == b.Name && a.Server == b.Server && a.Tool == b.Tool && a.Kind == b.Kind &&
		a.Title == b.Title && a.Description == b.Description && a.Notes == b.Notes && slices.Equal(a.Keywords, b.Keywords) &&
		bytes.Equal(a.InputSchema, b.InputSchema) && bytes.Equal(a.OutputSchema, b.OutputSchema)
}
