package secret

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
)

// Mark stands where a secret was.
const Mark = "[REDACTED]"

const (
	// MinLength is the shortest value that is redacted. Shorter ones would
	// match all over ordinary text.
	MinLength = 4
	// unmistakableLength is long enough not to turn up by chance in an image.
	unmistakableLength = 8
)

// Redactor replaces known secrets, in one pass however many there are. The nil
// Redactor knows none.
type Redactor struct {
	// byStart holds each form under its first four bytes, the longest first.
	byStart map[uint32][][]byte
	// mayStart is a bit filter in front of byStart.
	mayStart [1 << 10]uint64
}

// NewRedactor makes a Redactor for these values.
func NewRedactor(values []string) *Redactor {
	var all []string
	for _, value := range values {
		if value = strings.TrimSpace(value); len(value) >= MinLength {
			all = append(all, forms(value)...)
		}
	}
	if len(all) == 0 {
		return nil
	}
	slices.SortFunc(all, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	r := &Redactor{byStart: map[uint32][][]byte{}}
	for _, form := range slices.Compact(all) {
		start := binary.LittleEndian.Uint32([]byte(form))
		r.byStart[start] = append(r.byStart[start], []byte(form))
		word, bit := filterPlace(start)
		r.mayStart[word] |= bit
	}
	return r
}

func filterPlace(start uint32) (word uint32, bit uint64) {
	hash := start * 0x9E3779B1 >> 16
	return hash >> 6, 1 << (hash & 63)
}

// find gives the span of the first form at or after from, or -1.
func (r *Redactor) find(text []byte, from, shortest int) (start, end int) {
	for i := from; i+MinLength <= len(text); i++ {
		four := binary.LittleEndian.Uint32(text[i:])
		if word, bit := filterPlace(four); r.mayStart[word]&bit == 0 {
			continue
		}
		for _, form := range r.byStart[four] {
			if len(form) >= shortest && bytes.HasPrefix(text[i:], form) {
				return i, i + len(form)
			}
		}
	}
	return -1, -1
}

// replace gives nil if the text holds no secret. Secrets that overlap become one mark.
func (r *Redactor) replace(text []byte, shortest int) []byte {
	var out []byte
	done := 0
	for start, end := r.find(text, 0, shortest); start >= 0; start, end = r.find(text, start+1, shortest) {
		if start >= done {
			out = append(append(out, text[done:start]...), Mark...)
		}
		done = max(done, end)
	}
	if out == nil {
		return nil
	}
	return append(out, text[done:]...)
}

// Text redacts plain text.
func (r *Redactor) Text(text string) string {
	if r != nil {
		if out := r.replace([]byte(text), MinLength); out != nil {
			return string(out)
		}
	}
	return text
}

// JSON redacts the strings and numbers of a document. It stays valid, and every
// byte outside a changed value stays as it was.
func (r *Redactor) JSON(doc []byte) []byte {
	if r == nil {
		return doc
	}
	// Without an escape, each string stands in the document as it reads.
	if bytes.IndexByte(doc, '\\') < 0 {
		if start, _ := r.find(doc, 0, MinLength); start < 0 {
			return doc
		}
	}
	var out, previous []byte
	done := 0
	for start, end := nextScalar(doc, 0); start >= 0; start, end = nextScalar(doc, end) {
		token := doc[start:end]
		isKey := bytes.HasPrefix(bytes.TrimLeft(doc[end:], " \t\r\n"), []byte(":"))
		isEncodedFile := len(token) > 256 && (string(previous) == `"data"` || string(previous) == `"blob"`) && !bytes.Contains(token, []byte(" "))
		shortest := MinLength
		// A short secret such as "text" must not break the structure around it.
		if isKey || isEncodedFile || string(previous) == `"type"` {
			shortest = unmistakableLength
		}
		if changed := r.replace(scalarText(token), shortest); changed != nil {
			out = append(append(out, doc[done:start]...), catalog.JSON(string(changed))...)
			done = end
		}
		previous = token
	}
	if out == nil {
		return doc
	}
	return append(out, doc[done:]...)
}

func scalarText(token []byte) []byte {
	switch {
	case token[0] != '"':
		return token
	case bytes.IndexByte(token, '\\') < 0:
		return token[1 : len(token)-1]
	}
	return []byte(gjson.ParseBytes(token).Str)
}

// nextScalar gives the span of the next string or number, or -1.
func nextScalar(doc []byte, from int) (start, end int) {
	skipped := bytes.IndexAny(doc[from:], `"-0123456789`)
	if skipped < 0 {
		return -1, -1
	}
	start = from + skipped
	if doc[start] != '"' {
		return start, len(doc) - len(bytes.TrimLeft(doc[start:], "+-.0123456789eE"))
	}
	for end = start + 1; end < len(doc); end++ {
		switch doc[end] {
		case '\\':
			end++
		case '"':
			return start, end + 1
		}
	}
	return -1, -1
}
