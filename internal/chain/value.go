package chain

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
	"toolcrib/internal/chain/transform"
	"toolcrib/internal/schema"
	"toolcrib/internal/wire"
)

// value is what a step gave.
type value struct {
	json json.RawMessage
	// untouched is the call's result, unless something reshaped it.
	untouched catalog.Result
	// sole is the only match of a JSONPath whose value is a list all the same.
	sole json.RawMessage
	// sought says that the path was meant to find one value.
	sought bool
}

func null() value { return value{json: json.RawMessage("null")} }

// text gives a string's content, and the JSON of anything else.
func (v value) text() string {
	if v.json[0] == '"' {
		return wire.Text(v.json)
	}
	return string(v.json)
}

// take makes the step's value from a call's result.
func (s *step) take(ctx context.Context, result catalog.Result) (v value, err error) {
	switch {
	case s.legacy != nil:
		return s.legacy.take(ctx, s, result)
	case s.transform == nil:
		return value{json: result.Value(), untouched: result}, nil
	}
	if structured := result.Structured(); structured != nil && !readsText(s.transform, structured, result) {
		v.json, err = reshape(s.transform, unwrapped(structured, result))
	} else {
		v.json, err = s.transform.ApplyText(result.Text())
	}
	return v, err
}

// readsText reports whether a transform is meant for the text of a result that
// has structured content too. Many servers put the text there again, as
// {"content": TEXT} or {"result": TEXT}.
func readsText(t *transform.Transform, structured json.RawMessage, result catalog.Result) bool {
	members := wire.AsObject(structured)
	if len(members) != 1 || members[0].Value[0] != '"' || wire.Text(members[0].Value) != result.Text() {
		return false
	}
	return t.Decodes || members[0].Key == "result" && strings.IndexAny(result.Text(), "[{") == 0
}

// reshape transforms a value, reading the data in it if it is a string.
func reshape(t *transform.Transform, data json.RawMessage) (json.RawMessage, error) {
	if data[0] == '"' && strings.HasSuffix(t.Name, "->2d") {
		return t.ApplyText(wire.Text(data))
	}
	return t.Apply(data)
}

// unwrapped takes off the {"result": …} that Python's SDK puts around a
// function's return value, in the structured content only.
func unwrapped(structured json.RawMessage, result catalog.Result) json.RawMessage {
	if members := wire.AsObject(structured); len(members) == 1 && members[0].Key == "result" {
		if text := gjson.Parse(result.Text()); text.Raw == "" && string(members[0].Value) != "[]" || text.IsObject() && text.Get("result").Exists() {
			return structured
		}
		return members[0].Value
	}
	return structured
}

// typeOf gives the JSON Schema type of a value.
func typeOf(data json.RawMessage) string {
	switch data[0] {
	case '{':
		return "object"
	case '[':
		return "array"
	case '"':
		return "string"
	case 't', 'f':
		return "boolean"
	case 'n':
		return "null"
	}
	if strings.ContainsAny(string(data), ".eE") {
		return "number"
	}
	return "integer"
}

// accepts reports whether a schema names a type, or a wider one.
func accepts(wanted schema.Param, kind string) bool {
	return wanted.Is(kind) || kind == "integer" && wanted.Is("number")
}
