package mcpserver

import (
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"toolcrib/internal/catalog"
	"toolcrib/internal/mcpserver/protocol"
	"toolcrib/internal/upstream"
	"toolcrib/internal/wire"
)

// aliasScheme begins "toolcrib:SERVER/URI", the address of a resource whose own
// URI another server has too.
const aliasScheme = "toolcrib:"

// listShape is how one kind of list is written, and which entries it holds.
type listShape struct {
	key  string
	kind catalog.Kind
	// address is the member by which a client names an item.
	address string
}

func shapeOf(listMethod string) listShape {
	switch listMethod {
	case wire.MethodListTools:
		return listShape{"tools", catalog.KindTool, "name"}
	case wire.MethodListPrompts:
		return listShape{"prompts", catalog.KindPrompt, "name"}
	case wire.MethodListResources:
		return listShape{"resources", catalog.KindResource, "uri"}
	}
	return listShape{"resourceTemplates", catalog.KindResource, "uriTemplate"}
}

// item gives an entry as its server sent it, or nil if it is not of this list.
func (s listShape) item(entry *catalog.Entry) wire.Object {
	if entry.Kind != s.kind {
		return nil
	}
	if item := wire.AsObject(entry.Definition); item.Get(s.address) != nil {
		return item
	}
	return nil
}

// offers gives the entries of these kinds that the caller may see.
func (t *toolbox) offers(ctx context.Context, caller catalog.Caller, kinds ...catalog.Kind) ([]*catalog.Entry, error) {
	snapshot, err := t.crib.Settled(ctx)
	if err != nil {
		return nil, err
	}
	var entries []*catalog.Entry
	visible := t.crib.Visible(caller)
	for _, entry := range snapshot.Entries {
		if slices.Contains(kinds, entry.Kind) && visible(entry) {
			entries = append(entries, entry)
		}
	}
	return entries, nil
}

// listOffers lists the prompts, resources or resource templates of every upstream.
func (t *toolbox) listOffers(ctx context.Context, r *protocol.Request) (json.RawMessage, error) {
	shape := shapeOf(r.Method)
	entries, err := t.offers(ctx, r.Caller, shape.kind)
	if err != nil {
		return nil, err
	}
	var items []wire.Object
	taken := map[string]bool{}
	for _, entry := range entries {
		item := shape.item(entry)
		switch {
		case item == nil:
			continue
		case entry.Kind == catalog.KindPrompt:
			item = item.With(shape.address, wire.Quote(entry.Name))
		case taken[entry.Ref]:
			item = item.With(shape.address, wire.Quote(aliasScheme+url.PathEscape(entry.Server)+"/"+entry.Ref))
		}
		// Clients drop the whole list over a resource with no name.
		if item.Text("name") == "" {
			item = item.With("name", wire.Quote(entry.Tool))
		}
		items, taken[entry.Ref] = append(items, item), true
	}
	return t.crib.RedactJSON(listResult(shape.key, items)), nil
}

// forward sends a request about a prompt or a resource to its server, under the server's own name for it.
func (t *toolbox) forward(ctx context.Context, r *protocol.Request) (json.RawMessage, error) {
	subject := r.Params
	if r.Method == wire.MethodComplete {
		subject = subject.Object("ref")
	}
	key, find := "uri", t.findResource
	if r.Method == wire.MethodGetPrompt || r.Method == wire.MethodComplete && subject.Text("type") == "ref/prompt" {
		key, find = "name", t.findPrompt
	}
	server, own, err := find(ctx, r.Caller, subject.Text(key))
	if err != nil {
		return nil, err
	}
	params := subject.With(key, wire.Quote(own))
	if r.Method == wire.MethodComplete {
		params = r.Params.With("ref", params.JSON())
		// We declare completions for all servers, and clients ask as the person types.
		if facts, err := t.crib.ServerFacts(ctx, server); err == nil && wire.AsObject(facts.Capabilities).Get("completions") == nil {
			return json.RawMessage(`{"completion":{"values":[]}}`), nil
		}
	}
	return t.crib.Forward(ctx, server, r.Method, params.JSON(), onBehalf(r))
}

func (t *toolbox) findPrompt(ctx context.Context, caller catalog.Caller, name string) (server, own string, err error) {
	prompts, err := t.offers(ctx, caller, catalog.KindPrompt)
	if err != nil {
		return "", "", err
	}
	if at := slices.IndexFunc(prompts, func(e *catalog.Entry) bool { return e.Name == name || e.Spelled() == name }); at >= 0 {
		return prompts[at].Server, prompts[at].Ref, nil
	}
	return "", "", catalog.Errorf(catalog.NotFound, "no prompt is named %q", catalog.Clip(name, 200)).WithHint("prompts/list gives the names.")
}

func (t *toolbox) findResource(ctx context.Context, caller catalog.Caller, uri string) (server, own string, err error) {
	entries, err := t.offers(ctx, caller, catalog.KindResource, catalog.KindTool)
	if err != nil {
		return "", "", err
	}
	if alias, ok := strings.CutPrefix(uri, aliasScheme); ok {
		escaped, own, _ := strings.Cut(alias, "/")
		if at := slices.IndexFunc(entries, func(e *catalog.Entry) bool { return url.PathEscape(e.Server) == escaped }); at >= 0 {
			return entries[at].Server, own, nil
		}
	}
	resources := slices.DeleteFunc(entries, func(e *catalog.Entry) bool { return e.Kind != catalog.KindResource })
	at := slices.IndexFunc(resources, func(e *catalog.Entry) bool { return e.Ref == uri })
	if at < 0 {
		at = slices.IndexFunc(resources, func(e *catalog.Entry) bool { return upstream.Expands(e, uri) })
	}
	if at >= 0 {
		return resources[at].Server, uri, nil
	}
	// A tool's result may link to a resource that no list has; one server alone using its scheme is a safe guess.
	scheme, _, _ := strings.Cut(uri, ":")
	alike := slices.DeleteFunc(resources, func(e *catalog.Entry) bool { return !strings.HasPrefix(e.Ref, scheme+":") })
	if len(alike) > 0 && !slices.ContainsFunc(alike, func(e *catalog.Entry) bool { return e.Server != alike[0].Server }) {
		return alike[0].Server, uri, nil
	}
	unknown := protocol.Errorf(wire.CodeResourceNotFound, "no server lists the resource %q; to ask one anyway, read %sSERVER/URI", catalog.Clip(uri, 200), aliasScheme)
	unknown.Data = catalog.JSON(map[string]string{"uri": uri})
	return "", "", unknown
}

func (t *toolbox) Subscribe(ctx context.Context, r *protocol.Request, uri string, updated func(json.RawMessage)) (stop func(), err error) {
	server, own, err := t.findResource(ctx, r.Caller, uri)
	if err != nil {
		return nil, err
	}
	alias := strings.TrimSuffix(uri, own)
	return t.crib.SubscribeAs(ctx, r.Caller, server, own, func(params json.RawMessage) {
		fields := wire.AsObject(params)
		updated(fields.With("uri", wire.Quote(alias+fields.Text("uri"))).JSON())
	})
}
