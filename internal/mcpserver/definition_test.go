package mcpserver

import (
	"testing"

	"toolcrib/internal/wire"
)

func TestMendTool(t *testing.T) {
	const object = `"inputSchema":{"type":"object"}`
	for _, c := range []struct{ name, sent, want string }{
		{"odd but harmless", `{"x":1.10,"inputSchema":{ "type":"object", "$defs":{"n":{"type":"int","maximum":9007199254740993}},"oneOf":[]},` +
			`"outputSchema":{"type":"object","$defs":{"a":{}},"properties":{"type":{"$ref":"#/$defs/a"},"p":{"type":["string","null"],"pattern":"(?=a)"}}}}`, ""},
		{"no schema", `{}`, `{` + object + `}`},
		{"null members", `{"description":null,"annotations":null,"inputSchema":null,"outputSchema":null}`, `{` + object + `}`},
		{"root without a type", `{"inputSchema":{"oneOf":[{"required":["a"]}]}}`, `{"inputSchema":{"oneOf":[{"required":["a"]}],"type":"object"}}`},
		{"wrong shapes", `{"inputSchema":{"type":"array","required":true,"properties":[]}}`, `{` + object + `}`},
		{"boolean property", `{"inputSchema":{"type":"object","properties":{"a":true}}}`, `{"inputSchema":{"type":"object","properties":{"a":{}}}}`},
		{"hint as text", `{` + object + `,"annotations":{"readOnlyHint":"yes","x":1}}`, `{` + object + `,"annotations":{"x":1}}`},
		{"array output", `{` + object + `,"outputSchema":{"type":"array"}}`, `{` + object + `}`},
		{"unknown output type", `{` + object + `,"outputSchema":{"type":"object","properties":{"n":{"anyOf":[{"type":"int"}]}}}}`, `{` + object + `}`},
		{"dangling reference", `{` + object + `,"outputSchema":{"type":"object","properties":{"n":{"$ref":"#/$defs/gone"}}}}`, `{` + object + `}`},
	} {
		if c.want == "" {
			c.want = c.sent
		}
		if got := string(mendTool(wire.AsObject([]byte(c.sent)), false).JSON()); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
	if mendTool(wire.AsObject([]byte(`{"outputSchema":{"type":"array"}}`)), true).Get("outputSchema") == nil {
		t.Error("the modern revision allows any output schema")
	}
}
