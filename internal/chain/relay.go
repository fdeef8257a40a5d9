package chain

import (
	"encoding/json"
	"strings"

	"toolcrib/internal/catalog"
	"toolcrib/internal/wire"
)

// The core tools that pass a call on.
const (
	callTool         = "call_tool"
	callReadOnlyTool = "call_readonly_tool"
)

func relays(tool string) bool { return tool == callTool || tool == callReadOnlyTool }

// lookThrough makes a step of call_tool a step of the tool that it names, so
// that the check sees that tool, and gives the arguments meant for it. A name
// that is computed stays call_tool's to resolve.
func (s *step) lookThrough(arguments json.RawMessage) (json.RawMessage, error) {
	if !relays(s.tool) {
		return arguments, nil
	}
	fields := wire.AsObject(arguments)
	name, inner := fields.Text("name"), unquoted(fields.Get("arguments"))
	if name == "" || s.legacy != nil && strings.Contains(name, Placeholder) {
		return arguments, nil
	}
	if strays := fields.Without("name", "arguments", "search_id"); absent(inner) && len(strays) > 0 {
		return nil, invalid(`%q must go inside %s's own "arguments"`, catalog.Clip(strays[0].Key, 60), s.tool)
	}
	if absent(inner) || string(inner) == `""` {
		inner = json.RawMessage("{}")
	}
	if inner[0] != '{' || relays(name) {
		return arguments, nil
	}
	s.relay, s.tool = s.tool, name
	return inner, nil
}

// nested gives the call that the step makes of its tool.
func (s *step) nested(outer catalog.Call, tool string, arguments json.RawMessage) catalog.Call {
	call := outer.Nested(outer.Name, tool, arguments)
	call.ReadOnly = call.ReadOnly || s.relay == callReadOnlyTool
	return call
}

// spelledOut gives the step as it was written, with its tool's full name.
func (s *step) spelledOut() json.RawMessage {
	fields, name := wire.AsObject(s.source), wire.Quote(s.entry.Name)
	if s.relay == "" {
		return fields.With("tool", name).JSON()
	}
	return fields.With("arguments", wire.AsObject(unquoted(fields.Get("arguments"))).With("name", name).JSON()).JSON()
}
