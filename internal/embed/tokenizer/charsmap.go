package tokenizer

import (
	"bytes"
	"encoding/binary"
	"errors"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// charsMap is SentencePiece's precompiled normalizer: a double-array trie
// from UTF-8 sequences to offsets in a list of NUL-ended replacements.
type charsMap struct {
	trie         []uint32
	replacements []byte
}

func parseCharsMap(data []byte) (charsMap, error) {
	if len(data) < 4 || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-4) {
		return charsMap{}, errors.New("its precompiled normalizer is cut short")
	}
	size, data := binary.LittleEndian.Uint32(data), data[4:]
	m := charsMap{trie: make([]uint32, size/4), replacements: data[size:]}
	_, err := binary.Decode(data, binary.LittleEndian, m.trie)
	return m, err
}

// normalize appends the normal form of text. Like the reference, it replaces a
// short grapheme cluster whole when any prefix of it has a replacement.
func (m charsMap) normalize(out []byte, text string) []byte {
	const shortCluster = 6
	for state := -1; text != ""; {
		var cluster string
		cluster, text, _, state = uniseg.FirstGraphemeClusterInString(text, state)
		if len(cluster) < shortCluster {
			if replacement, ok := m.replace(cluster); ok {
				out = append(out, replacement...)
				continue
			}
		}
		for at, r := range cluster {
			if replacement, ok := m.replace(cluster[at : at+utf8.RuneLen(r)]); ok {
				out = append(out, replacement...)
			} else {
				out = utf8.AppendRune(out, r)
			}
		}
	}
	return out
}

// replace gives the replacement of the shortest prefix of key that has one.
func (m charsMap) replace(key string) ([]byte, bool) {
	const leaf, hasLeaf, wideOffset = 1 << 31, 1 << 8, 1 << 9
	unit := func(at uint32) uint32 {
		if int64(at) >= int64(len(m.trie)) {
			return leaf // matches no byte
		}
		return m.trie[at]
	}
	offset := func(unit uint32) uint32 { return unit >> 10 << (unit & wideOffset >> 6) }

	at := offset(unit(0))
	for i := 0; i < len(key) && key[i] != 0; i++ {
		at ^= uint32(key[i])
		node := unit(at)
		if node&(leaf|0xFF) != uint32(key[i]) {
			break
		}
		at ^= offset(node)
		if node&hasLeaf != 0 {
			start := min(int(unit(at)&^leaf), len(m.replacements))
			replacement, _, _ := bytes.Cut(m.replacements[start:], []byte{0})
			return replacement, true
		}
	}
	return nil, false
}
