package tokenizer

import (
	"bytes"
	"math/bits"

	"toolcrib/internal/flat"
)

// vocabulary is a hash table from piece to id that works straight from a mapped file.
type vocabulary struct {
	text   []byte   // the pieces, end to end
	bounds []uint32 // piece i is text[bounds[i]:bounds[i+1]]
	slots  []int32  // id+1, or 0 when free; the count is a power of two
}

func newVocabulary(pieces []string) vocabulary {
	v := vocabulary{bounds: []uint32{0}, slots: make([]int32, 2<<bits.Len(uint(len(pieces))))}
	for id, piece := range pieces {
		v.text = append(v.text, piece...)
		v.bounds = append(v.bounds, uint32(len(v.text)))
		*v.slot(v.piece(int32(id))) = int32(id) + 1
	}
	return v
}

func (v *vocabulary) appendTo(data []byte) []byte {
	return flat.Append(flat.Append(flat.Append(data, v.text), v.bounds), v.slots)
}

func takeVocabulary(r *flat.Reader) vocabulary {
	return vocabulary{text: flat.Take[byte](r), bounds: flat.Take[uint32](r), slots: flat.Take[int32](r)}
}

func (v *vocabulary) size() int { return len(v.bounds) - 1 }

func (v *vocabulary) piece(id int32) []byte { return v.text[v.bounds[id]:v.bounds[id+1]] }

func (v *vocabulary) find(piece []byte) (id int32, ok bool) {
	id = *v.slot(piece) - 1
	return id, id >= 0
}

// slot gives the slot that holds piece, or the free one where it belongs.
func (v *vocabulary) slot(piece []byte) *int32 {
	hash := uint32(2166136261) // FNV-1a
	for _, b := range piece {
		hash = (hash ^ uint32(b)) * 16777619
	}
	for i := hash ^ hash>>15; ; i++ {
		slot := &v.slots[i&uint32(len(v.slots)-1)]
		if *slot == 0 || bytes.Equal(v.piece(*slot-1), piece) {
			return slot
		}
	}
}
