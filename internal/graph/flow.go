package graph

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
)

const (
	// maxProducers is how many tools may give a field before it says nothing about any of them.
	maxProducers = 3
	maxNesting   = 4
)

type param struct {
	name, description, kind string
	required                bool
}

func paramsOf(e *catalog.Entry) []param {
	var params []param
	var required []gjson.Result
	gjson.ParseBytes(e.InputSchema).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "required":
			required = value.Array()
		case "properties":
			value.ForEach(func(name, schema gjson.Result) bool {
				params = append(params, param{name: name.Str, description: schema.Get("description").Str, kind: schema.Get("type").Str})
				return true
			})
		}
		return true
	})
	for i, p := range params {
		params[i].required = slices.ContainsFunc(required, func(name gjson.Result) bool { return name.Str == p.name })
	}
	return params
}

type producer struct {
	entry      *catalog.Entry
	path, kind string
}

// outputIndex finds the tools of a server that give an identifier.
type outputIndex map[scoped][]producer

func indexOutputs(entries []*catalog.Entry) outputIndex {
	index := outputIndex{}
	for _, e := range entries {
		if len(e.OutputSchema) == 0 {
			continue
		}
		var seen map[string]bool
		eachField(gjson.ParseBytes(e.OutputSchema), "", subjectOf(e.Tool), 0, func(path, key, kind string) {
			if key == "" {
				return
			}
			if seen == nil {
				seen = givenTo(e)
			}
			if where := (scoped{e.Server, key}); !seen[key] && len(index[where]) <= maxProducers {
				seen[key], index[where] = true, append(index[where], producer{e, path, kind})
			}
		})
	}
	return index
}

// givenTo gives the identifiers that a tool takes, which its output only echoes.
func givenTo(e *catalog.Entry) map[string]bool {
	given, subject := map[string]bool{}, subjectOf(e.Tool)
	for _, p := range paramsOf(e) {
		given[identifier("", p.name)], given[identifier(subject, p.name)] = true, true
	}
	return given
}

// eachField visits a schema's plain fields. owner is the thing whose fields they are.
func eachField(schema gjson.Result, path, owner string, depth int, visit func(path, key, kind string)) {
	if depth > maxNesting {
		return
	}
	if items := schema.Get("items"); items.IsObject() {
		eachField(items, path+"[]", owner, depth+1, visit)
	}
	schema.Get("properties").ForEach(func(name, field gjson.Result) bool {
		inner := strings.TrimPrefix(path+"."+name.Str, ".")
		switch kind := field.Get("type").Str; {
		case kind != "object" && kind != "array":
			visit(inner, identifier(owner, name.Str), kind)
		case slices.Contains([]string{"data", "result", "results", "items"}, name.Str):
			eachField(field, inner, owner, depth+1, visit)
		default:
			eachField(field, inner, subjectOf(name.Str), depth+1, visit)
		}
		return true
	})
}

func (index outputIndex) feeding(e *catalog.Entry, params []param) []catalog.Edge {
	var edges []catalog.Edge
	subject := subjectOf(e.Tool)
	for _, p := range params {
		if !p.required || len(index) == 0 {
			continue
		}
		producers := index[scoped{e.Server, identifier(subject, p.name)}]
		// originSkyId takes a skyId.
		if parts := words(p.name); producers == nil && len(parts) > 2 {
			producers = index[scoped{e.Server, identifier("", strings.Join(parts[1:], "_"))}]
		}
		for _, from := range producers {
			if len(producers) <= maxProducers && from.entry != e && from.kind != "boolean" && p.kind != "boolean" {
				edges = append(edges, catalog.Edge{
					From: from.entry.Name, To: e.Name, Relation: catalog.OutputsTo, Origin: catalog.Inferred, Field: from.path, Param: p.name,
				})
			}
		}
	}
	return edges
}

// identifier gives one spelling for a field that identifies something, such as
// "issueid" for issue_id, issueId and the id of an issue, and "" for other
// fields: a name, a date or a text can come from anywhere.
func identifier(owner, field string) string {
	parts := words(field)
	// Codes and numbers of the world at large are known without any tool.
	if len(parts) == 0 || slices.Contains([]string{"phone", "zip", "postal", "country", "language", "currency", "source", "page", "api"}, parts[max(0, len(parts)-2)]) {
		return ""
	}
	switch parts[len(parts)-1] {
	case "id", "uuid", "key", "token", "slug", "sha", "arn", "handle", "number", "code", "uri", "url":
		if len(parts) > 1 {
			return strings.Join(parts, "")
		}
		if owner != "" {
			return owner + parts[0]
		}
	}
	return ""
}

// subjectOf gives the thing that a name is about: "issue" for list_issues.
func subjectOf(name string) string {
	parts := words(name)
	if by := slices.IndexFunc(parts, func(word string) bool { return word == "by" || word == "for" || word == "in" }); by > 0 {
		parts = parts[:by]
	}
	for _, word := range slices.Backward(parts) {
		if slices.Contains([]string{"get", "list", "create", "search", "delete", "update", "details", "info"}, word) {
			continue
		}
		if stem, plural := strings.CutSuffix(word, "ies"); plural {
			return stem + "y"
		}
		return strings.TrimSuffix(word, "s")
	}
	return ""
}

// words splits snake_case, kebab-case and camelCase, into lower case.
func words(name string) []string {
	parts, start, previous := make([]string, 0, 4), 0, ' '
	cut := func(end, next int) {
		if start < end {
			parts = append(parts, strings.ToLower(name[start:end]))
		}
		start = next
	}
	for i, r := range name {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			_, size := utf8.DecodeRuneInString(name[i:])
			cut(i, i+size)
		} else if unicode.IsUpper(r) && unicode.IsLower(previous) {
			cut(i, i)
		}
		previous = r
	}
	cut(len(name), 0)
	return parts
}
