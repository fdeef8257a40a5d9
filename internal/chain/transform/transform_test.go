package transform

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"toolcrib/internal/catalog"
)

func named(t rapid.TB, name string) *Transform {
	t.Helper()
	found, err := Parse(name)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestTransforms(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"sqlite→2d", `[{"z":1.10,"a":9007199254740993},{"a":2}]`, `[["z","a"],[1.10,9007199254740993],[null,2]]`},
		{"sqlite->2d", `[]`, `[]`},
		{"sqlite->2d", `{"b":1}`, `{"b":1}`},
		{"sqlite->2d", `[{'n': "O'Brien", 'x': None, 'q': 'say "None"\n\'a\' \\ \x00\xe9\u200b\U0001f600 한', 'f': 1e-05, 'b': b'\xff\x00'}]`,
			`[["n","x","q","f","b"],["O'Brien",null,"say \"None\"\n'a' \\ \u0000é` + "\u200b" + `😀 한",1e-05,"/wA="]]`},
		{"json->object", `{1: (True,), None: [-inf, False], 'k': ()}`, `{"1":[true],"null":["-inf",false],"k":[]}`},
		{"json→object", `"{\"b\":1,\"a\":2}"`, `{"b":1,"a":2}`},
		{"object→array", `{"b":1,"a":[2]}`, `[1,[2]]`},
		{"values", `[1]`, `[1]`},
		{"keys", `{"b":1,"2":2,"a":3}`, `["b","2","a"]`},
		{"flatten", `[[1,[2]],3,[]]`, `[1,[2],3]`},
		{"first", `[1.0,2]`, `1.0`},
		{"first", `[]`, `null`},
		{"last", `[1,{"a":2}]`, `{"a":2}`},
		{"last", `7`, `7`},
		{"count", `[1,2,3]`, `3`},
		{"count", `{"a":1,"b":2}`, `1`},
		{"pick", `[{"z":1,"a":2},{"a":3,"z":4},{}]`, `[1,4,null]`},
		{"pick:c, a.b", `[{"a.b":1,"b":2,"c":3},{"b":1}]`, `[{"c":3,"a.b":1},{}]`},
		{"2d→csv", `[["a,b","q\"",null],[1.10,true,"l\nm"],["=1",[1, 2]]]`, `"\"a,b\",\"q\"\"\",\n1.10,true,\"l\nm\"\n=1,\"[1,2]\""`},
		{"2d->csv:safe", `[["=1+1"," @a","+1","-2+3",-2,"-2.5","a;=1"]]`, `"'=1+1,' @a,'+1,'-2+3,-2,-2.5,\"a;=1\""`},
		{"csv→2d", "\uFEFFa,b\r\n\"x,\"\"y\"\"\r\nz\",5\" pipe\r\n\r\nit's,\r\n", `[["a","b"],["x,\"y\"\r\nz","5\" pipe"],["it's",""]]`},
		{"csv->2d", `"a,b\n1,2"`, `[["a","b"],["1","2"]]`},
		{"csv->2d", "sep=;\r\na;1,5", `[["a","1,5"]]`},
		{"csv->2d:tab", "a\tb,c", `[["a","b,c"]]`},
		{"csv->2d", "a\n\nb\n", `[["a"],[""],["b"]]`},
		{"csv->2d", "1.10", `[["1.10"]]`},
		{"csv->2d", "", `[]`},
		{"stringify", `{"b": 1.10, "a": "x y"}`, `"{\"b\":1.10,\"a\":\"x y\"}"`},
		{"wrap-array", `plain`, `["plain"]`},
		{"wrap-array", `[1]`, `[1]`},
		{"unwrap", `[{"a":1}]`, `{"a":1}`},
		{"unwrap", `[1,2]`, `[1,2]`},
	} {
		if got, err := named(t, c.name).ApplyText(c.text); err != nil || string(got) != c.want {
			t.Errorf("%s of %s\n got %s, %v\nwant %s", c.name, c.text, got, err, c.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, text := range []string{"Database error: no such table", "[INFO] started", "['open", "[1 2]", "{note: 1}", "[1]]", `['a\`} {
		if got, err := named(t, "sqlite->2d").ApplyText(text); !errors.Is(err, ErrUnreadable) {
			t.Errorf("%s read as %s, %v", text, got, err)
		}
	}
	for name, text := range map[string]string{"csv->2d": "a\n\"b", "2d->csv": `[{"a":1}]`, "sqlite->2d": `[{"a":1},2]`, "json->object": `"prose"`} {
		if got, err := named(t, name).ApplyText(text); catalog.CodeOf(err) != catalog.Invalid || errors.Is(err, ErrUnreadable) {
			t.Errorf("%s of %s = %s, %v", name, text, got, err)
		}
	}
	for _, name := range []string{"sqlite2d", "pick:", "first:1"} {
		if _, err := Parse(name); !strings.Contains(catalog.HintOf(err), "sqlite->2d") {
			t.Errorf("%s: error %v", name, err)
		}
	}
}

func TestCSVRoundTrip(t *testing.T) {
	cell := rapid.StringOf(rapid.RuneFrom([]rune("a,\"'\n\r 한=;")))
	rapid.Check(t, func(t *rapid.T) {
		rows := rapid.SliceOfN(rapid.SliceOfN(cell, 2, 4), 1, 4).Draw(t, "rows")
		text, err := named(t, "2d->csv").Apply(catalog.JSON(rows))
		if err != nil {
			t.Fatal(err)
		}
		back, err := named(t, "csv->2d").Apply(text)
		var got [][]string
		if err != nil || json.Unmarshal(back, &got) != nil || !reflect.DeepEqual(got, rows) {
			t.Fatalf("%s came back as %s, %v", text, back, err)
		}
	})
}

func FuzzRead(f *testing.F) {
	f.Add(`[{'a': b'\x00', 1: (None,)}]`)
	f.Fuzz(func(t *testing.T, text string) {
		for name := range plain() {
			if got, err := named(t, name).ApplyText(text); err == nil && !json.Valid(got) {
				t.Errorf("%s made %s", name, got)
			}
		}
	})
}

func BenchmarkPythonRows(b *testing.B) {
	for _, rows := range []int{10_000, 100_000} {
		text := "[" + strings.Repeat(`{'id': 12345, 'name': "O'Brien", 'note': None, 'price': 1.1}, `, rows) + "]"
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := named(b, "sqlite->2d").ApplyText(text); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
