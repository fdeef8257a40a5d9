// Package schema reads JSON Schemas as tools really write them: it lists their
// parameters in order, sums them up in a line, and checks arguments.
package schema

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// maxHops bounds how far references and combinations are followed, as they may loop.
const maxHops = 4

// Param is one property of an object schema.
type Param struct {
	Name        string
	Description string
	// Types are JSON Schema type names, without "null". None means any value.
	Types    []string
	Required bool
	// Default and Enum are as written.
	Default json.RawMessage
	Enum    []json.RawMessage

	root, node gjson.Result
}

// Params lists a schema's properties in the order of writing. It follows local
// references, and looks into allOf, anyOf and oneOf.
func Params(schema json.RawMessage) []Param { return Root(schema).Fields() }

// Root describes a whole schema as one nameless Param.
func Root(schema json.RawMessage) Param {
	root := gjson.ParseBytes(schema)
	return describe(root, root)
}

// Is reports whether the schema names this type.
func (p Param) Is(name string) bool { return slices.Contains(p.Types, name) }

// Fields lists an object's properties.
func (p Param) Fields() []Param {
	var fields []Param
	var required []string
	seen := map[string]bool{}
	walk(p.root, p.node, func(node gjson.Result, binding bool) {
		node.Get("properties").ForEach(func(name, property gjson.Result) bool {
			if name.Type == gjson.String && !seen[name.Str] {
				seen[name.Str] = true
				field := describe(p.root, property)
				field.Name = name.Str
				fields = append(fields, field)
			}
			return true
		})
		if binding {
			for _, name := range node.Get("required").Array() {
				required = append(required, name.Str)
			}
		}
	})
	for i := range fields {
		fields[i].Required = slices.Contains(required, fields[i].Name)
	}
	return fields
}

// Item describes an array's elements.
func (p Param) Item() Param {
	var items gjson.Result
	walk(p.root, p.node, func(node gjson.Result, _ bool) {
		if !items.IsObject() {
			items = node.Get("items")
		}
	})
	return describe(p.root, items)
}

func describe(root, node gjson.Result) Param {
	p := Param{root: root, node: node}
	walk(root, node, func(part gjson.Result, _ bool) {
		part.ForEach(func(key, value gjson.Result) bool {
			p.take(key.Str, value)
			return true
		})
	})
	return p
}

func (p *Param) take(keyword string, value gjson.Result) {
	switch keyword {
	case "description":
		if p.Description == "" {
			p.Description = value.Str
		}
	case "default":
		if p.Default == nil && value.Type != gjson.Null {
			p.Default = json.RawMessage(value.Raw)
		}
	case "enum", "const":
		for _, choice := range value.Array() {
			p.Enum = append(p.Enum, json.RawMessage(choice.Raw))
		}
	case "type":
		for _, name := range value.Array() {
			if name := standardType(name.Str); name != "" && !p.Is(name) {
				p.Types = append(p.Types, name)
			}
		}
	}
}

// standardType also knows the Python names that some servers use.
func standardType(name string) string {
	switch name = strings.ToLower(name); name {
	case "string", "str":
		return "string"
	case "integer", "int":
		return "integer"
	case "number", "float":
		return "number"
	case "boolean", "bool":
		return "boolean"
	case "array", "list":
		return "array"
	case "object", "dict":
		return "object"
	}
	return ""
}

// walk visits a schema and those it is made of. binding is false inside a
// choice, where what a branch requires need not hold.
func walk(root, node gjson.Result, visit func(node gjson.Result, binding bool)) {
	budget := 256 // a few wide choices that refer to each other would take for ever
	var step func(node gjson.Result, binding bool, hops int)
	step = func(node gjson.Result, binding bool, hops int) {
		if budget--; !node.IsObject() || hops > maxHops || budget < 0 {
			return
		}
		visit(node, binding)
		node.ForEach(func(key, value gjson.Result) bool {
			switch key.Str {
			case "$ref":
				step(follow(root, value.Str), binding, hops+1)
			case "allOf", "anyOf", "oneOf":
				for _, part := range value.Array() {
					step(part, binding && key.Str == "allOf", hops+1)
				}
			}
			return true
		})
	}
	step(node, true, 0)
}

func follow(root gjson.Result, reference string) gjson.Result {
	pointer, local := strings.CutPrefix(reference, "#")
	if !local {
		return gjson.Result{}
	}
	for _, token := range strings.Split(pointer, "/")[1:] {
		root = root.Get(gjson.Escape(strings.ReplaceAll(strings.ReplaceAll(token, "~1", "/"), "~0", "~")))
	}
	return root
}
