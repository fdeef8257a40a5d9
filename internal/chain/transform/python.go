package transform

import (
	"encoding/base64"
	"encoding/json"
	"strconv"
	"strings"
	"unicode/utf8"

	"toolcrib/internal/wire"
)

// fromPython rewrites the repr of a list, tuple or dict as JSON, token by token.
// Bytes become Base64, and the floats that JSON lacks become strings.
func fromPython(text string) (json.RawMessage, bool) {
	if strings.IndexAny(text, "[({") != 0 {
		return nil, false
	}
	out := make([]byte, 0, len(text))
	for ok := true; text != ""; {
		switch c := text[0]; {
		case strings.IndexByte(pythonSpace, c) >= 0:
			text = text[1:]
		case c == '[' || c == '(':
			out, text = append(out, '['), text[1:]
		case c == '{' || c == ',' || c == ':':
			out, text = append(out, c), text[1:]
		case c == ']' || c == ')' || c == '}':
			if out[len(out)-1] == ',' {
				out = out[:len(out)-1]
			}
			if c == ')' {
				c = ']'
			}
			out, text = append(out, c), text[1:]
		case c == '\'' || c == '"' || strings.HasPrefix(text, "b'") || strings.HasPrefix(text, `b"`):
			out, text, ok = appendPythonString(out, text)
		default:
			out, text, ok = appendPythonWord(out, text)
		}
		if !ok {
			return nil, false
		}
	}
	return out, json.Valid(out)
}

const pythonSpace = " \t\r\n"

func appendPythonWord(out []byte, text string) (longer []byte, rest string, ok bool) {
	end := strings.IndexAny(text, ",:])}")
	if end < 0 {
		return nil, "", false
	}
	word := strings.TrimRight(text[:end], pythonSpace)
	switch word {
	case "None":
		word = "null"
	case "True", "False":
		word = strings.ToLower(word)
	case "inf", "-inf", "nan":
		word = `"` + word + `"`
	}
	if text[end] == ':' {
		// A key that is no string. Any other word here makes the text prose.
		if !json.Valid([]byte(word)) {
			return nil, "", false
		}
		word = `"` + strings.Trim(word, `"`) + `"`
	}
	return append(out, word...), text[end:], true
}

func appendPythonString(out []byte, text string) (longer []byte, rest string, ok bool) {
	text, isBytes := strings.CutPrefix(text, "b")
	stops := text[:1] + `\`
	var decoded []byte
	for text = text[1:]; ; {
		end := strings.IndexAny(text, stops)
		if end < 0 {
			return nil, "", false
		}
		if decoded, text = append(decoded, text[:end]...), text[end:]; text[0] != '\\' {
			break
		}
		code, length := pythonEscape(text)
		if text = text[length:]; isBytes {
			decoded = append(decoded, byte(code)) //nolint:gosec // escapes in bytes are below 256
		} else {
			decoded = utf8.AppendRune(decoded, code)
		}
	}
	if isBytes {
		decoded = base64.StdEncoding.AppendEncode(nil, decoded)
	}
	return append(out, wire.Quote(string(decoded))...), text[1:], true
}

// pythonEscape reads the escape at the start of text. As in Python, a backslash
// that starts none stands for itself.
func pythonEscape(text string) (code rune, length int) {
	if len(text) < 2 {
		return '\\', 1
	}
	if i := strings.IndexByte(`\'"nrtabfv`, text[1]); i >= 0 {
		return rune("\\'\"\n\r\t\a\b\f\v"[i]), 2
	}
	if i := strings.IndexByte("xuU", text[1]); i >= 0 {
		length = 2 + 2<<i
		if number, err := strconv.ParseUint(text[2:min(length, len(text))], 16, 31); err == nil && length <= len(text) {
			return rune(number), length
		}
	}
	return '\\', 1
}
