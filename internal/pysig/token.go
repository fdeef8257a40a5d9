package pysig

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

type tokenKind int

const (
	nameToken tokenKind = iota
	numberToken
	stringToken  // text is the value, with escapes undone
	dynamicToken // an f-string or bytes, whose value only a run can give
	symbolToken
)

type token struct {
	kind tokenKind
	text string
	line int
}

func (t token) is(text string) bool {
	return t.text == text && (t.kind == symbolToken || t.kind == nameToken)
}

// statement is one logical line.
type statement struct {
	indented bool
	tokens   []token
}

type lexer struct {
	source string
	at     int
	line   int
}

// statements splits source into logical lines. It accepts anything: telling
// valid Python from invalid is left to the interpreter, which says it better.
func statements(source string) []statement {
	var all []statement
	var current statement
	l, depth, lineStart := lexer{source: source, line: 1}, 0, 0
	for l.at < len(source) {
		switch c := source[l.at]; {
		case c == '\n':
			l.at, l.line, lineStart = l.at+1, l.line+1, l.at+1
			if depth == 0 && len(current.tokens) > 0 {
				all = append(all, current)
			}
			if depth == 0 {
				current = statement{}
			}
		case c == ';' && depth == 0 && len(current.tokens) > 0:
			// What follows is as deep as this statement, or deeper if this one opened a block.
			indented := current.indented || slices.ContainsFunc([]string{"if", "elif", "else", "for", "while", "try", "with", "def", "class"}, current.tokens[0].is)
			all, current = append(all, current), statement{indented: indented}
			l.at++
			l.skip(func(c byte) bool { return c == ' ' || c == '\t' })
			lineStart = l.at
		case c == '#':
			l.skip(func(c byte) bool { return c != '\n' })
		case strings.HasPrefix(source[l.at:], "\\\n"):
			l.at, l.line = l.at+2, l.line+1
		case c <= ' ':
			l.at++
		default:
			if len(current.tokens) == 0 {
				current.indented = current.indented || l.at > lineStart
			}
			next := l.token()
			depth = max(0, depth+nesting(next))
			current.tokens = append(current.tokens, next)
		}
	}
	if len(current.tokens) > 0 {
		all = append(all, current)
	}
	return all
}

// nesting is 1 for an opening bracket and -1 for a closing one.
func nesting(t token) int {
	switch {
	case t.kind != symbolToken:
		return 0
	case strings.Contains("([{", t.text):
		return 1
	case strings.Contains(")]}", t.text):
		return -1
	}
	return 0
}

func (l *lexer) skip(while func(byte) bool) string {
	start := l.at
	for l.at < len(l.source) && while(l.source[l.at]) {
		l.at++
	}
	return l.source[start:l.at]
}

func (l *lexer) token() token {
	rest := l.source[l.at:]
	switch c := rest[0]; {
	case isQuote(c):
		return l.quoted("")
	case isDigit(c) || c == '.' && len(rest) > 1 && isDigit(rest[1]):
		return token{numberToken, l.skip(func(c byte) bool {
			return isWord(c) || c == '.' || (c == '-' || c == '+') && l.source[l.at-1]|0x20 == 'e'
		}), l.line}
	case isWord(c):
		word := l.skip(isWord)
		if l.at < len(l.source) && isQuote(l.source[l.at]) && len(word) <= 2 && strings.Trim(word, "rRbBuUfFtT") == "" {
			return l.quoted(strings.ToLower(word))
		}
		return token{nameToken, word, l.line}
	case len(rest) > 1 && (rest[:2] == "**" || rest[:2] == "->" || rest[1] == '=' && strings.IndexByte("=!<>:", c) >= 0):
		l.at += 2
		return token{symbolToken, rest[:2], l.line}
	}
	l.at++
	return token{symbolToken, rest[:1], l.line}
}

func (l *lexer) quoted(prefix string) token {
	quote := l.source[l.at : l.at+1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(l.source[l.at:], triple) {
		quote = triple
	}
	start := l.at + len(quote)
	end := start
	for end < len(l.source) && !strings.HasPrefix(l.source[end:], quote) && (len(quote) == 3 || l.source[end] != '\n') {
		if l.source[end] == '\\' {
			end++
		}
		end++
	}
	l.at = min(end, len(l.source))
	t := token{stringToken, l.source[start:l.at], l.line}
	l.line += strings.Count(t.text, "\n")
	if strings.HasPrefix(l.source[l.at:], quote) {
		l.at += len(quote)
	}
	if strings.ContainsAny(prefix, "fbt") {
		t.kind = dynamicToken
	}
	if !strings.Contains(prefix, "r") {
		t.text = unescape(t.text)
	}
	return t
}

func unescape(text string) string {
	var out strings.Builder
	for {
		plain, rest, escaped := strings.Cut(text, `\`)
		out.WriteString(plain)
		if !escaped || rest == "" {
			return out.String()
		}
		if rest[0] == '\n' {
			text = rest[1:]
		} else if isQuote(rest[0]) {
			out.WriteByte(rest[0])
			text = rest[1:]
		} else if r, _, tail, err := strconv.UnquoteChar(text[len(plain):], 0); err == nil {
			out.WriteRune(r)
			text = tail
		} else {
			out.WriteByte('\\')
			text = rest
		}
	}
}

func isQuote(c byte) bool { return c == '"' || c == '\'' }
func isDigit(c byte) bool { return c >= '0' && c <= '9' }
func isWord(c byte) bool {
	return isDigit(c) || c == '_' || c >= utf8.RuneSelf || c|0x20 >= 'a' && c|0x20 <= 'z'
}
