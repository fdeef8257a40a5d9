package pysig

import (
	"encoding/json"
	"slices"
	"strings"
)

// annotation gives the type that an annotation means, and the description
// that Annotated carries.
func (m *module) annotation(e expr) (Type, string) {
	if len(e) == 0 || !m.enter() {
		return Type{}, ""
	}
	defer m.leave()
	if members := e.split("|"); len(members) > 1 {
		return m.union(members), ""
	}
	if len(e) == 1 && e[0].kind == stringToken {
		if quoted := statements(e[0].text); len(quoted) == 1 {
			return m.annotation(quoted[0].tokens)
		}
	}
	name, rest := e.head()
	inside, _, _ := rest.bracketed("[")
	arguments := inside.split(",")
	switch {
	case name == "Annotated" && len(arguments) > 1:
		annotated, _ := m.annotation(arguments[0])
		_, help, _ := m.marker(arguments[1])
		return annotated, m.text(arguments[1]) + help
	case name == "Optional":
		return m.union(append(arguments, expr{{kind: nameToken, text: "None"}})), ""
	case name == "Union":
		return m.union(arguments), ""
	case name == "Literal":
		return m.oneOf(arguments), ""
	case m.enums[name] != nil:
		return m.oneOf(m.enums[name]), ""
	case m.constants[name] != nil:
		return m.annotation(m.constants[name])
	}
	named := namedType(name)
	if uniform := len(arguments) == 1 || len(arguments) == 2 && arguments[1][0].is("."); uniform && named.Name == "array" {
		items, _ := m.annotation(arguments[0])
		named.Items = &items
	}
	return named, ""
}

func namedType(name string) Type {
	switch strings.ToLower(name) {
	case "str", "path", "purepath":
		return Type{Name: "string"}
	case "date":
		return Type{Name: "string", Format: "date"}
	case "datetime":
		return Type{Name: "string", Format: "date-time"}
	case "int":
		return Type{Name: "integer"}
	case "float", "decimal":
		return Type{Name: "number"}
	case "bool":
		return Type{Name: "boolean"}
	case "none":
		return Type{Name: "null"}
	case "list", "tuple", "set", "frozenset", "sequence", "iterable", "collection":
		return Type{Name: "array"}
	case "dict", "mapping", "mutablemapping":
		return Type{Name: "object"}
	}
	return Type{}
}

func (m *module) union(members []expr) Type {
	var union Type
	for _, member := range members {
		t, _ := m.annotation(member)
		if t.Name == "" && t.Enum == nil && t.AnyOf == nil {
			return Type{}
		}
		union.AnyOf = append(union.AnyOf, t)
	}
	return union
}

// Nullable reports whether None is among a union's members.
func (t Type) Nullable() bool {
	return slices.ContainsFunc(t.AnyOf, func(member Type) bool { return member.Name == "null" })
}

// withoutNull is the plainer type of a parameter for which leaving it out says None.
func (t Type) withoutNull() Type {
	t.AnyOf = slices.DeleteFunc(t.AnyOf, func(member Type) bool { return member.Name == "null" })
	if len(t.AnyOf) == 1 {
		return t.AnyOf[0]
	}
	return t
}

func (m *module) oneOf(choices []expr) Type {
	var values []json.RawMessage
	for _, choice := range choices {
		value := m.literal(choice)
		if value == nil {
			return Type{}
		}
		values = append(values, value)
	}
	return enumOf(values)
}

func enumOf(values []json.RawMessage) Type {
	t := Type{Enum: values}
	if len(values) > 0 && !slices.ContainsFunc(values, func(v json.RawMessage) bool { return TypeOf(v) != TypeOf(values[0]) }) {
		t.Name = TypeOf(values[0])
	}
	return t
}

// TypeOf names the type of a JSON value, or gives "" for null and for no value.
func TypeOf(value json.RawMessage) string {
	if len(value) == 0 {
		return ""
	}
	switch value[0] {
	case 'n':
		return ""
	case '"':
		return "string"
	case 't', 'f':
		return "boolean"
	case '[':
		return "array"
	case '{':
		return "object"
	}
	if strings.ContainsAny(string(value), ".eE") {
		return "number"
	}
	return "integer"
}
