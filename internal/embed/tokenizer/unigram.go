package tokenizer

import (
	"bytes"
	"slices"
	"unicode/utf8"
)

// wordStart stands for the space before a word.
const wordStart = "▁"

// step is the last piece of the best split of a word up to some byte.
type step struct {
	score    float64
	from, id int32
	reached  bool
}

// encodeUnigram appends the ids of text, and stops after the word that fills ids.
func (t *Tokenizer) encodeUnigram(ids []int32, text string, full int, s *scratch) []int32 {
	s.text = t.charsMap.normalize(s.text[:0], text)
	for field := range bytes.FieldsSeq(s.text) {
		for word := range bytes.SplitSeq(bytes.TrimPrefix(field, []byte(wordStart)), []byte(wordStart)) {
			if len(ids) >= full {
				return ids
			}
			s.spare = append(append(s.spare[:0], wordStart...), word...)
			ids = t.appendLikeliest(ids, s.spare, s)
		}
	}
	return ids
}

// appendLikeliest appends the split of word with the highest score (Viterbi).
func (t *Tokenizer) appendLikeliest(ids []int32, word []byte, s *scratch) []int32 {
	s.lattice = append(s.lattice[:0], make([]step, len(word)+1)...)
	best := s.lattice
	offer := func(from, to int, id int32, score float64) {
		if score += best[from].score; !best[to].reached || score > best[to].score {
			best[to] = step{score: score, from: int32(from), id: id, reached: true}
		}
	}
	for from := 0; from < len(word); {
		_, size := utf8.DecodeRune(word[from:])
		for to := from + size; to <= min(len(word), from+max(size, int(t.longestPiece))); to++ {
			if to < len(word) && !utf8.RuneStart(word[to]) {
				continue
			}
			if id, ok := t.pieces.find(word[from:to]); ok {
				offer(from, to, id, t.scores[id])
			} else if to == from+size {
				offer(from, to, t.unknown, t.unknownScore)
			}
		}
		from += size
	}

	start := len(ids)
	for at := int32(len(word)); at > 0; at = best[at].from {
		// A run of unknown characters is one token.
		if id := best[at].id; id != t.unknown || len(ids) == start || ids[len(ids)-1] != id {
			ids = append(ids, id)
		}
	}
	slices.Reverse(ids[start:])
	return ids
}
