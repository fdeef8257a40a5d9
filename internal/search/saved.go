package search

import (
	"maps"
	"slices"

	"toolcrib/internal/catalog"
	"toolcrib/internal/flat"
)

// recallKeywords is newKeywords for the snapshot's searchable entries, unless an earlier process saved them.
func (b *build) recallKeywords(entries []*catalog.Entry) *keywords {
	return unpackKeywords(b.memo.Recall("keywords", b.snapshot, func() []byte { return newKeywords(entries).pack() }))
}

func (k *keywords) pack() []byte {
	terms := make([]string, len(k.ids))
	for term, id := range k.ids {
		terms[id] = term
	}
	spellings := slices.Collect(maps.Keys(k.spellings))
	meant := make([]int32, len(spellings))
	for i, spelling := range spellings {
		meant[i] = k.ids[k.spellings[spelling]]
	}
	data := flat.AppendStrings(flat.AppendStrings(nil, terms), spellings)
	data = flat.Append(flat.Append(flat.AppendValue(data, k.size), meant), k.starts)
	return flat.Append(data, k.postings)
}

func unpackKeywords(data []byte) *keywords {
	r := flat.NewReader(data)
	terms, spellings := flat.TakeStrings(r), flat.TakeStrings(r)
	k := &keywords{ids: make(map[string]int32, len(terms)), spellings: make(map[string]string, len(spellings)), size: flat.TakeValue[int](r)}
	for id, term := range terms {
		k.ids[term] = int32(id)
	}
	for i, id := range flat.Take[int32](r) {
		k.spellings[spellings[i]] = terms[id]
	}
	k.starts, k.postings = flat.Take[int32](r), flat.Take[posting](r)
	return k
}
