package transform

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"toolcrib/internal/catalog"
)

func infallible(apply func(gjson.Result) string) func(gjson.Result) (string, error) {
	return func(value gjson.Result) (string, error) { return apply(value), nil }
}

// ofList makes a transform that lets everything but an array through.
func ofList(apply func(items []string) string) func(gjson.Result) (string, error) {
	return infallible(func(value gjson.Result) string {
		if !value.IsArray() {
			return value.Raw
		}
		return apply(children(value))
	})
}

func children(value gjson.Result) []string {
	var items []string
	for _, item := range value.ForEach {
		items = append(items, item.Raw)
	}
	return items
}

func array(items []string) string { return "[" + strings.Join(items, ",") + "]" }

func at(items []string, position int) string {
	if len(items) == 0 {
		return "null"
	}
	return items[position]
}

// columns are the keys of one object, by which others are read.
type columns struct {
	quoted   []string
	position map[string]int
}

func (c *columns) add(name string) {
	if c.position == nil {
		c.position = map[string]int{}
	}
	if _, repeated := c.position[name]; !repeated {
		c.position[name] = len(c.quoted)
		c.quoted = append(c.quoted, string(catalog.JSON(name)))
	}
}

func columnsOf(object gjson.Result) (c columns) {
	for key := range object.ForEach {
		c.add(key.Str)
	}
	return c
}

// cells gives a row's value in each column, or missing.
func (c *columns) cells(row gjson.Result, missing string) []string {
	cells := slices.Repeat([]string{missing}, len(c.quoted))
	if row.IsObject() {
		for key, value := range row.ForEach {
			if i, wanted := c.position[key.Str]; wanted {
				cells[i] = value.Raw
			}
		}
	}
	return cells
}

func table(rows gjson.Result) (string, error) {
	if !rows.IsArray() || !rows.Get("0").IsObject() {
		return rows.Raw, nil
	}
	header := columnsOf(rows.Get("0"))
	var out strings.Builder
	out.WriteString("[" + array(header.quoted))
	for i, row := range rows.ForEach {
		if !row.IsObject() {
			return "", fmt.Errorf("row %d is not an object: %s", i.Int()+1, catalog.Clip(row.Raw, 80))
		}
		if out.WriteString("," + array(header.cells(row, "null"))); out.Len() > MaxOutputBytes {
			return "", fmt.Errorf("the table is over the limit of %d MiB", MaxOutputBytes>>20)
		}
	}
	out.WriteByte(']')
	return out.String(), nil
}

func firstColumn(rows []string) string {
	if first := gjson.Parse(at(rows, 0)); first.IsObject() {
		var only columns
		for key := range first.ForEach {
			only.add(key.Str)
			break
		}
		for i, row := range rows {
			rows[i] = at(only.cells(gjson.Parse(row), "null"), 0)
		}
	}
	return array(rows)
}

func picker(list string) func(gjson.Result) (string, error) {
	var wanted columns
	for name := range strings.SplitSeq(list, ",") {
		wanted.add(strings.TrimSpace(name))
	}
	return ofList(func(rows []string) string {
		for i, raw := range rows {
			if row := gjson.Parse(raw); row.IsObject() {
				var members []string
				for column, cell := range wanted.cells(row, "") {
					if cell != "" {
						members = append(members, wanted.quoted[column]+":"+cell)
					}
				}
				rows[i] = "{" + strings.Join(members, ",") + "}"
			}
		}
		return array(rows)
	})
}

func decodeString(value gjson.Result) (string, error) {
	if value.Type != gjson.String {
		return value.Raw, nil
	}
	decoded, isData := Read(value.Str)
	if !isData {
		return "", fmt.Errorf("the string holds no JSON: %s", catalog.Clip(value.Str, 80))
	}
	return string(decoded), nil
}

func values(value gjson.Result) string {
	if !value.IsObject() {
		return value.Raw
	}
	return array(children(value))
}

func keys(value gjson.Result) string {
	if !value.IsObject() {
		return value.Raw
	}
	return array(columnsOf(value).quoted)
}

func flatten(items []string) string {
	var flat []string
	for _, raw := range items {
		if item := gjson.Parse(raw); item.IsArray() {
			flat = append(flat, children(item)...)
		} else {
			flat = append(flat, raw)
		}
	}
	return array(flat)
}

func count(value gjson.Result) string {
	if !value.IsArray() {
		return "1"
	}
	return strconv.FormatInt(value.Get("#").Int(), 10)
}

func stringify(value gjson.Result) string {
	return string(catalog.JSON(string(pretty.Ugly([]byte(value.Raw)))))
}

func wrap(value gjson.Result) string {
	if value.IsArray() {
		return value.Raw
	}
	return "[" + value.Raw + "]"
}

func unwrap(items []string) string {
	if len(items) == 1 {
		return items[0]
	}
	return array(items)
}
