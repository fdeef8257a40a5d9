// Package transform reshapes a value between two steps of a chain. It works on
// JSON bytes, so digits and key order stay as they were.
package transform

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
)

// MaxOutputBytes bounds what a transform may make. Only a wide first row over
// many narrow ones can grow far beyond its input.
const MaxOutputBytes = 128 << 20

// ErrUnreadable says that a transform needs data and was given prose.
var ErrUnreadable = errors.New("neither JSON nor a Python literal")

// Transform is one named reshaping, with its option.
type Transform struct {
	// Name is spelled with "->", and includes the option.
	Name string
	// Gives is the JSON type of every output, or "" if that depends on the input.
	Gives string
	// Decodes says that the transform is for data that a text holds.
	Decodes bool

	apply     func(gjson.Result) (string, error)
	takesText bool
}

var plain = sync.OnceValue(func() map[string]Transform {
	return map[string]Transform{
		"sqlite->2d":    {apply: table, Decodes: true},
		"json->object":  {apply: decodeString, Decodes: true},
		"object->array": {apply: infallible(values)},
		"values":        {apply: infallible(values)},
		"keys":          {apply: infallible(keys)},
		"flatten":       {apply: ofList(flatten)},
		"first":         {apply: ofList(func(items []string) string { return at(items, 0) })},
		"last":          {apply: ofList(func(items []string) string { return at(items, len(items)-1) })},
		"count":         {apply: infallible(count), Gives: "integer"},
		"pick":          {apply: ofList(firstColumn)},
		"2d->csv":       {apply: csvWriter(false)},
		"2d->csv:safe":  {apply: csvWriter(true)},
		"csv->2d":       {apply: csvReader(','), Decodes: true, takesText: true, Gives: "array"},
		"csv->2d:;":     {apply: csvReader(';'), Decodes: true, takesText: true, Gives: "array"},
		"csv->2d:tab":   {apply: csvReader('\t'), Decodes: true, takesText: true, Gives: "array"},
		"stringify":     {apply: infallible(stringify), takesText: true, Gives: "string"},
		"wrap-array":    {apply: infallible(wrap), takesText: true, Gives: "array"},
		"unwrap":        {apply: ofList(unwrap)},
	}
})

// Parse finds a transform by name, written with "→" or "->". It gives nil for
// "" and "none".
func Parse(name string) (*Transform, error) {
	name = strings.ReplaceAll(strings.TrimSpace(name), "→", "->")
	if name == "" || name == "none" {
		return nil, nil //nolint:nilnil // no transform is a valid choice
	}
	found, known := plain()[name]
	if list, ok := strings.CutPrefix(name, "pick:"); ok && strings.Trim(list, ", ") != "" {
		found, known = Transform{apply: picker(list)}, true
	}
	if !known {
		return nil, catalog.Errorf(catalog.Invalid, "no transform is named %q", catalog.Clip(name, 80)).
			WithHint("Transforms: %s, pick:a,b, none.", strings.Join(slices.Sorted(maps.Keys(plain())), ", "))
	}
	found.Name = name
	return &found, nil
}

// Apply reshapes a JSON value.
func (t *Transform) Apply(value json.RawMessage) (json.RawMessage, error) {
	out, err := t.apply(gjson.ParseBytes(value))
	if err != nil {
		return nil, catalog.Errorf(catalog.Invalid, "transform %s: %w", t.Name, err)
	}
	return json.RawMessage(out), nil
}

// ApplyText reshapes what a tool printed. Text that holds no data is an error,
// ErrUnreadable, unless the transform is one that takes text.
func (t *Transform) ApplyText(text string) (json.RawMessage, error) {
	value, isData := Read(text)
	if !isData && !t.takesText {
		return nil, catalog.Errorf(catalog.Invalid, "transform %s: the result is %w: %s", t.Name, ErrUnreadable, catalog.Clip(text, 300))
	}
	if !isData {
		value = catalog.JSON(text)
	}
	return t.Apply(value)
}

// Read gives the data in a text: JSON, or a list or dict as Python prints it.
func Read(text string) (value json.RawMessage, isData bool) {
	text = strings.TrimSpace(strings.TrimPrefix(text, byteOrderMark))
	if value = json.RawMessage(text); json.Valid(value) {
		return value, true
	}
	return fromPython(text)
}
