// Package shape describes the structure of a result as a JSON Schema, without
// any of its values.
package shape

import (
	"encoding/json"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
	"toolcrib/internal/chain/transform"
	"toolcrib/internal/wire"
)

// The ways in which text holds data, other than as JSON.
const (
	Python = "python"
	CSV    = "csv"
)

const (
	maxDepth   = 5
	maxFields  = 60
	maxSampled = 20 // of an array's elements
	maxNodes   = 400
)

// Of describes a result's data. telling is false for an error, for prose and
// for an empty container.
func Of(result catalog.Result) (schema json.RawMessage, format string, telling bool) {
	if result.IsError() {
		return nil, "", false
	}
	data := result.Value()
	if data[0] == '"' {
		text := wire.Text(data)
		read, isData := transform.Read(text)
		if !isData {
			return json.RawMessage(`{"type":"array","items":{"type":"array","items":{"type":"string"}}}`), CSV, isCSV(text)
		}
		data, format = read, Python
	}
	d := describer{left: maxNodes}
	schema = d.describe([]gjson.Result{gjson.ParseBytes(data)}, 0)
	return schema, format, data[0] != '"' && data[0] != 'n' && (d.left < maxNodes-1 || data[0] != '{' && data[0] != '[')
}

// isCSV looks for a header of short names over rows of the same width.
func isCSV(text string) bool {
	header, _, _ := strings.Cut(text, "\n")
	if !strings.Contains(header, ",") || strings.Contains(header, ", ") {
		return false
	}
	reader, _ := transform.Parse("csv->2d")
	table, err := reader.ApplyText(text)
	widths := gjson.GetBytes(table, "#.#").Array()
	for _, width := range widths {
		if width.Num != widths[0].Num {
			return false
		}
	}
	return err == nil && len(widths) > 1
}

type describer struct{ left int }

// describe gives one schema for several values that stand in the same place.
func (d *describer) describe(samples []gjson.Result, depth int) json.RawMessage {
	d.left--
	kind := ""
	for _, sample := range samples {
		switch other := typeOf(sample); {
		case other == "" || other == kind:
		case kind == "":
			kind = other
		default:
			return json.RawMessage("{}")
		}
	}
	if kind == "" {
		return json.RawMessage("{}")
	}
	schema := wire.Object{}.With("type", wire.Quote(kind))
	if depth >= maxDepth || d.left <= 0 {
		return schema.JSON()
	}
	if kind == "object" {
		if properties := d.properties(samples, depth); properties != nil {
			schema = schema.With("properties", properties.JSON())
		}
	} else if items := elements(samples); kind == "array" && len(items) > 0 {
		schema = schema.With("items", d.describe(items, depth+1))
	}
	return schema.JSON()
}

func elements(arrays []gjson.Result) (items []gjson.Result) {
	for _, array := range arrays {
		for _, item := range array.ForEach {
			if !array.IsArray() || len(items) >= maxSampled {
				break
			}
			items = append(items, item)
		}
	}
	return items
}

// properties gives nil for objects whose keys look like data.
func (d *describer) properties(objects []gjson.Result, depth int) (properties wire.Object) {
	var names []string
	members := map[string][]gjson.Result{}
	for _, object := range objects {
		if !object.IsObject() {
			continue
		}
		for key, member := range object.ForEach {
			if members[key.Str] == nil {
				names = append(names, key.Str)
			}
			if members[key.Str] = append(members[key.Str], member); len(names) > maxFields {
				return nil
			}
		}
	}
	for _, name := range names {
		if isFieldName(name) && d.left > 0 {
			properties = properties.With(name, d.describe(members[name], depth+1))
		}
	}
	return properties
}

// isFieldName tells names from the addresses, paths, dates and ids that also serve as keys.
func isFieldName(name string) bool {
	digits := 0
	for i, r := range name {
		if unicode.IsDigit(r) && i > 0 {
			digits++
		} else if !unicode.IsLetter(r) && r != '_' && r != '-' {
			return false
		}
	}
	return name != "" && len(name) <= 40 && digits <= 2
}

func typeOf(value gjson.Result) string {
	switch {
	case value.IsObject():
		return "object"
	case value.IsArray():
		return "array"
	case value.IsBool():
		return "boolean"
	case value.Type == gjson.Number:
		return "number"
	case value.Type == gjson.String:
		return "string"
	}
	return ""
}
