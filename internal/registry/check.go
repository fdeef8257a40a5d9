package registry

import (
	"cmp"
	"encoding/json"
	"strings"
	"unicode"
	"unicode/utf8"

	"toolcrib/internal/catalog"
	"toolcrib/internal/wire"
)

const (
	maxName         = 500
	maxRegistration = 1 << 20
)

// Clean checks a registration, and gives it in the form in which it is stored.
func Clean(r catalog.Registration) (catalog.Registration, error) {
	r.Server, r.Name, r.Description = strings.TrimSpace(r.Server), strings.TrimSpace(r.Name), storable(r.Description)
	if err := checkName("an entry's name", r.Name); err != nil {
		return r, err
	}
	if err := checkName("a server's name", r.Server); r.Server != "" && err != nil {
		return r, err
	}
	size := len(r.Description) + len(strings.Join(r.Keywords, " "))
	for field, value := range map[string]*json.RawMessage{"inputSchema": &r.InputSchema, "outputSchema": &r.OutputSchema, "meta": &r.Meta} {
		if len(*value) == 0 || string(*value) == "null" {
			*value = nil
		} else if _, err := wire.ParseObject(*value); err != nil {
			return r, catalog.Errorf(catalog.Invalid, "the %s of %s is not a JSON object", field, r.Name).WithHint("Give an object, or leave it out.")
		}
		size += len(*value)
	}
	if size > maxRegistration {
		return r, catalog.Errorf(catalog.Invalid, "%s has %d bytes of text, and the limit is %d", r.Name, size, maxRegistration).
			WithHint("Describe it in a few sentences, and put a long text in a skill.")
	}
	return r, nil
}

// CleanAll is Clean for everything in a registry.
func CleanAll(s *catalog.Snapshot, r catalog.Registry) (clean catalog.Registry, err error) {
	edge := func(edge catalog.Edge) (catalog.Edge, error) { return cleanEdge(s, edge) }
	var errs [4]error
	clean.Registrations, errs[0] = cleanEach(r.Registrations, Clean)
	clean.Hidden, errs[1] = cleanEach(r.Hidden, func(name string) (string, error) { return name, checkName("an entry's name", name) })
	clean.Edges, errs[2] = cleanEach(r.Edges, edge)
	clean.Struck, errs[3] = cleanEach(r.Struck, edge)
	return clean, cmp.Or(errs[:]...)
}

func cleanEach[T any](items []T, clean func(T) (T, error)) (cleaned []T, err error) {
	cleaned = make([]T, len(items))
	for i, item := range items {
		if cleaned[i], err = clean(item); err != nil {
			return nil, err
		}
	}
	return cleaned, nil
}

func cleanEdge(s *catalog.Snapshot, edge catalog.Edge) (catalog.Edge, error) {
	edge.From, edge.To, edge.Relation = strings.TrimSpace(edge.From), strings.TrimSpace(edge.To), Relation(edge.Relation)
	if err := CheckEdge(edge); err != nil {
		return edge, err
	}
	key := KeyOf(s, edge)
	return catalog.Edge{
		From: key.From, To: key.To, Relation: key.Relation, Origin: catalog.Declared, Field: storable(edge.Field), Param: storable(edge.Param),
	}, nil
}

// CheckEdge refuses an edge whose ends or label could not be stored.
func CheckEdge(edge catalog.Edge) error {
	return cmp.Or(checkName("the start of an edge", edge.From), checkName("the end of an edge", edge.To), checkName("a relation", edge.Relation))
}

func checkName(what, name string) error {
	if name == "" || len(name) > maxName || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return catalog.Errorf(catalog.Invalid, "%q cannot be %s", catalog.Clip(name, 80), what).
			WithHint("Give one line of 1 to %d bytes.", maxName)
	}
	return nil
}

// storable replaces what PostgreSQL cannot keep as text.
func storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(strings.TrimSpace(text), "\ufffd"), "\x00", "\ufffd")
}
