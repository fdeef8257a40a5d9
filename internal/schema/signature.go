package schema

import (
	"encoding/json"
	"strings"
)

// Signature is one line that is enough to make a call, such as
// `read_file(path: string, head?: number)`.
func Signature(name string, schema json.RawMessage) string {
	return name + "(" + fieldList(Params(schema), 0) + ")"
}

// TypeText is a parameter's type as Signature writes it.
func (p Param) TypeText() string { return p.typeText(0) }

func fieldList(fields []Param, depth int) string {
	parts := make([]string, len(fields))
	for i, field := range fields {
		mark := "?"
		if field.Required {
			mark = ""
		}
		parts[i] = strings.Join(strings.Fields(field.Name), " ") + mark + ": " + field.typeText(depth)
	}
	return strings.Join(parts, ", ")
}

func (p Param) typeText(depth int) string {
	const mostChoices, deepest = 8, 2
	var choices []string
	for _, choice := range p.Enum[:min(len(p.Enum), mostChoices)] {
		choices = append(choices, strings.Join(strings.Fields(string(choice)), " "))
	}
	if len(p.Enum) > mostChoices {
		choices = append(choices, "…")
	}
	if len(choices) > 0 {
		return strings.Join(choices, "|")
	}
	for _, name := range p.Types {
		switch {
		case name == "array" && depth <= deepest:
			name = arrayText(p.Item().typeText(depth + 1))
		case name == "object" && depth < deepest:
			if fields := p.Fields(); len(fields) > 0 {
				name = "{" + fieldList(fields, depth+1) + "}"
			}
		}
		choices = append(choices, name)
	}
	if len(choices) == 0 {
		return "any"
	}
	return strings.Join(choices, "|")
}

func arrayText(item string) string {
	switch {
	case item == "any":
		return "array"
	case strings.Contains(item, "|") && !strings.HasPrefix(item, "{"):
		return "(" + item + ")[]"
	}
	return item + "[]"
}
