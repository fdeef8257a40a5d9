package wire

import (
	"bytes"
	"iter"
	"unsafe"

	"github.com/tidwall/gjson"
)

// Strings yields every string of a valid JSON document, keys too, still quoted.
func Strings(doc []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for start := bytes.IndexByte(doc, '"'); start >= 0; start = bytes.IndexByte(doc, '"') {
			end := start
			for escaped := true; escaped; {
				next := bytes.IndexByte(doc[end+1:], '"')
				if next < 0 {
					return
				}
				end += next + 1
				escaped = (end-len(bytes.TrimRight(doc[:end], `\`)))%2 == 1
			}
			if !yield(doc[start : end+1]) {
				return
			}
			doc = doc[end+1:]
		}
	}
}

// Borrow is Text for a valid string that is only looked at: it may share the
// bytes' memory, so nothing may keep it, and they must not change meanwhile.
func Borrow(quoted []byte) string {
	text := unsafe.String(unsafe.SliceData(quoted), len(quoted))
	if bytes.IndexByte(quoted, '\\') < 0 {
		return text[1 : len(text)-1]
	}
	return gjson.Parse(text).Str
}
