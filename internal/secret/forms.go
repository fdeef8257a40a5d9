package secret

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"slices"
	"strings"
	"unicode/utf16"

	"toolcrib/internal/catalog"
)

// forms gives a value as it is, and in one or two of the encodings that programs
// commonly print: JSON inside JSON, say, or base64 in a URL.
func forms(value string) []string {
	// A long value has too many forms to keep; of those it gets only the escapes a second time.
	const longest = 256
	var all []string
	for _, once := range distinct(append(escapes(value), encodings(value)...)) {
		if all = append(all, escapes(once)...); len(value) <= longest {
			all = append(all, encodings(once)...)
		}
	}
	return append(all, keyLines(value)...)
}

func distinct(texts []string) []string {
	slices.Sort(texts)
	return slices.Compact(texts)
}

// keyLines gives the lines of a key that has several, since a log is redacted line by line.
func keyLines(value string) (lines []string) {
	const shortest = 20
	for line := range strings.Lines(value) {
		if line = strings.TrimSpace(line); len(line) >= shortest && !strings.ContainsAny(line, " \t") {
			lines = append(lines, line)
		}
	}
	return lines
}

// escapes gives a value as it is, and as it stands in JSON, a URL or HTML.
func escapes(value string) []string {
	escaped := url.QueryEscape(value)
	if escaped == value {
		return []string{value}
	}
	htmlSafe, _ := json.Marshal(value) // a string always encodes
	quoted := unquote(catalog.JSON(value))
	return []string{
		value, quoted, unquote(htmlSafe), asciiOnly(quoted), strings.ReplaceAll(quoted, "/", `\/`),
		replaceEach(value, `\`, `\\`, "'", `\'`, "\n", `\n`), // Python's repr
		escaped, replaceEach(escaped, "+", "%20"), url.PathEscape(value),
		replaceEach(escaped, "+", "%20", "%2F", "/"), // Python's quote
		html.EscapeString(value), replaceEach(html.EscapeString(value), "&#39;", "&#x27;", "&#34;", "&quot;"),
	}
}

// replaceEach applies pairs of old and new in turn, without the tables that a strings.Replacer builds first.
func replaceEach(text string, pairs ...string) string {
	for pair := range slices.Chunk(pairs, 2) {
		text = strings.ReplaceAll(text, pair[0], pair[1])
	}
	return text
}

// encodings gives a value in hex and base64.
func encodings(value string) []string {
	inHex := hex.EncodeToString([]byte(value))
	all := []string{inHex, strings.ToUpper(inHex)}
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		all = append(all, encoding.EncodeToString([]byte(value)))
		all = append(all, base64Cores(encoding, value)...)
	}
	return all
}

func unquote(quoted []byte) string { return string(quoted[1 : len(quoted)-1]) }

func asciiOnly(text string) string {
	var out strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit < 0x80 {
			out.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

// base64Cores gives, for each of the three places at which the value can start
// inside a longer text ("user:password"), the characters that depend on it alone.
func base64Cores(encoding *base64.Encoding, value string) []string {
	var cores []string
	for shift := range 3 {
		encoded := encoding.EncodeToString(append(make([]byte, shift), value...))
		if core := encoded[(shift*8+5)/6 : (shift+len(value))*8/6]; len(core) >= unmistakableLength {
			cores = append(cores, core)
		}
	}
	return cores
}
