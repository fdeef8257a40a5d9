package wire_test

import (
	"testing"

	"golang.org/x/net/http/httpguts"

	"toolcrib/internal/wire"
)

func TestParamHeaders(t *testing.T) {
	headers, err := wire.ParamHeaders([]byte(`{"properties":{
		"region":{"type":"string","x-mcp-header":"Region","default":{"x-mcp-header":"data"}},
		"page":{"properties":{"n":{"type":"integer","x-mcp-header":"N"},"all":{"type":"boolean","x-mcp-header":"All"}}}}}`))
	if err != nil || len(headers) != 3 {
		t.Fatalf("got %v, %v", headers, err)
	}
	want := map[string]string{"Mcp-Param-Region": "é", "Mcp-Param-N": "100"}
	for _, header := range headers {
		got, present := header.Value([]byte(`{"region":"\u00e9","page":{"n":1e2,"all":null}}`))
		if value, wanted := want[header.Header]; got != value || present != wanted {
			t.Errorf("%s = %q, %v", header.Header, got, present)
		}
	}
	for _, properties := range []string{
		`"a":{"type":"number","x-mcp-header":"A"}`,
		`"a":{"type":"string","x-mcp-header":"A B"}`,
		`"a":{"type":"string","x-mcp-header":""}`,
		`"a":{"type":"string","x-mcp-header":"A"},"b":{"type":"string","x-mcp-header":"a"}`,
		`"a":{"anyOf":[{"type":"string","x-mcp-header":"A"}]}`,
		`"a":{"items":{"properties":{"b":{"type":"string","x-mcp-header":"B"}}}}`,
	} {
		if _, err := wire.ParamHeaders([]byte(`{"properties":{` + properties + `}}`)); err == nil {
			t.Errorf("accepted %s", properties)
		}
	}
}

func FuzzHeaderText(f *testing.F) {
	for _, text := range []string{"", "plain", " lead", "a\r\nInjected: 1", "한글", "=?base64?eA==?=", "=?base64?="} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		value := wire.EncodeHeader(text)
		if back, ok := wire.DecodeHeader(value); !ok || back != text || !httpguts.ValidHeaderFieldValue(value) {
			t.Fatalf("%q became %q, then %q", text, value, back)
		}
	})
}
