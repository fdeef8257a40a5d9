package transform

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"toolcrib/internal/catalog"
)

// encoding/csv is not used because it changes data: it turns CRLF inside a
// cell into LF, and drops the empty cells of a table with one column.

const byteOrderMark = "\uFEFF"

func csvWriter(safe bool) func(gjson.Result) (string, error) {
	return func(rows gjson.Result) (string, error) {
		if !rows.IsArray() {
			return rows.Raw, nil
		}
		var lines []string
		for i, row := range rows.ForEach {
			if !row.IsArray() {
				return "", fmt.Errorf("row %d is not an array (sqlite->2d makes rows of objects): %s", i.Int()+1, catalog.Clip(row.Raw, 80))
			}
			var cells []string
			for _, cell := range row.ForEach {
				cells = append(cells, csvCell(cell, safe))
			}
			lines = append(lines, strings.Join(cells, ","))
		}
		return string(catalog.JSON(strings.Join(lines, "\n"))), nil
	}
}

func csvCell(cell gjson.Result, safe bool) string {
	text := cell.Str
	if cell.Type != gjson.String && cell.Type != gjson.Null {
		text = string(pretty.Ugly([]byte(cell.Raw)))
	}
	if safe && looksLikeFormula(text) {
		text = "'" + text
	}
	// Where ";" or a tab separates cells, a formula could start after one.
	if strings.ContainsAny(text, ",\"\n\r") || safe && strings.ContainsAny(text, ";\t") {
		return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return text
}

func looksLikeFormula(text string) bool {
	start := strings.TrimLeft(text, " ")
	if start == "" || start[0] == '-' && json.Valid([]byte(start)) {
		return false
	}
	return strings.IndexAny(start, "=+-@\t\r\n＝＋－＠") == 0
}

func csvReader(separator byte) func(gjson.Result) (string, error) {
	return func(value gjson.Result) (string, error) {
		switch {
		case value.IsArray():
			return value.Raw, nil
		case value.IsObject():
			return "", errors.New("the value is an object, and CSV is text")
		case value.Type != gjson.String:
			value.Str = value.Raw
		}
		rows, err := readCSV(value.Str, separator)
		return string(catalog.JSON(rows)), err
	}
}

func readCSV(text string, separator byte) ([][]string, error) {
	text = strings.TrimPrefix(text, byteOrderMark)
	// Excel's way to name the separator.
	if first, rest, _ := strings.Cut(text, "\n"); strings.HasPrefix(first, "sep=") && len(strings.TrimSuffix(first, "\r")) == len("sep=,") {
		separator, text = first[len("sep=")], rest
	}
	rows, ends := [][]string{}, string([]byte{separator, '\r', '\n'})
	for text != "" {
		var row []string
		for more := true; more; {
			quoted, rest, closed := cutQuoted(text)
			if !closed {
				return nil, fmt.Errorf("a quote in row %d is never closed", len(rows)+1)
			}
			end := strings.IndexAny(rest, ends)
			if end < 0 {
				end = len(rest)
			}
			row = append(row, quoted+rest[:end])
			text, more = strings.CutPrefix(rest[end:], ends[:1])
		}
		rows, text = append(rows, row), strings.TrimPrefix(strings.TrimPrefix(text, "\r"), "\n")
	}
	// An empty line is an empty cell only in a table of one column.
	if slices.ContainsFunc(rows, func(row []string) bool { return len(row) > 1 }) {
		rows = slices.DeleteFunc(rows, func(row []string) bool { return len(row) == 1 && row[0] == "" })
	}
	return rows, nil
}

// cutQuoted takes the quoted part, if any, from the start of a cell.
func cutQuoted(text string) (quoted, rest string, closed bool) {
	if !strings.HasPrefix(text, `"`) {
		return "", text, true
	}
	for i := 1; i < len(text); i++ {
		if text[i] != '"' {
			continue
		}
		if !strings.HasPrefix(text[i+1:], `"`) {
			return strings.ReplaceAll(text[1:i], `""`, `"`), text[i+1:], true
		}
		i++
	}
	return "", "", false
}
