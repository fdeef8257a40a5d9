package search

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
	"toolcrib/internal/search/words"
)

// How much of an entry is read. What a tool is for comes first; the rest is
// instructions, which blur its vector and cost time.
const (
	mostEmbeddedDescription = 400
	mostEmbeddedParameter   = 160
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

// passage is the two texts whose vectors make an entry's. The name is worded
// as a request, which puts it nearer to the queries that mean it.
type passage struct{ request, about string }

func passageOf(e *catalog.Entry, encoder *encoder) passage {
	name := plainName(ownName(e))
	if e.Kind == catalog.KindManagement { // which are about tools
		name = words.Spaced(e.Name)
	}
	if server := plainName(serverName(e)); !strings.Contains(name, server) {
		name = server + " " + name
	}
	var about strings.Builder
	for _, text := range [...]string{cmp.Or(e.Description, e.Title), e.Notes, strings.Join(e.Keywords, ", ")} {
		if text != "" {
			about.WriteString(catalog.Clip(text, mostEmbeddedDescription) + " ")
		}
	}
	room := max(about.Len(), mostEmbeddedText)
	eachProperty(e.InputSchema, func(p property) {
		about.WriteString(words.Spaced(p.name) + " " + catalog.Clip(p.description, mostEmbeddedParameter) + "; ")
	})
	request := "I need " + name
	return passage{request, cmp.Or(catalog.Clip(encoder.readable(strings.Trim(about.String(), "; \t\n")), room), request)}
}

// plainName is a name in words, less those that any tool's name might have.
func plainName(identifier string) string {
	all := strings.Fields(strings.ToLower(words.Spaced(catalog.Clip(identifier, mostEmbeddedDescription))))
	telling := slices.DeleteFunc(slices.Clone(all), func(word string) bool {
		return word == "tool" || word == "api" || word == "mcp" || word == "plugin"
	})
	if len(telling) == 0 {
		telling = all
	}
	return strings.Join(telling, " ")
}

// textHash names an entry's text in the vector cache.
type textHash [16]byte

// hashesOf hashes what each passage is made from, which is ten times quicker
// than making it. A sample's passage stands for how they are made.
func hashesOf(entries []*catalog.Entry, encoder *encoder) []textHash {
	long := strings.Repeat("word 말 ", mostEmbeddedText)
	sample := passageOf(&catalog.Entry{
		Server: "some-mcp", Tool: "someTool", Description: long, Keywords: []string{"a", "b"},
		InputSchema: []byte(`{"properties":{"someName":{"description":"` + long + `"}}}`),
	}, encoder)
	recipe := sha256.Sum256(fmt.Append(nil, sample, nameVector))
	hashes, text := make([]textHash, len(entries)), recipe[:]
	for i, e := range entries {
		text = strconv.AppendBool(text[:len(recipe)], e.Kind == catalog.KindManagement)
		for _, field := range append([]string{serverName(e), ownName(e), e.Title, e.Description, e.Notes}, e.Keywords...) {
			text = append(append(text, field...), 0)
		}
		text = append(text, e.InputSchema...)
		sum := sha256.Sum256(text)
		hashes[i] = textHash(sum[:len(textHash{})])
	}
	return hashes
}
