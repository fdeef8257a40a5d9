package jsonc

import (
	"bytes"
	"fmt"
)

// blankComments gives a copy of text, of the same length and lines, with
// spaces for its comments, and for the code fences and no-break spaces that
// come along from web pages. It also bounds the nesting, because the parser recurses.
func blankComments(text []byte) ([]byte, error) {
	plain := bytes.Clone(text)
	depth := 0
	for i := 0; i < len(plain); i++ {
		rest, blank := plain[i:], 0
		switch {
		case rest[0] == '"':
			i += stringLength(rest) - 1
		case rest[0] == '{' || rest[0] == '[':
			if depth++; depth > MaxDepth {
				return nil, &SyntaxError{lineAt(text, i), fmt.Sprintf("values are nested more than %d deep", MaxDepth)}
			}
		case rest[0] == '}' || rest[0] == ']':
			depth--
		case bytes.HasPrefix(rest, []byte("//")), bytes.HasPrefix(rest, []byte("```")):
			line, _, _ := bytes.Cut(rest, []byte("\n"))
			blank = len(line)
		case bytes.HasPrefix(rest, []byte("/*")):
			body, _, closed := bytes.Cut(rest[2:], []byte("*/"))
			if !closed {
				return nil, &SyntaxError{lineAt(text, i), "a /* comment is not closed"}
			}
			blank = len(body) + len("/**/")
		case bytes.HasPrefix(rest, []byte("\u00a0")):
			blank = len("\u00a0")
		}
		for j := range blank {
			if rest[j] != '\n' {
				rest[j] = ' '
			}
		}
	}
	return plain, nil
}

// stringLength measures the quoted string that text begins with.
func stringLength(text []byte) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return len(text)
}
