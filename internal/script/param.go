package script

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"toolcrib/internal/catalog"
	"toolcrib/internal/pysig"
)

func (h *header) addParam(text string) error {
	p, err := readParam(text)
	if err == nil && slices.ContainsFunc(h.params, func(other pysig.Option) bool { return variableOf(other.Name) == variableOf(p.Name) }) {
		err = catalog.Errorf(catalog.Invalid, "the parameter %q is declared twice", p.Name)
	}
	if err != nil {
		return err.WithHint(`Write it as "@param NAME TYPE description". TYPE is string, integer, number, boolean, array or object; ` +
			`add "?" if it is optional, or "=VALUE" for a default.`)
	}
	h.params = append(h.params, pysig.Option{Param: p})
	return nil
}

// readParam reads "name type[?|=default] description".
func readParam(text string) (pysig.Param, *catalog.Error) {
	var p pysig.Param
	p.Name, text = cutWord(fromJSDoc(text))
	p.Name = strings.TrimSuffix(p.Name, ":")
	if p.Name == "" || strings.ContainsFunc(p.Name, func(r rune) bool { return r != '-' && notInVariable(r) && !unicode.IsLetter(r) }) {
		return p, catalog.Errorf(catalog.Invalid, "@param needs a name of letters, digits and underscores, but has %q", p.Name)
	}
	end := strings.IndexAny(text+" ", " \t?=")
	var known bool
	if p.Type, known = readType(text[:end]); !known {
		return p, catalog.Errorf(catalog.Invalid, "the parameter %q has the unknown type %q", p.Name, text[:end])
	}
	text, optional := strings.CutPrefix(text[end:], "?")
	if spaced, ok := strings.CutPrefix(text, " = "); ok {
		text = "=" + spaced
	}
	text, hasDefault := strings.CutPrefix(text, "=")
	if hasDefault {
		word, _ := cutWord(text)
		if p.Default, text = readDefault(text, p.Type.Name); !fits(p.Default, p.Type) {
			return p, catalog.Errorf(catalog.Invalid, "the default of %q, %s, does not fit its type", p.Name, word)
		}
	}
	p.Required = !optional && !hasDefault
	p.Description = strings.TrimPrefix(strings.TrimSpace(text), "- ")
	return p, nil
}

// fromJSDoc rewrites "{type} name" and "{type} [name=default]" in our own form.
func fromJSDoc(text string) string {
	typeName, rest, closed := strings.Cut(text, "}")
	if !strings.HasPrefix(text, "{") || !closed {
		return text
	}
	name, rest := cutWord(strings.TrimSpace(rest))
	marks := ""
	if strings.HasPrefix(name, "[") {
		whole := name + " " + rest
		name, rest, _ = strings.Cut(whole[1:], "] ")
		var initial string
		if name, initial, _ = strings.Cut(name, "="); initial != "" {
			initial = "=" + initial
		}
		marks = "?" + initial
	}
	return name + " " + typeName[1:] + marks + " " + rest
}

func readType(text string) (t pysig.Type, known bool) {
	if item, list := strings.CutSuffix(text, "[]"); list && !strings.HasSuffix(item, "[][]") {
		items, known := readType(item)
		return pysig.Type{Name: "array", Items: &items}, known
	}
	if choices := strings.Split(text, "|"); len(choices) > 1 {
		return readChoices(choices)
	}
	name := strings.ToLower(text)
	if long, ok := map[string]string{"str": "string", "int": "integer", "float": "number", "bool": "boolean", "list": "array", "dict": "object"}[name]; ok {
		name = long
	}
	return pysig.Type{Name: name}, slices.Contains([]string{"string", "integer", "number", "boolean", "array", "object"}, name)
}

// readChoices reads "string|number" as a choice of types, and "asc|desc" as one of words.
func readChoices(choices []string) (t pysig.Type, known bool) {
	words := pysig.Type{Name: "string"}
	for _, choice := range choices {
		if member, isType := readType(choice); isType {
			t.AnyOf = append(t.AnyOf, member)
		}
		words.Enum = append(words.Enum, catalog.JSON(strings.Trim(choice, `'"`)))
	}
	if len(t.AnyOf) == len(choices) {
		return t, true
	}
	return words, !slices.Contains(choices, "")
}

func readDefault(text, typeName string) (value json.RawMessage, rest string) {
	for _, quotes := range [][2]string{{"'", "'"}, {"“", "”"}, {"‘", "’"}} {
		if opened, ok := strings.CutPrefix(text, quotes[0]); ok {
			if quoted, rest, closed := strings.Cut(opened, quotes[1]); closed {
				return catalog.JSON(quoted), rest
			}
			return nil, ""
		}
	}
	word, rest := cutWord(text)
	switch {
	case strings.HasPrefix(text, `"`) || typeName == "array" || typeName == "object":
		decoder := json.NewDecoder(strings.NewReader(text))
		if decoder.Decode(&value) != nil {
			return nil, ""
		}
		return value, text[decoder.InputOffset():]
	case typeName != "string" && json.Valid([]byte(strings.ToLower(word))):
		return json.RawMessage(strings.ToLower(word)), rest
	}
	return catalog.JSON(word), rest
}

func fits(value json.RawMessage, t pysig.Type) bool {
	actual := pysig.TypeOf(value)
	switch {
	case t.Enum != nil:
		return slices.ContainsFunc(t.Enum, func(choice json.RawMessage) bool { return slices.Equal(choice, value) })
	case t.AnyOf != nil:
		return slices.ContainsFunc(t.AnyOf, func(member pysig.Type) bool { return fits(value, member) })
	}
	return actual == t.Name || actual == "integer" && t.Name == "number"
}
