package pysig

import (
	"encoding/json"

	"toolcrib/internal/catalog"
	"toolcrib/internal/wire"
)

// Schema gives the JSON Schema of these parameters, in their order. Unless it is
// open it refuses other names, since a misspelt one would otherwise give the
// default's result, and no warning.
func Schema(params []Param, open bool) json.RawMessage {
	type property struct {
		Type
		Description string          `json:"description,omitempty"`
		Default     json.RawMessage `json:"default,omitempty"`
	}
	var properties wire.Object
	var required []string
	for _, p := range params {
		properties = append(properties, wire.Field{Key: p.Name, Value: catalog.JSON(property{p.Type, p.Description, p.Default})})
		if p.Required {
			required = append(required, p.Name)
		}
	}
	schema := wire.Object{{Key: "type", Value: catalog.JSON("object")}, {Key: "properties", Value: properties.JSON()}}
	if required != nil {
		schema = schema.With("required", catalog.JSON(required))
	}
	if !open {
		schema = schema.With("additionalProperties", catalog.JSON(false))
	}
	return schema.JSON()
}
