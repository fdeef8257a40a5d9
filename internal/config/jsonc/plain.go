package jsonc

import (
	"bytes"
	"encoding/json"
)

// JSON gives the node as compact standard JSON, with its digits and key order.
func (n *Node) JSON() json.RawMessage { return n.appendJSON(nil) }

func (n *Node) appendJSON(out []byte) []byte {
	brackets := "[]"
	switch n.Kind {
	case String:
		return appendString(out, n.Text)
	case Null, Bool, Number:
		return append(out, n.Text...)
	case Object:
		brackets = "{}"
	case Array:
	}
	out = append(out, brackets[0])
	for i, child := range n.Children {
		if i > 0 {
			out = append(out, ',')
		}
		if n.Kind == Object {
			out = append(appendString(out, child.Key), ':')
		}
		out = child.appendJSON(out)
	}
	return append(out, brackets[1])
}

func appendString(out []byte, text string) []byte {
	buffer := bytes.NewBuffer(out)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
}

// MapStrings replaces every string value at or below the node. The document's text stays as it is.
func (n *Node) MapStrings(change func(string) string) {
	if n.Kind == String {
		n.Text = change(n.Text)
	}
	for _, child := range n.Children {
		child.MapStrings(change)
	}
}

// Items gives the elements of a list or the members of an object; none for nil.
func (n *Node) Items() []*Node {
	if n == nil {
		return nil
	}
	return n.Children
}

// String gives a scalar's text; "" for nil.
func (n *Node) String() string {
	if n == nil {
		return ""
	}
	return n.Text
}
