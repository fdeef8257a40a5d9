package search

import (
	"crypto/sha256"
	"strings"

	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
	"toolcrib/internal/search/words"
)

// How much of an entry is read. What a tool is for comes first; the rest is
// instructions, which blur its vector and cost time.
const (
	mostEmbeddedDescription = 400
	mostEmbeddedText        = 600
	mostIndexedText         = 4000
	mostProperties          = 64
)

// property is what search reads of one parameter or output field.
type property struct {
	name, description string
	choices           gjson.Result
}

// eachProperty visits the top-level properties of a schema.
func eachProperty(schema []byte, visit func(property)) {
	count := 0
	gjson.GetBytes(schema, "properties").ForEach(func(name, value gjson.Result) bool {
		found := property{name: name.Str}
		value.ForEach(func(key, value gjson.Result) bool {
			switch key.Str {
			case "description":
				found.description = catalog.Clip(value.Str, mostEmbeddedDescription)
			case "enum":
				found.choices = value
			}
			return true
		})
		visit(found)
		count++
		return count < mostProperties
	})
}

// ownName is an entry's name without its server.
func ownName(e *catalog.Entry) string {
	if e.Tool != "" {
		return e.Tool
	}
	return e.Name
}

// serverName is "" for the servers that only say what kind an entry is.
func serverName(e *catalog.Entry) string {
	if e.Server == string(e.Kind)+"s" {
		return ""
	}
	return e.Server
}

// passage is the two texts whose vectors make an entry's.
type passage struct{ name, full string }

func passageOf(e *catalog.Entry) passage {
	name := strings.ToLower(words.Spaced(catalog.Clip(ownName(e), mostEmbeddedDescription)))
	var full strings.Builder
	if server := strings.ToLower(words.Spaced(serverName(e))); serverInText > 0 && server != "" && !strings.Contains(name, server) {
		full.WriteString(server + " ")
	}
	full.WriteString(name + ": ")
	if e.Description == "" {
		full.WriteString(e.Title)
	}
	for _, text := range [...]string{e.Description, e.Notes, strings.Join(e.Keywords, ", ")} {
		if text != "" {
			full.WriteString(catalog.Clip(text, mostEmbeddedDescription) + " ")
		}
	}
	prose := full.Len()
	eachProperty(e.InputSchema, func(p property) {
		full.WriteString(words.Spaced(p.name) + " " + p.description + "; ")
	})
	return passage{name, catalog.Clip(strings.TrimRight(full.String(), "; "), max(prose, mostEmbeddedText))}
}

// textHash names a passage in the vector cache.
type textHash [16]byte

func hashesOf(entries []*catalog.Entry) []textHash {
	hashes := make([]textHash, len(entries))
	for i, e := range entries {
		p := passageOf(e)
		sum := sha256.Sum256([]byte(p.name + "\x00" + p.full))
		hashes[i] = textHash(sum[:len(textHash{})])
	}
	return hashes
}
