package jq

import (
	"encoding/json"
	"strconv"
	"strings"
	"unsafe"

	"github.com/itchyny/gojq"
	"github.com/tidwall/gjson"
)

// Path is an expression that only picks a part of one value: $rows[0].name.
type Path struct {
	// Variable is "" for a path into the input.
	Variable string
	// Keys holds a string for each object key and an int for each array index.
	Keys []any
}

func plainPath(query *gojq.Query) (Path, bool) {
	if query.Meta != nil || len(query.Imports)+len(query.FuncDefs)+len(query.Patterns) > 0 {
		return Path{}, false
	}
	if query.Op == gojq.OpPipe {
		left, leftPlain := plainPath(query.Left)
		right, rightPlain := plainPath(query.Right)
		left.Keys = append(left.Keys, right.Keys...)
		return left, leftPlain && rightPlain && right.Variable == ""
	}
	term := query.Term
	if term == nil {
		return Path{}, false
	}
	var path Path
	switch {
	case term.Type == gojq.TermTypeIdentity:
	case term.Type == gojq.TermTypeIndex && path.add(term.Index):
	case term.Type == gojq.TermTypeFunc && isOwnVariable(term.Func.Name):
		path.Variable = term.Func.Name[1:]
	default:
		return Path{}, false
	}
	for _, suffix := range term.SuffixList {
		if suffix.Iter || suffix.Optional || !path.add(suffix.Index) {
			return Path{}, false
		}
	}
	return path, true
}

func isOwnVariable(name string) bool {
	return strings.HasPrefix(name, "$") && name != "$ENV" && name != "$__loc__" && !strings.Contains(name, ":")
}

// add appends an index, if it is a constant.
func (p *Path) add(index *gojq.Index) bool {
	if index == nil || index.IsSlice {
		return false
	}
	text := index.Str
	if start := index.Start; start != nil {
		if position, err := strconv.Atoi(start.String()); err == nil {
			p.Keys = append(p.Keys, position)
			return true
		}
		if start.Term == nil || len(start.FuncDefs)+len(start.Term.SuffixList) > 0 || start.Term.Type != gojq.TermTypeString {
			return false
		}
		text = start.Term.Str
	}
	switch {
	case index.Name != "":
		p.Keys = append(p.Keys, index.Name)
	case text != nil && len(text.Queries) == 0:
		p.Keys = append(p.Keys, text.Str)
	default:
		return false
	}
	return true
}

// Select follows the path in valid JSON. As in jq, what is missing is null; it
// reports false for a key into what is no object or an index into what is no array.
func (p *Path) Select(value json.RawMessage) (json.RawMessage, bool) {
	if len(p.Keys) == 0 {
		return value, true
	}
	// The view saves copying a large value, and the part that is picked is a view too.
	at := gjson.Parse(unsafe.String(unsafe.SliceData(value), len(value))) //nolint:gosec // nobody changes a value
	for _, key := range p.Keys {
		name, byName := key.(string)
		switch {
		case at.Type == gjson.Null:
		case byName && at.IsObject():
			at = member(at, name)
		case !byName && at.IsArray():
			position, _ := key.(int)
			if position < 0 {
				position += int(at.Get("#").Int())
			}
			at = at.Get(strconv.Itoa(position))
		default:
			return nil, false
		}
	}
	if at.Type == gjson.Null {
		return json.RawMessage("null"), true
	}
	return unsafe.Slice(unsafe.StringData(at.Raw), len(at.Raw)), true //nolint:gosec // as above
}

// member takes the last of keys that repeat, as jq does.
func member(object gjson.Result, name string) (found gjson.Result) {
	for key, value := range object.ForEach {
		if key.Str == name {
			found = value
		}
	}
	return found
}

// String writes the path as a jq expression.
func (p *Path) String() string {
	var out strings.Builder
	if p.Variable != "" {
		out.WriteString("$" + p.Variable)
	}
	for _, key := range p.Keys {
		if name, ok := key.(string); ok && IsName(name) {
			out.WriteString("." + name)
			continue
		}
		if out.Len() == 0 {
			out.WriteByte('.')
		}
		literal, _ := gojq.Marshal(key)
		out.WriteString("[" + string(literal) + "]")
	}
	if out.Len() == 0 {
		return "."
	}
	return out.String()
}

// IsName reports whether text can follow "$" or "." in an expression.
func IsName(text string) bool {
	for i, r := range text {
		if r != '_' && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (i == 0 || r < '0' || r > '9') {
			return false
		}
	}
	return text != ""
}
