package crib

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"toolcrib/internal/catalog"
	"toolcrib/internal/search"
)

// How many results a search gives.
const (
	DefaultLimit = 8
	MaxLimit     = 50
)

// FindRequest is a search. With neither Query nor Steps it asks for an overview.
type FindRequest struct {
	Caller catalog.Caller
	Query  string
	Steps  []string
	// Limit is DefaultLimit if 0, and at most MaxLimit.
	Limit  int
	Kind   catalog.Kind
	Server string

	// Only, unless nil, narrows the hits further.
	Only func(*catalog.Entry) bool
	// Direct leaves out the hits' prerequisites.
	Direct bool
	// Explain says why each hit ranks where it does.
	Explain bool
}

const findSchema = `{"type":"object","properties":{` +
	`"query":{"type":"string","description":"What you want to do, in plain words. Empty for an overview"},` +
	`"steps":{"type":"array","items":{"type":"string"},"description":"Best for a task with several parts: one short phrase for each"},` +
	`"limit":{"type":"integer","description":"Default 8, at most 50"},` +
	`"kind":{"type":"string","description":"Only this kind: tool, script, skill, chain…"},` +
	`"server":{"type":"string","description":"Only this server"}}}`

func (c *Crib) findTool() Tool {
	type arguments struct {
		Query, Server string
		Steps         []string
		Limit         float64 // some clients write 8.0
		Kind          catalog.Kind
	}
	return Tool{
		Entry: catalog.Entry{
			Name:        "find_tools",
			Description: "Search all tools, scripts and skills by what they do. Gives signatures to use with call_tool, and each hit's prerequisites.",
			InputSchema: json.RawMessage(findSchema),
			ReadOnly:    true, Conduit: true,
		},
		Toolset: CoreToolset,
		Run: Typed(func(ctx context.Context, call catalog.Call, args arguments) (catalog.Result, error) {
			found, err := c.Find(ctx, FindRequest{
				Caller: call.Caller, Query: args.Query, Steps: args.Steps,
				Limit: int(max(-1, min(args.Limit, MaxLimit))), Kind: args.Kind, Server: args.Server,
			})
			if err != nil {
				return nil, err
			}
			return catalog.Reply{Text: found.String(), Structured: found}.Result(), nil
		}),
	}
}

// Find searches the entries that the caller may see. The result is not redacted.
func (c *Crib) Find(ctx context.Context, request FindRequest) (*Found, error) {
	snapshot, err := c.Settled(ctx)
	if err != nil {
		return nil, err
	}
	query, err := request.parse(snapshot, c.Visible(request.Caller))
	if err != nil {
		return nil, err
	}
	found := &Found{SearchID: newID("s"), Results: []Hit{}}
	if query.Text == "" && len(query.Steps) == 0 {
		found.survey(snapshot, query)
		found.note(c.gaps(snapshot, request))
		return found, nil
	}
	// A secret pasted into a query must not reach an embeddings endpoint.
	query.Text = c.Redact(query.Text)
	for i, step := range query.Steps {
		query.Steps[i] = c.Redact(step)
	}
	ranking, err := c.finder.engine.Search(ctx, snapshot, query)
	if err != nil {
		return nil, err
	}
	found.fill(ranking, query, authoringHint(snapshot, query.Visible))
	found.note(c.gaps(snapshot, request))
	for _, searched := range c.finder.searched {
		searched(request, found)
	}
	return found, nil
}

func (r FindRequest) parse(snapshot *catalog.Snapshot, visible func(*catalog.Entry) bool) (search.Query, error) {
	q := search.Query{
		Text: strings.TrimSpace(r.Query), Limit: min(cmp.Or(r.Limit, DefaultLimit), MaxLimit),
		Visible: visible, Direct: r.Direct, Explain: r.Explain,
	}
	for _, step := range r.Steps {
		if step = strings.TrimSpace(step); step != "" {
			q.Steps = append(q.Steps, step)
		}
	}
	kind := catalog.Kind(strings.TrimSuffix(strings.ToLower(strings.TrimSpace(string(r.Kind))), "s"))
	server := strings.TrimSpace(r.Server)
	switch {
	case q.Limit < 0:
		return q, catalog.Errorf(catalog.Invalid, "the limit is negative").WithHint("Choose from 1 to %d.", MaxLimit)
	case len(q.Steps) > search.MostParts:
		return q, catalog.Errorf(catalog.Invalid, "there are %d steps, and a search takes at most %d", len(q.Steps), search.MostParts).
			WithHint("Search for the rest in another call.")
	case kind != "" && !slices.Contains(catalog.Kinds, kind):
		return q, catalog.Errorf(catalog.Invalid, "there is no kind %q", catalog.Clip(string(r.Kind), 100)).WithHint("Choose from %v.", catalog.Kinds)
	}
	if kind != "" || server != "" || r.Only != nil {
		q.Wanted = func(e *catalog.Entry) bool {
			return (kind == "" || e.Kind == kind) && (server == "" || strings.EqualFold(e.Server, server)) && (r.Only == nil || r.Only(e))
		}
	}
	return q, checkServer(snapshot, visible, server)
}

func checkServer(snapshot *catalog.Snapshot, visible func(*catalog.Entry) bool, server string) error {
	// A server that is at fault is no mistake of the caller's: the answer tells of it.
	if server == "" || slices.ContainsFunc(snapshot.Entries, func(e *catalog.Entry) bool { return strings.EqualFold(e.Server, server) && visible(e) }) ||
		slices.ContainsFunc(snapshot.Faults, func(f catalog.Fault) bool { return f.Subject == server && mayKnowOf(server, visible) }) {
		return nil
	}
	servers := map[string]bool{}
	for _, e := range snapshot.Entries {
		if e.Server != "" && visible(e) {
			servers[e.Server] = true
		}
	}
	err := catalog.Errorf(catalog.NotFound, "the catalog has nothing from a server named %q", catalog.Clip(server, 100))
	if len(servers) == 0 {
		return err.WithHint("Search without a server.")
	}
	return err.WithHint("Search without one, or choose from: %s", catalog.Clip(strings.Join(slices.Sorted(maps.Keys(servers)), ", "), 1000))
}

// authoringHint says how to write a missing tool, to a caller who may.
func authoringHint(snapshot *catalog.Snapshot, visible func(*catalog.Entry) bool) string {
	if create := snapshot.Entry("mcpbox_create_tool"); create != nil && visible(create) {
		return "Try other words, or write the missing tool in Python with " + create.Name + " (describe_tool says how)."
	}
	return "Try other words, or ask the person to add or write the missing tool."
}
