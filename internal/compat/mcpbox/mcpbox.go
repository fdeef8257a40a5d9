// Package mcpbox speaks the tools of MCPBox, and reads its export files. It
// translates, and holds no logic.
package mcpbox

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/pretty"

	"toolcrib/internal/authored"
	"toolcrib/internal/catalog"
	"toolcrib/internal/crib"
	"toolcrib/internal/wire"
)

// Tools gives the adapter's tools.
func Tools(c *crib.Crib) []crib.Tool {
	a := adapter{c.Authored(), c}
	return slices.Concat(a.serverTools(), a.codeTools(), a.reviewTools(), a.sourceTools())
}

type adapter struct {
	*authored.Service
	crib *crib.Crib
}

// arguments has the arguments of all the tools; each tool's schema says which are its own.
type arguments struct {
	call catalog.Call

	authored.Change
	ServerID string   `json:"server_id"`
	ToolID   string   `json:"tool_id"`
	ToolIDs  []string `json:"tool_ids"`
	SourceID string   `json:"source_id"`

	Page     int `json:"page"`
	PageSize int `json:"page_size"`
	Limit    int `json:"limit"`
	Version  int `json:"version"`
	Port     int `json:"port"`

	Source        string          `json:"code"`
	Arguments     json.RawMessage `json:"arguments"`
	Module        string          `json:"module_name"`
	Package       string          `json:"package"`
	Host          string          `json:"host"`
	Justification string          `json:"justification"`
	Key           string          `json:"key"`
	ToolNames     []string        `json:"tool_names"`
}

func (in arguments) description() string {
	if in.Description == nil {
		return ""
	}
	return *in.Description
}

type (
	reply   = map[string]any
	handler func(context.Context, arguments) (reply, error)
)

// effect is what a tool does to what is stored.
type effect int

const (
	reads effect = iota
	writes
	destroys
)

// param is an argument; a name that ends in "*" is required.
type param struct{ name, kind, description string }

var (
	serverID = param{"server_id*", "string", "The server's id or name."}
	toolID   = param{"tool_id*", "string", "The tool's id, or its name as server__tool."}
)

func define(name string, does effect, run handler, description string, params ...param) crib.Tool {
	return crib.Tool{
		Entry: catalog.Entry{
			Name: "mcpbox_" + name, Description: description, InputSchema: schemaOf(params),
			ReadOnly: does == reads, Destructive: does == destroys,
		},
		Toolset: crib.MCPBoxToolset, ErrorPrefix: "Error: ",
		Run: crib.Typed(func(ctx context.Context, call catalog.Call, in arguments) (catalog.Result, error) {
			in.call = call
			answer, err := run(ctx, in)
			if err != nil {
				return nil, err
			}
			encoded := catalog.JSON(answer)
			text := pretty.PrettyOptions(encoded, &pretty.Options{Indent: "  ", Width: 80})
			return catalog.Reply{Text: strings.TrimSpace(string(text)), Structured: encoded}.Result(), nil
		}),
	}
}

// askedAs adds the words in which agents look for a tool.
func askedAs(tool crib.Tool, phrases ...string) crib.Tool {
	tool.Keywords = phrases
	return tool
}

func schemaOf(params []param) json.RawMessage {
	type property struct {
		Type        string `json:"type"`
		Items       reply  `json:"items,omitempty"`
		Description string `json:"description"`
	}
	var properties wire.Object
	var required []string
	for _, p := range params {
		name, starred := strings.CutSuffix(p.name, "*")
		if starred {
			required = append(required, name)
		}
		field := property{Type: p.kind, Description: p.description}
		if p.kind == "array" {
			field.Items = reply{"type": "string"}
		}
		properties = append(properties, wire.Field{Key: name, Value: catalog.JSON(field)})
	}
	return catalog.JSON(struct {
		Type       string          `json:"type"`
		Properties json.RawMessage `json:"properties"`
		Required   []string        `json:"required,omitempty"`
	}{"object", properties.JSON(), required})
}

// onServer and onTool look up what a tool's arguments name.
func (a adapter) onServer(run func(context.Context, arguments, authored.Server) (reply, error)) handler {
	return func(ctx context.Context, in arguments) (reply, error) {
		server, err := a.Server(ctx, in.ServerID)
		if err != nil {
			return nil, err
		}
		return run(ctx, in, server)
	}
}

func (a adapter) onTool(run func(context.Context, arguments, authored.Tool) (reply, error)) handler {
	return func(ctx context.Context, in arguments) (reply, error) {
		tool, err := a.Tool(ctx, in.ToolID)
		if err != nil {
			return nil, err
		}
		return run(ctx, in, tool)
	}
}

func done(message string, fields reply) reply {
	fields["success"], fields["message"] = true, message
	return fields
}

// rows gives a reply for each item, but none where row gives nil. It is never null.
func rows[T any](items []T, row func(T) reply) []reply {
	all := []reply{}
	for _, item := range items {
		if one := row(item); one != nil {
			all = append(all, one)
		}
	}
	return all
}

// orNull gives null for a zero value.
func orNull[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}

func stamp(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UTC().Format("2006-01-02T15:04:05.000Z")
}
