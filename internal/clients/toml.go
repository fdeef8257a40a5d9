package clients

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"toolcrib/internal/catalog"
)

const codexKey = "mcp_servers"

// tomlAsJSON lets Codex's servers take the same path as every other client's.
func tomlAsJSON(name string, text []byte) ([]byte, error) {
	var file map[string]any
	if err := toml.Unmarshal(text, &file); err != nil {
		line := 1
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ = syntax.Position()
		}
		return nil, catalog.Errorf(catalog.Invalid, "%s:%d: %w", name, line, err).WithHint("Correct that line; the file is TOML.")
	}
	if file[codexKey] == nil {
		return nil, nil
	}
	data, err := json.Marshal(map[string]any{codexKey: file[codexKey]})
	if err != nil {
		return nil, catalog.Errorf(catalog.Invalid, "%s: %w", name, err).WithHint("Use only finite numbers under %s.", codexKey)
	}
	return data, nil
}

// tomlFormat edits Codex's file line by line, because encoding it anew would drop its comments.
type tomlFormat struct{}

func (tomlFormat) set(text []byte, name string, entry json.RawMessage) ([]byte, error) {
	var fields map[string]any
	decoder := json.NewDecoder(bytes.NewReader(entry))
	decoder.UseNumber()
	if err := decoder.Decode(&fields); err != nil {
		return nil, err
	}
	var table bytes.Buffer
	if err := toml.NewEncoder(&table).SetMarshalJSONNumbers(true).Encode(map[string]any{codexKey: map[string]any{name: fields}}); err != nil {
		return nil, err
	}
	text, err := tomlFormat{}.remove(text, name)
	if err != nil {
		return nil, err
	}
	if len(text) > 0 {
		text = slices.Concat(bytes.TrimSuffix(text, []byte("\n")), []byte("\n\n"))
	}
	// The parent table is implied, and may be declared only once.
	return append(text, bytes.TrimPrefix(table.Bytes(), []byte("["+codexKey+"]\n"))...), nil
}

// remove drops the lines of every header and key at or below the server's table.
func (tomlFormat) remove(text []byte, name string) ([]byte, error) {
	var (
		parser unstable.Parser
		table  []string
		kept   []byte
		copied int
	)
	parser.Reset(text)
	for parser.NextExpression() {
		expression := parser.Expression()
		var keys []string
		span := expression.Raw
		for parts := expression.Key(); parts.Next(); {
			keys = append(keys, string(parts.Node().Data))
			if expression.Kind != unstable.KeyValue {
				span = parts.Node().Raw
			}
		}
		if expression.Kind == unstable.KeyValue {
			keys = slices.Concat(table, keys)
		} else {
			table = keys
		}
		if len(keys) < 2 || keys[0] != codexKey || keys[1] != name {
			continue
		}
		from := bytes.LastIndexByte(text[:span.Offset], '\n') + 1
		kept = append(kept, text[copied:from]...)
		if expression.Kind != unstable.KeyValue && bytes.HasSuffix(kept, []byte("\n\n")) {
			kept = kept[:len(kept)-1]
		}
		_, after, _ := bytes.Cut(text[span.Offset+span.Length:], []byte("\n"))
		copied = len(text) - len(after)
	}
	return append(kept, text[copied:]...), parser.Error()
}
