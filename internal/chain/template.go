package chain

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
	"toolcrib/internal/jq"
	"toolcrib/internal/schema"
)

// template is JSON with holes. Filling it is concatenation of whole values, so
// data can neither break out of its place nor be taken for a hole.
type template struct {
	holes []hole
	tail  []byte
}

type hole struct {
	// before is the JSON between the previous hole and this one.
	before []byte
	// at holds the keys that lead to the hole, with an int for an array's index.
	at []any

	// A hole has either an expression or a placeholder.
	expr        *jq.Expr
	placeholder *placeholder
}

// holeFinder recognises one dialect's holes.
type holeFinder struct {
	// mark occurs in any JSON that holds a hole.
	mark string
	find func(value gjson.Result, isKey bool) (h hole, found bool, err error)
}

func jqHole() holeFinder {
	return holeFinder{`jq"`, func(value gjson.Result, _ bool) (h hole, found bool, err error) {
		if !value.IsObject() {
			return h, false, nil
		}
		var source gjson.Result
		for key, member := range value.ForEach {
			if source = member; key.Str != "$jq" {
				return h, false, nil
			}
		}
		if source.Type == gjson.String {
			h.expr, err = jq.Compile(source.Str)
		} else if source.Exists() {
			err = invalid(`"$jq" must hold an expression as a string, not %s`, catalog.Clip(source.Raw, 60))
		}
		return h, source.Exists(), err
	}}
}

func parseTemplate(source json.RawMessage, dialect func() holeFinder) (*template, error) {
	const mostHoles, deepest = 1000, 64
	t, finder := &template{}, dialect()
	var text strings.Builder
	var walk func(value gjson.Result, at []any, isKey bool) error
	walk = func(value gjson.Result, at []any, isKey bool) error {
		if !strings.Contains(value.Raw, finder.mark) {
			text.WriteString(value.Raw)
			return nil
		}
		h, found, err := finder.find(value, isKey)
		switch {
		case err != nil:
			return err
		case len(t.holes) >= mostHoles || len(at) > deepest:
			return invalid("the arguments are over the limit of %d references or %d levels", mostHoles, deepest)
		case found:
			h.before, h.at = []byte(text.String()), slices.Clone(at)
			t.holes = append(t.holes, h)
			text.Reset()
			return nil
		case value.Type != gjson.JSON:
			text.WriteString(value.Raw)
			return nil
		}
		text.WriteByte(value.Raw[0])
		position := 0
		for key, member := range value.ForEach {
			if position > 0 {
				text.WriteByte(',')
			}
			inner := append(slices.Clip(at), position)
			if position++; value.IsObject() {
				inner[len(at)], err = key.Str, walk(key, at, true)
				text.WriteByte(':')
			}
			if err = errors.Join(err, walk(member, inner, false)); err != nil {
				return err
			}
		}
		text.WriteByte(value.Raw[0] + 2) // "]" and "}" stand two after "[" and "{"
		return nil
	}
	err := walk(gjson.ParseBytes(source), nil, false)
	t.tail = []byte(text.String())
	return t, err
}

// bind fills the holes for which value gives something, and keeps the others.
// Each piece is counted before it is copied, since many calls may be at it at once.
func (t *template) bind(room *claim, value func(hole) (json.RawMessage, error)) (*template, error) {
	bound := &template{}
	var pieces [][]byte
	for _, h := range t.holes {
		filling, err := value(h)
		if err == nil {
			err = room.add(len(h.before) + len(filling))
		}
		if err != nil {
			return nil, err
		}
		if pieces = append(pieces, h.before, filling); filling == nil {
			h.before, pieces = bytes.Join(pieces, nil), nil
			bound.holes = append(bound.holes, h)
		}
	}
	if err := room.add(len(t.tail)); err != nil {
		return nil, err
	}
	bound.tail = bytes.Join(append(pieces, t.tail), nil)
	return bound, nil
}

// fill is bind for a value that fills every hole.
func (t *template) fill(room *claim, value func(hole) (json.RawMessage, error)) (json.RawMessage, error) {
	bound, err := t.bind(room, value)
	if err != nil {
		return nil, err
	}
	return bound.tail, nil
}

// whole gives the expression of a template that is nothing else, or nil.
func (t *template) whole() *jq.Expr {
	if len(t.holes) == 1 && len(t.holes[0].at) == 0 {
		return t.holes[0].expr
	}
	return nil
}

// usesItem reports whether the hole is filled anew for each item of a loop.
func (h hole) usesItem() bool {
	return h.expr != nil && slices.Contains(h.expr.Variables(), itemVariable)
}

// param gives the parameter that the hole fills whole, or "".
func (h hole) param() string {
	if len(h.at) != 1 {
		return ""
	}
	name, _ := h.at[0].(string)
	return name
}

// descend follows keys into a schema. known is false where the schema says nothing.
func descend(root schema.Param, keys []any) (found schema.Param, known bool) {
	found = root
	for _, key := range keys {
		name, byName := key.(string)
		if !byName {
			found = found.Item()
			continue
		}
		fields := found.Fields()
		i := slices.IndexFunc(fields, func(f schema.Param) bool { return f.Name == name })
		if i < 0 {
			return schema.Param{}, false
		}
		found = fields[i]
	}
	return found, true
}

// reword gives an error a new message, and keeps its code, hint and data.
func reword(err error, format string, args ...any) *catalog.Error {
	reworded := catalog.Errorf(catalog.CodeOf(err), format, args...)
	if known, ok := errors.AsType[*catalog.Error](err); ok {
		reworded.Hint, reworded.Data = known.Hint, maps.Clone(known.Data)
	}
	return reworded
}
