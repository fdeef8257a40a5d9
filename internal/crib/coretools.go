package crib

import (
	"context"
	"encoding/json"
	"strings"

	"toolcrib/internal/catalog"
	"toolcrib/internal/schema"
	"toolcrib/internal/wire"
)

const callSchema = `{"type":"object","properties":{"name":{"type":"string"},` +
	`"arguments":{"type":"object","description":"The tool's arguments, or a JSON string of them"},` +
	`"search_id":{"type":"string","description":"From find_tools"}},"required":["name"]}`

func (c *Crib) openCoreTools(context.Context) error {
	c.AddTools(Tool{
		Entry: catalog.Entry{
			Name:        "describe_tool",
			Description: "Get a tool's full description, schema and related tools, or a skill's text.",
			InputSchema: json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"}},"required":["name"]}`),
			ReadOnly:    true, Conduit: true,
		},
		Toolset: CoreToolset,
		Run: Typed(func(ctx context.Context, call catalog.Call, args struct{ Name string }) (catalog.Result, error) {
			description, err := c.Describe(ctx, call.Caller, args.Name)
			if err != nil {
				return nil, err
			}
			return catalog.Reply{Text: description.String(), Structured: description}.Result(), nil
		}),
	}, c.callTool(catalog.Entry{
		Name:        "call_tool",
		Description: "Call any tool that find_tools found.",
	}), c.callTool(catalog.Entry{
		Name:        "call_readonly_tool",
		Description: "Like call_tool, but refuses a tool that is not known to be read-only.",
		ReadOnly:    true,
	}))
	return nil
}

func (c *Crib) callTool(entry catalog.Entry) Tool {
	entry.InputSchema, entry.Conduit = json.RawMessage(callSchema), true
	return Tool{Entry: entry, Toolset: CoreToolset, relays: true, Run: func(ctx context.Context, call catalog.Call) (catalog.Result, error) {
		inner, err := unwrapCall(call)
		if err != nil {
			return nil, err
		}
		inner.ReadOnly = call.ReadOnly || entry.ReadOnly
		return c.Call(ctx, inner)
	}}
}

// unwrapCall reads call_tool's arguments in one pass, and leaves the inner ones as bytes.
func unwrapCall(call catalog.Call) (catalog.Call, error) {
	inner := call
	inner.Name, inner.Arguments = "", nil
	var strays []string
	for _, field := range wire.AsObject(call.Arguments) {
		switch field.Key {
		case "name":
			inner.Name = wire.Text(field.Value)
		case "arguments":
			inner.Arguments = field.Value
		case "search_id":
			inner.SearchID = wire.Text(field.Value)
		default:
			strays = append(strays, field.Key)
		}
	}
	cause := ""
	switch {
	case inner.Name == "":
		cause = `"name" is required (expected string)`
	case len(strays) > 0 && inner.Arguments == nil:
		// Dropping them would run the tool with its defaults, which the caller did not mean.
		cause = catalog.Clip(strings.Join(strays, ", "), 200) + ` must go inside "arguments"`
	case inner.Name == "call_tool" || inner.Name == "call_readonly_tool":
		cause = `"name" must be the tool to run, not ` + inner.Name
	default:
		return inner, nil
	}
	return inner, catalog.Errorf(catalog.Invalid, "invalid arguments for %s: %s", call.Name, cause).
		WithHint("Call it as %s", schema.Signature(call.Name, json.RawMessage(callSchema)))
}
