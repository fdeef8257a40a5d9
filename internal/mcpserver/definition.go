package mcpserver

import (
	"encoding/json"
	"slices"
	"strings"

	"toolcrib/internal/catalog"
	"toolcrib/internal/wire"
)

// listResult encodes the answer to a list request.
func listResult(key string, items []wire.Object) json.RawMessage {
	return wire.Object{{Key: key, Value: jsonArray(items)}}.JSON()
}

func jsonArray(items []wire.Object) json.RawMessage {
	array := []byte{'['}
	for i, item := range items {
		if i > 0 {
			array = append(array, ',')
		}
		array = item.Append(array)
	}
	return append(array, ']')
}

// toolDefinition gives an entry as tools/list shows it: an upstream's own JSON, renamed.
func toolDefinition(entry *catalog.Entry) wire.Object {
	if sent := wire.AsObject(entry.Definition); entry.Kind == catalog.KindTool && sent != nil {
		return sent.With("name", wire.Quote(entry.Name))
	}
	tool := wire.Object{{Key: "name", Value: wire.Quote(entry.Name)}}
	if entry.Title != "" {
		tool = tool.With("title", wire.Quote(entry.Title))
	}
	tool = tool.With("description", wire.Quote(entry.Description)).With("inputSchema", entry.InputSchema).With("outputSchema", entry.OutputSchema)
	if entry.ReadOnly {
		return tool.With("annotations", json.RawMessage(`{"readOnlyHint":true}`))
	} else if entry.Destructive {
		return tool.With("annotations", json.RawMessage(`{"destructiveHint":true}`))
	}
	return tool
}

// mendTool changes the least that keeps strict clients from throwing away the
// whole list over this one tool. A well-formed tool keeps its bytes.
func mendTool(tool wire.Object, modern bool) wire.Object {
	tool = withTypes(tool, map[string]string{"title": `"`, "description": `"`, "annotations": "{", "_meta": "{", "execution": "{", "icons": "["})
	if hints := tool.Object("annotations"); hints != nil {
		kept := withTypes(hints, map[string]string{"title": `"`, "readOnlyHint": "tf", "destructiveHint": "tf", "idempotentHint": "tf", "openWorldHint": "tf"})
		if len(kept) < len(hints) {
			tool = tool.With("annotations", kept.JSON())
		}
	}
	tool = tool.With("inputSchema", objectSchema(tool.Get("inputSchema")))
	// Clients compile every output schema as they read the list.
	switch output := tool.Get("outputSchema"); {
	case output == nil:
	case output[0] != '{' || !compiles(output, wire.AsObject(output)):
		tool = tool.Without("outputSchema")
	case wire.AsObject(output).Text("type") == "object":
		tool = tool.With("outputSchema", objectSchema(output))
	case !modern:
		tool = tool.Without("outputSchema")
	}
	return tool
}

// withTypes drops the members whose value begins with none of the bytes given for their key.
func withTypes(object wire.Object, starts map[string]string) wire.Object {
	return slices.DeleteFunc(slices.Clone(object), func(f wire.Field) bool {
		allowed, known := starts[f.Key]
		return known && strings.IndexByte(allowed, f.Value[0]) < 0
	})
}

// objectSchema makes a schema's root say "type": "object", with properties that are objects.
func objectSchema(sent json.RawMessage) json.RawMessage {
	original := wire.AsObject(sent)
	schema := withTypes(original, map[string]string{"properties": "{", "$schema": `"`})
	var required []string
	if value := schema.Get("required"); value != nil && (value[0] != '[' || json.Unmarshal(value, &required) != nil) {
		schema = schema.Without("required")
	}
	mended := len(schema) < len(original)
	if schema.Text("type") != "object" {
		schema, mended = schema.With("type", wire.Quote("object")), true
	}
	properties := schema.Object("properties")
	for i, property := range properties {
		if property.Value[0] != '{' {
			properties[i].Value = json.RawMessage("{}")
			schema, mended = schema.With("properties", properties.JSON()), true
		}
	}
	if mended {
		return schema.JSON()
	}
	return sent
}

// compiles looks for what stops clients' validators: an unknown type, or a
// reference that leads nowhere. It takes a schema or a list of them.
func compiles(schema json.RawMessage, root wire.Object) bool {
	if list, err := wire.Elements(schema); err == nil {
		return !slices.ContainsFunc(list, func(item json.RawMessage) bool { return !compiles(item, root) })
	}
	return !slices.ContainsFunc(wire.AsObject(schema), func(f wire.Field) bool {
		switch f.Key {
		case "type":
			return !knownType(f.Value)
		case "$ref":
			return !resolves(wire.Text(f.Value), root)
		case "properties", "patternProperties", "$defs", "definitions":
			return slices.ContainsFunc(wire.AsObject(f.Value), func(named wire.Field) bool { return !compiles(named.Value, root) })
		case "items", "prefixItems", "additionalProperties", "allOf", "anyOf", "oneOf", "not", "if", "then", "else":
			return !compiles(f.Value, root)
		}
		return false
	})
}

func knownType(value json.RawMessage) bool {
	if list, err := wire.Elements(value); err == nil {
		return !slices.ContainsFunc(list, func(item json.RawMessage) bool { return !knownType(item) })
	}
	return slices.Contains([]string{"object", "array", "string", "number", "integer", "boolean", "null"}, wire.Text(value))
}

// resolves follows a pointer as far as it runs through objects, and trusts the rest and anchors.
func resolves(reference string, root wire.Object) bool {
	pointer, isPointer := strings.CutPrefix(reference, "#/")
	if !isPointer {
		return strings.HasPrefix(reference, "#")
	}
	for step := range strings.SplitSeq(pointer, "/") {
		if root == nil || strings.ContainsAny(step, "~%") {
			break
		}
		if root.Get(step) == nil {
			return false
		}
		root = root.Object(step)
	}
	return true
}
