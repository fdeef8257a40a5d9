package config

import (
	"bytes"
	"io"
	"os"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"toolcrib/internal/catalog"
)

// MaxFileBytes is the size of the largest file that ReadFile reads.
const MaxFileBytes = 64 << 20

// ReadFile reads a file that a person named, up to MaxFileBytes.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return ReadAll(path, file)
}

// ReadAll reads up to MaxFileBytes. The name is for the error past that.
func ReadAll(name string, from io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(from, MaxFileBytes+1))
	if len(data) > MaxFileBytes {
		return nil, errTooLarge(name)
	}
	return data, err
}

func errTooLarge(name string) error {
	return catalog.Errorf(catalog.Invalid, "%s is larger than the limit of %d MiB", name, MaxFileBytes>>20).
		WithHint("Check that it is the file you meant.")
}

// DecodeText turns a text file, however an editor saved it, into UTF-8 with
// "\n" line ends and no byte order mark. It reads UTF-8, UTF-16 and UTF-32,
// and takes what is none of these as Windows-1252.
func DecodeText(data []byte) []byte {
	text, _ := decodeCharset(data)
	return bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
}

// EditText lets edit change a file as UTF-8 text, and gives the result back
// with the file's own encoding and line ends.
func EditText(data []byte, edit func(text []byte) ([]byte, error)) ([]byte, error) {
	text, charset := decodeCharset(data)
	lf, lineEnd := []byte("\n"), []byte("\n")
	switch lines := bytes.Count(text, lf); {
	case lines > 0 && lines == bytes.Count(text, []byte("\r\n")):
		lineEnd = []byte("\r\n")
	case lines == 0 && bytes.ContainsRune(text, '\r'):
		lineEnd = []byte("\r")
	}
	text, err := edit(bytes.ReplaceAll(text, lineEnd, lf))
	if err != nil {
		return nil, err
	}
	text = bytes.ReplaceAll(text, lf, lineEnd)
	if encoded, err := charset.encoding.NewEncoder().Bytes(text); err == nil {
		return slices.Concat([]byte(charset.mark), encoded), nil
	}
	return text, nil // Windows-1252 lacks a character of the new text, so the file becomes UTF-8
}

type charset struct {
	mark     string
	encoding encoding.Encoding
}

func decodeCharset(data []byte) ([]byte, charset) {
	found := detectCharset(data)
	// These decoders replace what they cannot read, and never fail.
	text, _ := found.encoding.NewDecoder().Bytes(data[len(found.mark):])
	return bytes.TrimLeft(text, "\ufeff"), found
}

func detectCharset(data []byte) charset {
	little, big := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	for _, marked := range []charset{
		{"\xef\xbb\xbf", unicode.UTF8},
		{"\xff\xfe\x00\x00", utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)},
		{"\x00\x00\xfe\xff", utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)},
		{"\xff\xfe", little},
		{"\xfe\xff", big},
	} {
		if bytes.HasPrefix(data, []byte(marked.mark)) {
			return marked
		}
	}
	// UTF-16 without a mark shows in the zero half of its first character.
	switch paired := len(data) >= 2 && len(data)%2 == 0; {
	case paired && data[0] != 0 && data[1] == 0:
		return charset{"", little}
	case paired && data[0] == 0 && data[1] != 0:
		return charset{"", big}
	case utf8.Valid(data):
		return charset{"", encoding.Nop}
	}
	return charset{"", charmap.Windows1252}
}
