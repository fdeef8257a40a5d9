package jsonc

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// Set gives the text with value at a path below a node. It creates the
// objects on the way.
func (d *Document) Set(at *Node, value any, path ...string) ([]byte, error) {
	for len(path) > 0 && at.Get(path[0]) != nil {
		at, path = at.Get(path[0]), path[1:]
	}
	if len(path) == 0 || at.Kind == Null {
		encoded, err := d.encode(nest(value, path), d.indentAt(at.from))
		return d.splice(at.start, at.end, encoded), err
	}
	if at.Kind != Object {
		return nil, &SyntaxError{d.Line(at), fmt.Sprintf("%q cannot be added here: this is %s, not an object", path[0], at.Kind)}
	}
	return d.add(at, path[0], nest(value, path[1:]))
}

func nest(value any, path []string) any {
	for _, key := range slices.Backward(path) {
		value = map[string]any{key: value}
	}
	return value
}

// add puts a member last in an object, after any comments that end it.
func (d *Document) add(object *Node, key string, value any) ([]byte, error) {
	outer := d.indentAt(object.from)
	indent := outer + d.indentUnit()
	var last *Node
	if len(object.Children) > 0 {
		if last = object.Children[len(object.Children)-1]; d.beginsLine(last.from) {
			indent = d.indentAt(last.from)
		}
	}
	name := string(appendString(nil, key))
	encoded, err := d.encode(value, indent)
	if err != nil {
		return nil, err
	}
	member := "\n" + indent + name + ": " + encoded
	if last != nil && last.comma != 0 {
		member += ","
	}
	closing := object.end - 1
	at := len(bytes.TrimRight(d.Text[:closing], " \t\r\n"))
	if last == nil && !bytes.Contains(d.Text[at:closing], []byte("\n")) {
		member += "\n" + outer
	}
	text := d.splice(at, at, member)
	if last != nil && last.comma == 0 {
		text = slices.Insert(text, last.end, ',')
	}
	return text, nil
}

// Remove gives the text without a member or an element. Comments outside it stay.
func (d *Document) Remove(n *Node) []byte {
	from, end := n.from, max(n.end, n.comma)
	rest := bytes.TrimLeft(d.Text[end:], " \t\r")
	siblings := n.Parent.Children
	gap := len(bytes.TrimRight(d.Text[:from], " \t\r\n"))
	switch i := slices.Index(siblings, n); {
	case d.beginsLine(from) && bytes.HasPrefix(rest, []byte("\n")):
		from, end = from-len(d.indentAt(from)), len(d.Text)-len(rest)+1
	case i > 0 && siblings[i-1].comma == gap:
		from = gap
	}
	text := d.splice(from, end, "")
	if n.comma == 0 && len(siblings) > 1 {
		// The one before is now last, and not every reader takes a trailing comma.
		comma := siblings[len(siblings)-2].comma
		return slices.Delete(text, comma-1, comma)
	}
	inside, closing := n.Parent.start+1, n.Parent.end-1-(end-from)
	if len(bytes.TrimSpace(text[inside:closing])) == 0 {
		return slices.Delete(text, inside, closing)
	}
	return text
}

// Wrap gives the text with the whole value moved down to a path of keys.
func (d *Document) Wrap(path ...string) []byte {
	value := string(d.Text[d.Root.start:d.Root.end])
	unit := d.indentUnit()
	for _, key := range slices.Backward(path) {
		name := string(appendString(nil, key))
		value = "{\n" + unit + name + ": " + strings.ReplaceAll(value, "\n", "\n"+unit) + "\n}"
	}
	return d.splice(d.Root.start, d.Root.end, value)
}

func (d *Document) splice(from, to int, with string) []byte {
	return slices.Concat(d.Text[:from], []byte(with), d.Text[to:])
}

func (d *Document) encode(value any, indent string) (string, error) {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(indent, d.indentUnit())
	err := encoder.Encode(value)
	return strings.TrimSuffix(out.String(), "\n"), err
}

// indentUnit is one level of indentation, as the document has it.
func (d *Document) indentUnit() string {
	if members := d.Root.Children; len(members) > 0 && d.beginsLine(members[0].from) {
		if unit := d.indentAt(members[0].from); unit != "" {
			return unit
		}
	}
	return "  "
}

func (d *Document) lineBefore(offset int) string {
	return string(d.Text[bytes.LastIndexByte(d.Text[:offset], '\n')+1 : offset])
}

func (d *Document) indentAt(offset int) string {
	line := d.lineBefore(offset)
	return strings.TrimSuffix(line, strings.TrimLeft(line, " \t"))
}

func (d *Document) beginsLine(offset int) bool { return d.indentAt(offset) == d.lineBefore(offset) }
