package pysig

import (
	"bytes"
	"encoding/json"
	"math/big"
	"strconv"
	"strings"

	"toolcrib/internal/catalog"
)

// maxDepth bounds nested literals and annotations, and names that refer to each other.
const maxDepth = 12

// expr is an expression's tokens. It is taken apart only as far as it is read.
type expr []token

// split cuts at each separator outside brackets, and drops empty parts.
func (e expr) split(separator string) []expr {
	var parts []expr
	for found := true; found; {
		var part expr
		if part, e, found = e.cut(separator); len(part) > 0 {
			parts = append(parts, part)
		}
	}
	return parts
}

// cut is strings.Cut at the first separator outside brackets.
func (e expr) cut(separator string) (before, after expr, found bool) {
	depth := 0
	for i, t := range e {
		if depth == 0 && t.is(separator) {
			return e[:i], e[i+1:], true
		}
		depth += nesting(t)
	}
	return e, nil, false
}

// bracketed gives what stands between e's first token, if it is open, and its match.
func (e expr) bracketed(open string) (inside, rest expr, ok bool) {
	if len(e) == 0 || !e[0].is(open) {
		return nil, e, false
	}
	depth := 0
	for i, t := range e {
		if depth += nesting(t); depth == 0 {
			return e[1:i], e[i+1:], true
		}
	}
	return nil, e, false
}

// head reads a leading dotted name and gives its last part: "Optional" for typing.Optional[int].
func (e expr) head() (name string, rest expr) {
	for len(e) > 2 && e[0].kind == nameToken && e[1].is(".") {
		e = e[2:]
	}
	if len(e) == 0 || e[0].kind != nameToken {
		return "", e
	}
	return e[0].text, e[1:]
}

// call holds the arguments of a call.
type call struct {
	positional []expr
	keywords   map[string]expr
	// starred says that *args or **kwargs hides some of them.
	starred bool
}

// arguments reads the call whose opening bracket e starts with.
func (e expr) arguments() (call, bool) {
	inside, _, ok := e.bracketed("(")
	c := call{keywords: map[string]expr{}}
	for _, argument := range inside.split(",") {
		switch {
		case argument[0].is("*") || argument[0].is("**"):
			c.starred = true
		case len(argument) > 2 && argument[1].is("="):
			c.keywords[argument[0].text] = argument[2:]
		default:
			c.positional = append(c.positional, argument)
		}
	}
	return c, ok
}

// text gives the value of a string literal, or of a constant that holds one.
func (m *module) text(e expr) string {
	var text string
	if json.Unmarshal(m.literal(e), &text) != nil {
		return ""
	}
	return text
}

// literal gives an expression's value as JSON, or nil if only a run can tell it.
func (m *module) literal(e expr) json.RawMessage {
	if len(e) == 0 || !m.enter() {
		return nil
	}
	defer m.leave()
	switch first := e[0]; {
	case first.kind == stringToken:
		var text strings.Builder
		for _, t := range e {
			if t.kind != stringToken {
				return nil
			}
			text.WriteString(t.text)
		}
		return catalog.JSON(text.String())
	case len(e) == 1 && first.kind == numberToken:
		return number(first.text)
	case len(e) == 2 && first.is("-") && e[1].kind == numberToken:
		return number("-" + e[1].text)
	case len(e) == 1 && (first.is("True") || first.is("False")):
		return json.RawMessage(strings.ToLower(first.text))
	case len(e) == 1 && first.is("None"):
		return json.RawMessage("null")
	case len(e) == 1 && first.kind == nameToken:
		return m.literal(m.constants[first.text])
	case nesting(first) == 1:
		return m.collection(e)
	}
	return nil
}

func (m *module) collection(e expr) json.RawMessage {
	inside, rest, ok := e.bracketed(e[0].text)
	if !ok || len(rest) > 0 {
		return nil
	}
	if _, _, tuple := inside.cut(","); e[0].is("(") && !tuple && len(inside) > 0 {
		return m.literal(inside)
	}
	_, _, keyed := inside.cut(":")
	keyed = e[0].is("{") && (keyed || len(inside) == 0)
	var items [][]byte
	for _, item := range inside.split(",") {
		var key []byte
		if keyed {
			var name expr
			name, item, _ = item.cut(":")
			if key = append(m.literal(name), ':'); key[0] != '"' {
				return nil
			}
		}
		value := m.literal(item)
		if value == nil {
			return nil
		}
		items = append(items, append(key, value...))
	}
	joined := string(bytes.Join(items, []byte(",")))
	if keyed {
		return json.RawMessage("{" + joined + "}")
	}
	return json.RawMessage("[" + joined + "]")
}

func number(text string) json.RawMessage {
	if plain := []byte(strings.ReplaceAll(text, "_", "")); json.Valid(plain) {
		return plain
	}
	if whole, ok := new(big.Int).SetString(text, 0); ok {
		return json.RawMessage(whole.String())
	}
	if fraction, err := strconv.ParseFloat(text, 64); err == nil {
		return catalog.JSON(fraction)
	}
	return nil
}
