package shape

import (
	"testing"

	"toolcrib/internal/catalog"
)

func TestOf(t *testing.T) {
	for text, want := range map[string]string{
		`[{'n': None, 'k': 1}, {'n': "Ann", 'k': 'x'}]`:                    `python {"type":"array","items":{"type":"object","properties":{"n":{"type":"string"},"k":{}}}}`,
		`{"by":{"ann@example.com":1,"2024-01-01":2,"u12345":3},"ok":true}`: ` {"type":"object","properties":{"by":{"type":"object"},"ok":{"type":"boolean"}}}`,
		"a,b\n1,2\n":           `csv {"type":"array","items":{"type":"array","items":{"type":"string"}}}`,
		`7`:                    ` {"type":"number"}`,
		`[]`:                   "",
		"Error: no, not\nthat": "",
	} {
		got := ""
		if schema, format, telling := Of(catalog.TextResult(text)); telling {
			got = format + " " + string(schema)
		}
		if got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}
