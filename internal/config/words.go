package config

import (
	"errors"
	"strings"
)

// SplitWords splits a command line at spaces outside quotes and references.
// A backslash escapes only a space, a line end or a double quote, so that
// Windows paths stay as they are.
func SplitWords(line string) ([]string, error) {
	var (
		words []string
		word  strings.Builder
		begun bool
		quote byte
	)
	for i := 0; i < len(line); i++ {
		switch c, rest := line[i], line[i:]; {
		case quote == 0 && strings.HasPrefix(rest, "\\\n"):
			i++
		case quote != '\'' && strings.HasPrefix(rest, `\"`), quote == 0 && strings.HasPrefix(rest, `\ `):
			i++
			word.WriteByte(line[i])
			begun = true
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote, begun = c, true
		case quote == 0 && (c == ' ' || c == '\t' || c == '\n'):
			if begun {
				words = append(words, word.String())
			}
			word.Reset()
			begun = false
		default:
			length := 1
			if _, n := referenceAt(rest); n > 0 {
				length = n
			}
			word.WriteString(rest[:length])
			i += length - 1
			begun = true
		}
	}
	if quote != 0 {
		return nil, errors.New("a quote is not closed; a list of strings needs no quoting")
	}
	if begun {
		words = append(words, word.String())
	}
	return words, nil
}
