package registry

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
	"toolcrib/internal/wire"
)

// Amend gives r with what an earlier registration holds beyond the fields that
// r owns: its schemas, its other fields, and the keywords that those gave.
func Amend(earlier, r catalog.Registration) catalog.Registration {
	if r.Owns == nil {
		return r
	}
	if r.InputSchema == nil && r.OutputSchema == nil {
		r.InputSchema, r.OutputSchema = earlier.InputSchema, earlier.OutputSchema
	}
	meta, others := wire.AsObject(r.Meta), wire.AsObject(earlier.Meta).Without(r.Owns...)
	if len(others) == 0 {
		return r
	}
	for _, field := range others {
		if meta.Get(field.Key) == nil {
			meta = meta.With(field.Key, field.Value)
		}
	}
	kept, keywords := map[string]bool{}, slices.Clone(r.Keywords)
	collectTexts(gjson.ParseBytes(others.JSON()), kept)
	for _, keyword := range earlier.Keywords {
		if kept[strings.TrimSpace(keyword)] && !slices.Contains(keywords, keyword) {
			keywords = append(keywords, keyword)
		}
	}
	r.Meta, r.Keywords, r.AgentWritten = meta.JSON(), keywords, r.AgentWritten || earlier.AgentWritten
	return r
}

func collectTexts(value gjson.Result, texts map[string]bool) {
	if value.Type != gjson.JSON {
		texts[strings.TrimSpace(value.Str)] = true
		return
	}
	for _, inner := range value.ForEach {
		collectTexts(inner, texts)
	}
}
