package upstream

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/yosida95/uritemplate/v3"

	"toolcrib/internal/catalog"
	"toolcrib/internal/upstream/client"
	"toolcrib/internal/wire"
)

const anyArguments = `{"type":"object"}`

// appendEntries adds the entries of one list. Resources are known by their
// names, or by their URIs where a name is not one resource's alone.
func appendEntries(entries []catalog.Entry, server string, list client.List, items []byte) []catalog.Entry {
	definitions, _ := wire.Elements(items)
	first, uses := len(entries), map[string]int{}
	for _, definition := range definitions {
		e := newEntry(server, list, definition)
		if entries = append(entries, e); e.Kind == catalog.KindResource {
			uses[e.Tool]++
		}
	}
	for i := first; i < len(entries); i++ {
		if e := &entries[i]; uses[e.Tool] > 1 || e.Tool == "" {
			e.Tool = e.Ref
		}
	}
	return entries
}

func newEntry(server string, list client.List, definition json.RawMessage) catalog.Entry {
	fields := wire.AsObject(definition)
	e := catalog.Entry{
		Server: server, Tool: fields.Text("name"), Title: fields.Text("title"), Description: fields.Text("description"),
		Definition: definition, Ref: fields.Text(list.Key()), ReadOnly: true,
	}
	switch list {
	case client.Tools:
		hints := fields.Object("annotations")
		e.Kind, e.Title = catalog.KindTool, cmp.Or(e.Title, hints.Text("title"))
		e.Destructive = string(hints.Get("destructiveHint")) == "true"
		e.ReadOnly = string(hints.Get("readOnlyHint")) == "true"
		e.Destructive = e.Destructive && !e.ReadOnly // the hint has no meaning for a tool that only reads
		if e.InputSchema = fields.Get("inputSchema"); wire.IsNull(e.InputSchema) {
			e.InputSchema = json.RawMessage(anyArguments)
		}
		if schema := fields.Get("outputSchema"); !wire.IsNull(schema) {
			e.OutputSchema = schema
		}
	case client.Prompts:
		e.Kind, e.InputSchema = catalog.KindPrompt, promptSchema(fields.Get("arguments"))
	case client.Resources:
		e.Kind, e.Keywords, e.InputSchema = catalog.KindResource, []string{e.Ref}, stringsSchema(nil)
	case client.Templates:
		e.Kind, e.Keywords, e.InputSchema = catalog.KindResource, []string{e.Ref}, templateSchema(e.Ref)
	}
	return e
}

func toolName(definition []byte) string { return wire.AsObject(definition).Text("name") }

// parameter is an argument of a prompt, or a variable of a resource template.
type parameter struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Required    bool   `json:"required"`
}

func promptSchema(arguments json.RawMessage) json.RawMessage {
	var parameters []parameter
	if !wire.IsNull(arguments) && json.Unmarshal(arguments, &parameters) != nil {
		return json.RawMessage(anyArguments)
	}
	return stringsSchema(parameters)
}

func templateSchema(uri string) json.RawMessage {
	template, err := uritemplate.New(uri)
	if err != nil {
		return json.RawMessage(anyArguments)
	}
	// The variables of a query, {?a,b}, may be left out.
	path, _, _ := strings.Cut(uri, "{?")
	path, _, _ = strings.Cut(path, "{&")
	required := map[string]bool{}
	if head, err := uritemplate.New(path); err == nil {
		for _, name := range head.Varnames() {
			required[name] = true
		}
	}
	var parameters []parameter
	for _, name := range template.Varnames() {
		parameters = append(parameters, parameter{Name: name, Required: required[name]})
	}
	return stringsSchema(parameters)
}

func stringsSchema(parameters []parameter) json.RawMessage {
	var properties wire.Object
	var required []string
	for _, p := range parameters {
		properties = properties.With(p.Name, catalog.JSON(struct {
			Type        string `json:"type"`
			Description string `json:"description,omitempty"`
		}{"string", p.Description}))
		if p.Required {
			required = append(required, p.Name)
		}
	}
	return catalog.JSON(struct {
		Type       string          `json:"type"`
		Properties json.RawMessage `json:"properties"`
		Required   []string        `json:"required,omitempty"`
	}{"object", properties.JSON(), required})
}
