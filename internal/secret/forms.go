package secret

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"strings"
	"unicode/utf16"

	"toolcrib/internal/catalog"
)

// forms gives a value as it is and in the encodings that programs commonly print.
func forms(value string) []string {
	htmlSafe, _ := json.Marshal(value) // a string always encodes
	quoted := unquote(catalog.JSON(value))
	escaped := url.QueryEscape(value)
	inHex := hex.EncodeToString([]byte(value))
	all := []string{
		value, quoted, unquote(htmlSafe), asciiOnly(quoted), strings.ReplaceAll(quoted, "/", `\/`),
		strings.NewReplacer(`\`, `\\`, "'", `\'`, "\n", `\n`).Replace(value), // Python's repr
		escaped, strings.ReplaceAll(escaped, "+", "%20"), url.PathEscape(value),
		strings.NewReplacer("+", "%20", "%2F", "/").Replace(escaped), // Python's quote
		html.EscapeString(value), strings.NewReplacer("&#39;", "&#x27;", "&#34;", "&quot;").Replace(html.EscapeString(value)),
		inHex, strings.ToUpper(inHex),
	}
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
