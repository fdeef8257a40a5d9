// Package tokenizer turns text into token ids as Hugging Face's tokenizers
// library does, for BERT's WordPiece and for SentencePiece's Unigram.
package tokenizer

import (
	"strings"
	"sync"
	"unicode"

	"toolcrib/internal/flat"
)

// maxTextBytes bounds the work for one text. Prose reaches any model's token
// limit long before.
const maxTextBytes = 64 << 10

// settings are the fixed-size part of a compiled tokenizer.
type settings struct {
	first, last, unknown int32 // the ids around every text, and of what has no piece
	longestPiece         int32 // in bytes
	unigram, readsCJK    bool

	cleanText, padChinese, stripAccents, lowercase bool
	maxWordChars                                   int32

	unknownScore float64
}

// literal is a token such as [SEP] that is recognised in the raw text.
type literal struct {
	id                  int32
	trimLeft, trimRight bool
}

// Tokenizer is safe for concurrent use.
type Tokenizer struct {
	settings
	pieces       vocabulary
	literals     []literal
	literalTexts vocabulary
	scores       []float64 // Unigram's log probabilities, by id
	charsMap     charsMap

	startsLiteral [256]bool
	scratch       sync.Pool
}

// scratch holds the buffers of one Encode call.
type scratch struct {
	text, spare []byte
	lattice     []step
}

// Load reads what Compile wrote. The tokenizer goes on using the reader's bytes.
func Load(r *flat.Reader) (*Tokenizer, error) {
	t := &Tokenizer{
		settings:     flat.TakeValue[settings](r),
		pieces:       takeVocabulary(r),
		literals:     flat.Take[literal](r),
		literalTexts: takeVocabulary(r),
		scores:       flat.Take[float64](r),
		charsMap:     charsMap{trie: flat.Take[uint32](r), replacements: flat.Take[byte](r)},
	}
	if err := r.Err(); err != nil {
		return nil, err
	}
	for i := range t.literals {
		t.startsLiteral[t.literalTexts.piece(int32(i))[0]] = true
	}
	t.scratch.New = func() any { return new(scratch) }
	return t, nil
}

// ReadsCJK says whether the vocabulary was made for Chinese, Japanese or Korean.
func (t *Tokenizer) ReadsCJK() bool { return t.readsCJK }

// Size is one more than the highest id that Encode can give.
func (t *Tokenizer) Size() int {
	highest := max(int32(t.pieces.size()-1), t.first, t.last)
	for _, l := range t.literals {
		highest = max(highest, l.id)
	}
	return int(highest) + 1
}

// Encode appends the ids of text to ids: at most limit of them, counting the
// two that mark the start and the end.
func (t *Tokenizer) Encode(ids []int32, text string, limit int) []int32 {
	full := len(ids) + limit - 1
	return append(t.appendText(append(ids, t.first), text, full), t.last)
}

// EncodePieces is Encode for pieces with white space between them. It also
// appends to ends the length of ids after each piece, until the limit is reached.
func (t *Tokenizer) EncodePieces(ids []int32, ends []int, pieces []string, limit int) ([]int32, []int) {
	full := len(ids) + limit - 1
	ids = append(ids, t.first)
	for i := 0; i < len(pieces) && len(ids) < full; i++ {
		ids = t.appendText(ids, pieces[i], full)
		ends = append(ends, len(ids))
	}
	return append(ids, t.last), ends
}

// appendText appends the ids of text until ids is full.
func (t *Tokenizer) appendText(ids []int32, text string, full int) []int32 {
	s := t.scratch.Get().(*scratch)
	defer t.scratch.Put(s)

	text = strings.ToValidUTF8(text[:min(len(text), maxTextBytes)], "\uFFFD")
	for text != "" && len(ids) < full {
		before, found, after := t.cutLiteral(text)
		if t.unigram {
			ids = t.encodeUnigram(ids, before, full, s)
		} else {
			ids = t.encodeWordPiece(ids, before, full, s)
		}
		if found != nil {
			ids = append(ids, found.id)
		}
		text = after
	}
	return ids[:min(len(ids), full)]
}

// cutLiteral cuts text around its first literal; of several there, the longest.
func (t *Tokenizer) cutLiteral(text string) (before string, found *literal, after string) {
	for at := range len(text) {
		if !t.startsLiteral[text[at]] {
			continue
		}
		length := 0
		for i := range t.literals {
			piece := t.literalTexts.piece(int32(i))
			if end := at + len(piece); len(piece) > length && end <= len(text) && text[at:end] == string(piece) {
				found, length = &t.literals[i], len(piece)
			}
		}
		if found == nil {
			continue
		}
		before, after = text[:at], text[at+length:]
		if found.trimLeft {
			before = strings.TrimRightFunc(before, unicode.IsSpace)
		}
		if found.trimRight {
			after = strings.TrimLeftFunc(after, unicode.IsSpace)
		}
		return before, found, after
	}
	return text, nil, ""
}
