package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"toolcrib/internal/catalog"
	"toolcrib/internal/crib"
	"toolcrib/internal/mcpserver/protocol"
	"toolcrib/internal/upstream"
	"toolcrib/internal/wire"
)

// standIn serves one upstream under its own names. Its calls still pass the door.
type standIn struct {
	crib    *crib.Crib
	server  string
	watcher *listWatcher
}

func newStandIn(c *crib.Crib, server string) (*standIn, error) {
	servers := c.Config().Servers
	if settings, known := servers[server]; !known {
		return nil, upstream.NoSuchServer(server, slices.Sorted(maps.Keys(servers)))
	} else if settings.Disabled {
		return nil, catalog.Errorf(catalog.Invalid, "server %q is disabled", server).WithHint("Run: toolcrib server enable %s", server)
	}
	c.ServeOnly(server)
	s := &standIn{crib: c, server: server}
	s.watcher = newListWatcher(c, s.list)
	s.watcher.follow(wire.MethodListTools, wire.MethodListPrompts, wire.MethodListResources, wire.MethodListTemplates)
	return s, nil
}

func (s *standIn) Describe(ctx context.Context, _ *protocol.Request) (protocol.Description, error) {
	facts, err := s.crib.ServerFacts(ctx, s.server)
	if err != nil {
		return protocol.Description{}, err
	}
	// Tasks are not relayed. The lists may change with the policy, whatever the server does.
	capabilities := wire.AsObject(facts.Capabilities).Without("tasks")
	if extensions := capabilities.Object("extensions"); extensions != nil {
		capabilities = capabilities.With("extensions", extensions.Without("io.modelcontextprotocol/tasks").JSON())
	}
	for _, name := range []string{"tools", "prompts", "resources"} {
		if offered := capabilities.Object(name); offered != nil {
			capabilities = capabilities.With(name, offered.With("listChanged", json.RawMessage("true")).JSON())
		}
	}
	about := protocol.Description{Info: facts.Info, Capabilities: capabilities.JSON(), Instructions: facts.Instructions}
	if info := wire.AsObject(about.Info); info.Get("name") == nil || info.Get("version") == nil {
		about.Info = serverInfo()
	}
	return about, nil
}

func (s *standIn) Handle(ctx context.Context, r *protocol.Request) (json.RawMessage, error) {
	switch r.Method {
	case wire.MethodCallTool:
		return s.callTool(ctx, r)
	case wire.MethodListTools, wire.MethodListPrompts, wire.MethodListResources, wire.MethodListTemplates:
		return s.list(ctx, r)
	case wire.MethodGetPrompt, wire.MethodReadResource, wire.MethodComplete:
	default:
		// Nobody knows what a server's own method does, so no pattern short of all can vouch for it.
		if limits := r.Caller.Patterns; limits != nil && !slices.Contains(limits, "*") {
			return nil, protocol.UnknownMethod(r.Method)
		}
	}
	return s.crib.Forward(ctx, s.server, r.Method, r.Params.JSON(), onBehalf(r))
}

func (s *standIn) list(ctx context.Context, r *protocol.Request) (json.RawMessage, error) {
	facts, err := s.crib.ServerFacts(ctx, s.server)
	if err != nil {
		return nil, err
	}
	entries, err := s.crib.EntriesOf(ctx, r.Caller, s.server)
	if err != nil {
		return nil, err
	}
	shape := shapeOf(r.Method)
	var items []wire.Object
	for _, entry := range entries {
		if item := shape.item(entry); item != nil && shape.kind == catalog.KindTool {
			items = append(items, mendTool(item, r.Modern))
		} else if item != nil {
			items = append(items, item)
		}
	}
	if capability, _, _ := strings.Cut(r.Method, "/"); items == nil && wire.AsObject(facts.Capabilities).Get(capability) == nil {
		return nil, protocol.UnknownMethod(r.Method)
	}
	return s.crib.RedactJSON(listResult(shape.key, items)), nil
}

func (s *standIn) callTool(ctx context.Context, r *protocol.Request) (json.RawMessage, error) {
	call, err := toolCall(r)
	if err != nil {
		return nil, err
	}
	entry := s.tool(ctx, call.Name)
	if entry == nil {
		// Its server may not have started yet.
		shown, err := s.crib.EntriesOf(ctx, r.Caller, s.server)
		if err != nil {
			return nil, err
		}
		if entry = s.tool(ctx, call.Name); entry == nil {
			return nil, unknownTool(call.Name, shown)
		}
	}
	call.Name = entry.Name
	result, err := s.crib.Call(ctx, call)
	if _, serversOwn := errors.AsType[*catalog.RPCError](err); err == nil || serversOwn || ctx.Err() != nil {
		return json.RawMessage(result), err
	}
	return errorResult(err, entry.OutputSchema != nil), nil
}

// tool finds one of the server's tools by its own name, and never another server's.
func (s *standIn) tool(ctx context.Context, name string) *catalog.Entry {
	snapshot, err := s.crib.Snapshot(ctx)
	if err != nil {
		return nil
	}
	isIt := func(e *catalog.Entry) bool {
		return e != nil && e.Kind == catalog.KindTool && e.Server == s.server && e.Tool == name
	}
	if usual := snapshot.Entry(catalog.Name(s.server, name)); isIt(usual) {
		return usual
	}
	if at := slices.IndexFunc(snapshot.Entries, isIt); at >= 0 {
		return snapshot.Entries[at]
	}
	return nil
}

func unknownTool(name string, shown []*catalog.Entry) error {
	var unprefixed catalog.Listing
	for _, entry := range shown {
		if entry.Kind == catalog.KindTool {
			unprefixed.Entries = append(unprefixed.Entries, catalog.Entry{Name: entry.Tool, Tool: entry.Tool})
		}
	}
	err := catalog.Errorf(catalog.NotFound, "no tool is named %q", catalog.Clip(name, 200))
	if near := catalog.NewSnapshot(unprefixed).Nearest(name, func(*catalog.Entry) bool { return true }); near != nil {
		return err.WithHint("Nearest names: %s.", strings.Join(near, ", "))
	}
	return err.WithHint("tools/list gives the names.")
}

func (s *standIn) InputSchema(ctx context.Context, caller catalog.Caller, tool string) json.RawMessage {
	if entry := s.tool(ctx, tool); entry != nil && s.crib.Visible(caller)(entry) {
		return entry.InputSchema
	}
	return nil
}

func (s *standIn) Watch(ctx context.Context, caller catalog.Caller, changed func(method string)) (stop func()) {
	w := s.watcher.watch(ctx, caller, changed)
	unwatch := s.crib.WatchServer(s.server, func(method string, _ json.RawMessage) { s.watcher.relay(w, method) })
	return func() {
		unwatch()
		w.stop()
	}
}

func (s *standIn) Subscribe(ctx context.Context, r *protocol.Request, uri string, updated func(json.RawMessage)) (stop func(), err error) {
	return s.crib.SubscribeAs(ctx, r.Caller, s.server, uri, updated)
}
