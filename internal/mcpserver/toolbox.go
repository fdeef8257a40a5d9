package mcpserver

import (
	"context"
	"encoding/json"
	"slices"

	"toolcrib/internal/catalog"
	"toolcrib/internal/crib"
	"toolcrib/internal/mcpserver/protocol"
	"toolcrib/internal/wire"
)

const toolboxCapabilities = `{"tools":{"listChanged":true},"prompts":{"listChanged":true},` +
	`"resources":{"listChanged":true,"subscribe":true},"completions":{},"logging":{}}`

const coreInstructions = "toolcrib holds all of the user's tools, scripts and skills: many more than are listed. " +
	"Search first: before you say that you cannot do something, describe the need to find_tools " +
	"(for a task of several parts, give steps). A hit's signature is enough to run it with call_tool, " +
	"or with call_readonly_tool if it only reads. To pass data between tools without reading it, use run_chain. " +
	"If nothing fits, you can write the missing tool in Python: search for \"create a new tool\". " +
	"When a call waits for approval, give the person the link and call again after they approve."

// toolbox is the whole catalog as one MCP server.
type toolbox struct {
	crib     *crib.Crib
	toolsets []string
	watcher  *listWatcher
}

func newToolbox(c *crib.Crib, toolsets []string, manyClients bool) *toolbox {
	t := &toolbox{crib: c, toolsets: toolsets}
	t.watcher = newListWatcher(c, t.list)
	t.watcher.follow(wire.MethodListTools)
	if manyClients {
		t.watcher.follow(wire.MethodListPrompts, wire.MethodListResources, wire.MethodListTemplates)
	}
	return t
}

func (t *toolbox) lists(toolset string) bool { return slices.Contains(t.toolsets, toolset) }

func (t *toolbox) Describe(context.Context, *protocol.Request) (protocol.Description, error) {
	about := protocol.Description{Info: serverInfo(), Capabilities: json.RawMessage(toolboxCapabilities)}
	if t.lists(crib.CoreToolset) {
		about.Instructions = coreInstructions
	}
	return about, nil
}

func (t *toolbox) Handle(ctx context.Context, r *protocol.Request) (json.RawMessage, error) {
	switch r.Method {
	case wire.MethodCallTool:
		return t.callTool(ctx, r)
	case wire.MethodListTools, wire.MethodListPrompts, wire.MethodListResources, wire.MethodListTemplates:
		if r.Params.Text("cursor") != "" {
			return nil, protocol.Errorf(catalog.RPCInvalidParams, "the list comes in one page; ask without a cursor")
		}
		t.watcher.follow(r.Method)
		return t.list(ctx, r)
	case wire.MethodGetPrompt, wire.MethodReadResource, wire.MethodComplete:
		return t.forward(ctx, r)
	}
	return nil, protocol.UnknownMethod(r.Method)
}

func (t *toolbox) Watch(ctx context.Context, caller catalog.Caller, changed func(method string)) (stop func()) {
	return t.watcher.watch(ctx, caller, changed).stop
}

func (t *toolbox) list(ctx context.Context, r *protocol.Request) (json.RawMessage, error) {
	if r.Method != wire.MethodListTools {
		return t.listOffers(ctx, r)
	}
	entries, err := t.crib.Listed(ctx, r.Caller, t.toolsets)
	if err != nil {
		return nil, err
	}
	tools, foreign := make([]wire.Object, len(entries)), false
	for i, entry := range entries {
		tools[i] = mendTool(toolDefinition(entry), r.Modern)
		foreign = foreign || entry.Kind != catalog.KindManagement
	}
	// Our own tools hold no secret, and redaction may have to wait for the OS keyring.
	if foreign {
		return t.crib.RedactJSON(listResult("tools", tools)), nil
	}
	return listResult("tools", tools), nil
}

func (t *toolbox) callTool(ctx context.Context, r *protocol.Request) (json.RawMessage, error) {
	call, err := toolCall(r)
	if err != nil {
		return nil, err
	}
	entry := t.listedEntry(ctx, r.Caller, call.Name)
	// A client holds a result against the output schema, which a page would miss.
	typed := entry != nil && entry.OutputSchema != nil
	call.Paged = t.lists(crib.CoreToolset) && !typed
	result, err := t.crib.Call(ctx, call)
	switch {
	case err == nil:
		return json.RawMessage(result), nil
	case ctx.Err() != nil, clientMustAct(err), catalog.CodeOf(err) == catalog.NotFound && !t.exists(ctx, call.Name):
		return nil, err
	}
	return errorResult(err, typed), nil
}

func (t *toolbox) exists(ctx context.Context, name string) bool {
	snapshot, err := t.crib.Snapshot(ctx)
	return err != nil || len(snapshot.Candidates(name)) > 0
}

// listedEntry gives the entry if the client was shown its own schemas.
func (t *toolbox) listedEntry(ctx context.Context, caller catalog.Caller, name string) *catalog.Entry {
	all, pinned := t.lists(crib.AllToolset), t.crib.Config().Pinned
	if !all && len(pinned) == 0 {
		return nil
	}
	snapshot, err := t.crib.Snapshot(ctx)
	if err != nil {
		return nil // the call will say why
	}
	if entry := snapshot.Entry(name); entry != nil && (all || slices.ContainsFunc(pinned, entry.Matches)) && t.crib.Visible(caller)(entry) {
		return entry
	}
	return nil
}

func (t *toolbox) InputSchema(ctx context.Context, caller catalog.Caller, tool string) json.RawMessage {
	if entry := t.listedEntry(ctx, caller, tool); entry != nil {
		return entry.InputSchema
	}
	return nil
}
