// Package jsonc reads JSON as people write it, with comments and trailing
// commas, and edits it in place so that the rest stays byte for byte.
package jsonc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// MaxDepth is how deeply objects and arrays may nest.
const MaxDepth = 100

// Kind is a value's type, in the words that error messages use.
type Kind string

// The kinds of value.
const (
	Null   Kind = "null"
	Bool   Kind = "true or false"
	Number Kind = "a number"
	String Kind = "a string"
	Array  Kind = "a list"
	Object Kind = "an object"
)

// Node is a value and its place in the document.
type Node struct {
	Kind Kind
	// Key is the node's name in the object that holds it.
	Key string
	// Text is a string's content, or any other scalar as it is written.
	Text     string
	Children []*Node
	Parent   *Node

	// Offsets of the key (or the value, where there is none), the value, the
	// value's end, and the end of the comma after it (0 where there is none).
	from, start, end, comma int
}

// Get follows a path of keys; it gives nil where the path ends early. Of two
// equal keys the last counts, as in the JSON parsers of clients.
func (n *Node) Get(path ...string) *Node {
	if n == nil || len(path) == 0 {
		return n
	}
	if n.Kind == Object {
		for _, child := range slices.Backward(n.Children) {
			if child.Key == path[0] {
				return child.Get(path[1:]...)
			}
		}
	}
	return nil
}

// Is reports whether the node exists and is of the kind.
func (n *Node) Is(kind Kind) bool { return n != nil && n.Kind == kind }

// Document is a parsed text.
type Document struct {
	// Text is what was parsed, with any outer braces that it lacked.
	Text []byte
	Root *Node
}

// Line gives the line on which a node begins, from 1.
func (d *Document) Line(n *Node) int { return lineAt(d.Text, n.from) }

func lineAt(text []byte, offset int) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }

// SyntaxError says where and why a text is not JSON.
type SyntaxError struct {
	Line  int
	Cause string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Cause) }

// Parse reads UTF-8 text. An empty text is an empty object, and members
// pasted without their outer braces get them. Its errors are *SyntaxError.
func Parse(text []byte) (*Document, error) {
	plain, err := blankComments(text)
	if err != nil {
		return nil, err
	}
	switch content := bytes.TrimSpace(plain); {
	case len(content) == 0 && len(bytes.TrimSpace(text)) == 0 && len(text) > 0:
		return Parse(nil)
	case len(content) == 0:
		return parsePlain(slices.Concat(endLine(text), []byte("{}\n")), slices.Concat(endLine(plain), []byte("{}\n")))
	case content[0] == '"':
		return parsePlain(braced(text), braced(plain))
	}
	return parsePlain(text, plain)
}

func braced(text []byte) []byte { return slices.Concat([]byte("{"), endLine(text), []byte("}\n")) }

func endLine(text []byte) []byte {
	if len(text) == 0 || text[len(text)-1] == '\n' {
		return text
	}
	return slices.Concat(text, []byte("\n"))
}

func parsePlain(text, plain []byte) (*Document, error) {
	value, err := hujson.Parse(plain)
	if err != nil {
		return nil, explain(plain, err)
	}
	return &Document{Text: text, Root: newNode(plain, &value, nil)}, nil
}

func newNode(plain []byte, value *hujson.Value, parent *Node) *Node {
	n := &Node{Parent: parent, from: value.StartOffset, start: value.StartOffset, end: value.EndOffset}
	if after := bytes.TrimLeft(plain[n.end:], " \t\r\n"); bytes.HasPrefix(after, []byte(",")) {
		n.comma = len(plain) - len(after) + 1
	}
	switch value := value.Value.(type) {
	case *hujson.Object:
		n.Kind = Object
		for i := range value.Members {
			member := &value.Members[i]
			child := newNode(plain, &member.Value, n)
			name, _ := member.Name.Value.(hujson.Literal)
			child.Key, child.from = name.String(), member.Name.StartOffset
			n.Children = append(n.Children, child)
		}
	case *hujson.Array:
		n.Kind = Array
		for i := range value.Elements {
			n.Children = append(n.Children, newNode(plain, &value.Elements[i], n))
		}
	case hujson.Literal:
		n.Text = value.String()
		switch value.Kind() {
		case '"':
			n.Kind = String
		case '0':
			n.Kind = Number
		case 'n':
			n.Kind = Null
		default:
			n.Kind = Bool
		}
	}
	return n
}

// explain rewords the parser's error. The parser quotes the text at fault,
// which may be a key, so only its position and its kind are passed on.
func explain(plain []byte, err error) error {
	line, column := 1, 1
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &line, &column) // the defaults serve if the wording changes
	cause := errors.Unwrap(err).Error()
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		line = lineAt(plain, len(bytes.TrimRight(plain, " \t\r\n")))
		return &SyntaxError{line, "the text ends too early: a closing brace, bracket or quote is missing"}
	case strings.HasPrefix(cause, `invalid literal: "`):
		cause = `a string is not closed, or has a backslash that is not doubled (write "C:\\tools" or "C:/tools")`
	case strings.HasPrefix(cause, "invalid literal"), strings.ContainsAny(cause, "“”‘’"), strings.Contains(cause, `'\''`):
		cause = `keys and strings need straight double quotes ("), and true, false and null are lower case`
	case strings.Contains(cause, "after object value"), strings.Contains(cause, "after array value"):
		cause = "a comma or a closing brace or bracket is missing before this"
	case strings.Contains(cause, "after top-level value"):
		cause = "there is more text after the last closing brace"
	}
	return &SyntaxError{line, fmt.Sprintf("%s (column %d)", cause, column)}
}
