package tokenizer

import (
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// continuation marks a piece that does not start its word.
const continuation = "##"

// encodeWordPiece appends the ids of text, and stops after the word that fills ids.
func (t *Tokenizer) encodeWordPiece(ids []int32, text string, full int, s *scratch) []int32 {
	rest := t.normalizeBERT(text, s)
	for len(rest) > 0 && len(ids) < full {
		first, end := utf8.DecodeRune(rest)
		if unicode.IsSpace(first) {
			rest = rest[end:]
			continue
		}
		for alone := isPunctuation(first); !alone && end < len(rest); {
			r, size := utf8.DecodeRune(rest[end:])
			if unicode.IsSpace(r) || isPunctuation(r) {
				break
			}
			end += size
		}
		ids, rest = t.appendWord(ids, rest[:end], s), rest[end:]
	}
	return ids
}

// appendWord takes the longest piece that fits, again and again. A word that
// cannot be covered is one unknown token.
func (t *Tokenizer) appendWord(ids []int32, word []byte, s *scratch) []int32 {
	if utf8.RuneCount(word) > int(t.maxWordChars) {
		return append(ids, t.unknown)
	}
	start := len(ids)
	for prefix := ""; len(word) > 0; prefix = continuation {
		end := min(len(word), int(t.longestPiece))
		s.spare = append(append(s.spare[:0], prefix...), word[:end]...)
		for ; end > 0; end-- {
			if id, ok := t.pieces.find(s.spare[:len(prefix)+end]); ok {
				ids = append(ids, id)
				break
			}
		}
		if end == 0 {
			return append(ids[:start], t.unknown)
		}
		word = word[end:]
	}
	return ids
}

// normalizeBERT gives the normal form of text, in s.text.
func (t *Tokenizer) normalizeBERT(text string, s *scratch) []byte {
	clean := s.spare[:0]
	for _, r := range text {
		switch {
		case t.cleanText && isControl(r):
		case t.padChinese && isChinese(r):
			clean = append(utf8.AppendRune(append(clean, ' '), r), ' ')
		default:
			clean = utf8.AppendRune(clean, r)
		}
	}
	if t.stripAccents {
		clean, s.text = norm.NFD.Append(s.text[:0], clean...), clean
	}
	normal := s.text[:0]
	for _, r := range string(clean) {
		switch {
		case t.stripAccents && isAccent(r):
		case !t.lowercase:
			normal = utf8.AppendRune(normal, r)
		case r == 'İ': // the only letter whose lower case is two characters
			normal = append(normal, "i\u0307"...)
		default:
			normal = utf8.AppendRune(normal, unicode.ToLower(r))
		}
	}
	s.text, s.spare = normal, clean
	return normal
}
