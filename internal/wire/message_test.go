package wire_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"toolcrib/internal/wire"
)

func TestMessagesKeepTheirBytes(t *testing.T) {
	for _, line := range []string{
		`{"jsonrpc":"2.0","id":9007199254740993,"method":"tools/call","params":{"z":1.10,"a":"\u00e9<>"}}`,
		`{"jsonrpc":"2.0","id":"a","result":{"content":[{"type":"new","n":1e400}]}}`,
		`{"jsonrpc":"2.0","method":"notifications/initialized"}`,
		`{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"<no>","data":{"n":9007199254740993}}}`,
	} {
		m, err := wire.Parse([]byte(line))
		if err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		if got := string(m.Append(nil)); got != line {
			t.Errorf("whole:\n got %s\nwant %s", got, line)
		}
		if m.Params, m.Result = nil, nil; string(m.Append(nil)) != line {
			t.Errorf("from fields:\n got %s\nwant %s", m.Append(nil), line)
		}
	}
}

func TestIndentedMessageGoesOutOnOneLine(t *testing.T) {
	m, err := wire.Parse([]byte("{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{\r\n\"a\":\"x\\n\"\n}}"))
	if err != nil {
		t.Fatal(err)
	}
	if got, want := string(m.Append(nil)), `{"jsonrpc":"2.0","id":1,"result":{  "a":"x\n" }}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func TestRefusalsNameTheCauseAndTheCall(t *testing.T) {
	for _, c := range []struct {
		line, cause, id string
		code            int64
	}{
		{`{"jsonrpc":"2.0","id":4,"method":"a","params":{"x":tru}}`, `unexpected '}' at byte 55`, "4", -32700},
		{`{"jsonrpc":"2.0","method":"a"`, "ends too soon", "", -32700},
		{`{"params":{"id":1,"x":` + nested(wire.MaxDepth) + `},"method":"a","id":"a,\"}"}`, "256 levels", `"a,\"}"`, -32600},
		{`{"id":1,"method":"a"}`, `"jsonrpc"`, "1", -32600},
		{`{"jsonrpc":"2.0","id":{},"method":"a"}`, `"id" must`, "", -32600},
		{`{"jsonrpc":"2.0","id":null,"method":"a"}`, `"id" must`, "", -32600},
		{`{"jsonrpc":"2.0","id":1,"method":7}`, `"method" must`, "1", -32600},
		{`{"jsonrpc":"2.0","id":1,"method":"a","params":[1]}`, "object", "1", -32600},
		{`{"jsonrpc":"2.0","id":1}`, `needs "method"`, "1", -32600},
		{`42`, "must be a JSON object", "", -32600},
	} {
		_, err := wire.Parse([]byte(c.line))
		refusal, ok := errors.AsType[*wire.Refusal](err)
		if !ok {
			t.Fatalf("%.60s: error = %v", c.line, err)
		}
		if got := refusal.Response(); !strings.Contains(got.Error.Message, c.cause) || string(got.ID) != c.id || got.Error.Code != c.code {
			t.Errorf("%.60s: answered %s", c.line, got.Append(nil))
		}
	}
	if err := wire.Check([]byte(nested(wire.MaxDepth))); err != nil {
		t.Errorf("at the limit: %v", err)
	}
}

func TestObjectEdits(t *testing.T) {
	o := wire.AsObject([]byte(`{"b":1,"n\u0061me":"first","a":1.10,"name":"last"}`))
	if got := o.Text("name"); got != "last" {
		t.Errorf("repeated key = %q", got)
	}
	edited := o.With("name", wire.Quote("é\"")).With("b", nil).With("c", json.RawMessage("[]"))
	if got, want := string(edited.JSON()), `{"name":"é\"","a":1.10,"c":[]}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if len(o) != 4 || o.Text("name") != "last" {
		t.Errorf("the original changed: %s", o.JSON())
	}
}

func TestIDKey(t *testing.T) {
	if wire.IDKey([]byte(`"\u0031"`)) != wire.IDKey([]byte(`"1"`)) || wire.IDKey([]byte(`"1"`)) == wire.IDKey([]byte(`1`)) {
		t.Error("keys must follow values, not spellings")
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"jsonrpc":"2.0","id":-1.5e+3,"method":"a","params":{"k\n":["a long enough \u00e9 string",true,null,{}]}}`))
	f.Add([]byte(`{"jsonrpc":"2.0","id":"x","result":{"a":0,"a":"ééééééééé"},"error":null}`))
	f.Add([]byte(`{"jsonrpc":"2.0","id":1,"error":{"code":"x"}}`))
	f.Add([]byte("[01, \"\x1f\", 1.]"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := wire.Check(data); !errors.Is(err, wire.ErrTooDeep) && (err == nil) != json.Valid(data) {
			t.Fatalf("Check = %v, but json.Valid = %v", err, json.Valid(data))
		}
		var want map[string]json.RawMessage
		if fields := wire.AsObject(data); fields != nil && json.Unmarshal(data, &want) == nil {
			for key, value := range want {
				if string(fields.Get(key)) != string(value) {
					t.Fatalf("%q = %s, want %s", key, fields.Get(key), value)
				}
			}
		}
		m, err := wire.Parse(data)
		if err != nil {
			if refusal, _ := errors.AsType[*wire.Refusal](err); !json.Valid(refusal.Response().Append(nil)) {
				t.Fatalf("bad answer %s", refusal.Response().Append(nil))
			}
			return
		}
		line := m.Append(nil)
		again, err := wire.Parse(line)
		if err != nil || string(again.Append(nil)) != string(line) || strings.ContainsAny(string(line), "\r\n") {
			t.Fatalf("%s does not read back: %v", line, err)
		}
	})
}

func BenchmarkScan(b *testing.B) {
	line := []byte(`{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"` +
		strings.Repeat(`The quick brown fox jumps over the lazy dog, and so on.\n`, 1800) + `"}]}}`)
	b.Run("wire.Parse", func(b *testing.B) {
		for b.Loop() {
			if _, err := wire.Parse(line); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("json.Valid", func(b *testing.B) {
		for b.Loop() {
			json.Valid(line)
		}
	})
}
