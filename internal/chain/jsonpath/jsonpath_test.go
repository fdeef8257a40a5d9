package jsonpath

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"toolcrib/internal/catalog"
)

const shop = `{"z":{"y":1.10,"b":9007199254740993},"max":9,"content-type":"a","a.b":7,"one":[{"id":5}],"items":[
{"name":"Ann's","price":8,"ok":true,"tags":["x"]},{"name":"bob === @","price":12.50,"ok":false,"tags":[]},{"name":"cy","price":3}]}`

func TestSelect(t *testing.T) {
	for source, want := range map[string]string{
		`$.z`:                               `{"y":1.10,"b":9007199254740993}`,
		`z.y`:                               `1.10`,
		`$.z.*`:                             `[1.10,9007199254740993]`,
		`$.content-type`:                    `"a"`,
		`$['a.b']`:                          `7`,
		`$.one[*].id`:                       `[5]`,
		`$.items.0.price`:                   `8`,
		`$.items[-1].price`:                 `3`,
		`$.items[(@.length-2)].price`:       `12.50`,
		`$.items.length`:                    `3`,
		`$.items[1:].price`:                 `[12.50,3]`,
		`$.items[-1:].price`:                `3`,
		`$.items[:1].price`:                 `8`,
		`$.one[:2].id`:                      `[5]`,
		`$.items[2,0].price`:                `[3,8]`,
		`$.items[0][price,ok]`:              `[8,true]`,
		`$..price`:                          `[8,12.50,3]`,
		`$.items[?(@.price < 10)].price`:    `[8,3]`,
		`$.items[?(@.price > $.max)].price`: `[12.50]`,
		`$.items[?(@.name === 'bob === @' || @.ok)].price`:               `[8,12.50]`,
		`$.items[?(!@.ok && @.price !== 3)].price`:                       `[12.50]`,
		`$.items[?(@.tags.length > 0)].price`:                            `[8]`,
		`$.items[?(@.name.match(/^(a|C)/i))].price`:                      `[8,3]`,
		`$.items[?(@.tags.includes("x") || @.name.endsWith('y'))].price`: `[8,3]`,
	} {
		path, err := Parse(source)
		if err != nil {
			t.Error(err)
			continue
		}
		if got, err := path.Select(t.Context(), json.RawMessage(shop)); string(got) != want {
			t.Errorf("%s = %s, %v; want %s", source, got, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, source := range []string{`$.a[`, `$.a.`, `$[]`, `$.*~`, `$[?(@.a = 1)]`, `$[?(process.exit())]`, `$[?(@('x'))]`} {
		if _, err := Parse(source); catalog.CodeOf(err) != catalog.Invalid {
			t.Errorf("%s: error %v", source, err)
		}
	}
	for _, source := range []string{`$.nope`, `$.items[3]`, `$.items[?(@.price > 99)]`, `$.max.*`} {
		path, _ := Parse(source)
		if _, err := path.Select(t.Context(), json.RawMessage(shop)); !errors.Is(err, ErrNoMatch) {
			t.Errorf("%s: error %v", source, err)
		}
	}
	path, _ := Parse("$" + strings.Repeat("[0,0,0,0,0,0,0,0]", 12))
	deep := strings.Repeat("[", 13) + strings.Repeat("]", 13)
	if _, err := path.Select(t.Context(), json.RawMessage(deep)); err == nil || !strings.Contains(err.Error(), "limit") {
		t.Errorf("error %v, want the limit", err)
	}
}
