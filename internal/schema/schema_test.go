package schema_test

import (
	"encoding/json"
	"strings"
	"testing"

	"toolcrib/internal/catalog"
	"toolcrib/internal/schema"
)

func TestSignature(t *testing.T) {
	for doc, want := range map[string]string{
		``: `f()`,
		`{"properties":{"path":{"type":"string"},"head":{"type":"number"}},"required":["path"]}`:                                          `f(path: string, head?: number)`,
		`{"properties":{"n":{"type":"int"},"z":{"anyOf":[{"type":"string"},{"type":"null"}]},"any":{}}}`:                                  `f(n?: integer, z?: string, any?: any)`,
		`{"properties":{"by":{"enum":["a",9007199254740993]},"l":{"type":"array"}}}`:                                                      `f(by?: "a"|9007199254740993, l?: array)`,
		`{"properties":{"e":{"type":"array","items":{"$ref":"#/$defs/a.b"}}},"$defs":{"a.b":{"type":"object","properties":{"id":{}}}}}`:   `f(e?: {id?: any}[])`,
		`{"oneOf":[{"properties":{"a":{}},"required":["a"]},{"properties":{"b":{}}}],"allOf":[{"properties":{"c":{}},"required":["c"]}]}`: `f(a?: any, b?: any, c: any)`,
		`{"type":"object","properties":{"next":{"$ref":"#"}},"anyOf":[{"$ref":"#"},{"$ref":"#"}]}`:                                        `f(next?: {next?: {next?: object}})`,
	} {
		if got := schema.Signature("f", json.RawMessage(doc)); got != want {
			t.Errorf("%s\n got %s\nwant %s", doc, got, want)
		}
	}
}

func TestErrorsNameFieldExpectationAndSignature(t *testing.T) {
	doc := json.RawMessage(`{"type":"object","additionalProperties":false,"required":["path"],"properties":{"path":{"type":"string"},
		"rows":{"type":"array","items":{"type":"integer","maximum":9007199254740992}},"by":{"enum":["a","b"]}}}`)
	for arguments, want := range map[string]string{
		`{}`:                                    `"path" is required (expected string)`,
		`{"path":1}`:                            `"path" must be string, not number`,
		`{"path":"","pth":1}`:                   `"pth" is not a known field`,
		`{"path":"","rows":[1,"x"]}`:            `"rows.1" must be integer, not string`,
		`{"path":"","rows":[9007199254740993]}`: `"rows.0" fails the check: maximum`,
		`{"path":"","rows":[1e9999999]}`:        `"rows.0" fails the check: maximum`,
		`{"path":"","by":"c"}`:                  `one of 'a', 'b'`,
	} {
		err := schema.CheckArguments("f", doc, json.RawMessage(arguments))
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(catalog.HintOf(err), "f(path: string, ") {
			t.Errorf("%s gave %v, want %s", arguments, err, want)
		}
	}
}

func TestOddSchemasBlockNothing(t *testing.T) {
	for _, doc := range []string{
		``, `null`, `{"properties":{"a":{"type":"int"}}}`, `{"properties":{"a":{"pattern":"^(?=y)"}}}`,
		`{"properties":{"a":{"$ref":"file:///no/such/schema.json"}}}`, `{"properties":{"a":{"$ref":"#/$defs/missing"}}}`, `{"$ref":"#"}`,
		`{"$schema":"http://json-schema.org/draft-07/schema#","properties":{"a":{"anyOf":[{"format":"uri"},{"type":"null"}]}}}`,
		`{"$schema":"http://json-schema.org/draft-04/schema#","properties":{"b":{"minimum":0,"exclusiveMinimum":true}}}`,
	} {
		if err := schema.CheckArguments("f", json.RawMessage(doc), json.RawMessage(`{"a":"x"}`)); err != nil {
			t.Errorf("%s: %v", doc, err)
		}
	}
}

func FuzzSignatureIsOneLine(f *testing.F) {
	f.Add(`{"properties":{"a\nb":{"$ref":"#/properties/a~1b","enum":[{"x":` + "\n" + `1}]}},"allOf":[{"$ref":"#"}]}`)
	f.Fuzz(func(t *testing.T, doc string) {
		if got := schema.Signature("f", json.RawMessage(doc)); strings.Contains(got, "\n") {
			t.Errorf("%q gave %q", doc, got)
		}
	})
}
