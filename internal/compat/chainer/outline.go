package chainer

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
	"toolcrib/internal/crib"
)

// outline answers for a task that fits registered servers and none of their
// tools: it orders those servers, and leaves the choice of tools to the model.
func (a adapter) outline(ctx context.Context, caller catalog.Caller, query string, b *built) error {
	const primaryHits, leastFit, depth = 3, 0.2, 2
	snapshot, err := a.Settled(ctx)
	if err != nil {
		return err
	}
	visible := a.Visible(caller)
	wanted := func(e *catalog.Entry) bool {
		return e != nil && crib.DescribesServer(e) && !e.Unsearchable && visible(e)
	}
	found, err := a.Find(ctx, crib.FindRequest{Caller: caller, Query: query, Limit: primaryHits, Only: wanted, Direct: true})
	if err != nil {
		return err
	}
	var servers []*catalog.Entry
	add := func(e *catalog.Entry) {
		if !slices.Contains(servers, e) {
			servers = append(servers, e)
		}
	}
	for _, hit := range found.Results {
		if entry := snapshot.Entry(hit.Name); entry != nil && hit.Score >= leastFit {
			add(entry)
			for _, edge := range snapshot.Reach(hit.Name, depth, func(edge catalog.Edge) bool {
				return (edge.Relation == catalog.Requires || edge.Relation == catalog.OutputsTo) && wanted(snapshot.Entry(edge.To))
			}) {
				add(snapshot.Entry(edge.To))
			}
		}
	}
	if len(servers) == 0 {
		return catalog.Errorf(catalog.NotFound, "no tool in the catalog fits the task").
			WithHint("Name each step in the query, or find the tools with toolhub_search and write the mcpPath.")
	}
	for len(servers) > 0 {
		// In a cycle every server waits, and the first goes.
		next := max(0, slices.IndexFunc(servers, func(e *catalog.Entry) bool {
			return !slices.ContainsFunc(servers, func(other *catalog.Entry) bool { return precedes(snapshot, other, e) })
		}))
		server := servers[next]
		servers = slices.Delete(servers, next, next+1)
		b.Chain.ExecutionOrder, b.ToolHints[server.Tool] = append(b.Chain.ExecutionOrder, server.Tool), toolsOf(snapshot, visible, server)
		for _, later := range servers {
			if precedes(snapshot, server, later) {
				b.Chain.DataFlow = append(b.Chain.DataFlow, flow{From: server.Tool, To: later.Tool})
			}
		}
	}
	b.Chain.Steps, b.MCPChainFormat.MCPPath = json.RawMessage("[]"), json.RawMessage("[]")
	b.Message = "Nothing was run. No single tool fits the task, but these servers do, in this order. Choose their tools, and give the mcpPath to toolhub_chain."
	return nil
}

func precedes(snapshot *catalog.Snapshot, first, then *catalog.Entry) bool {
	linked := func(from, to *catalog.Entry, relation string) bool {
		return slices.ContainsFunc(snapshot.From(from.Name), func(edge catalog.Edge) bool { return edge.To == to.Name && edge.Relation == relation })
	}
	return first != then && (linked(then, first, catalog.Requires) || linked(first, then, catalog.OutputsTo))
}

// toolsOf names a registered server's tools, or says what is known of how to use it.
func toolsOf(snapshot *catalog.Snapshot, visible func(*catalog.Entry) bool, server *catalog.Entry) string {
	var names []string
	for _, e := range snapshot.Entries {
		if e.Kind.Acts() && crib.IsToolOf(e, server) && visible(e) {
			names = append(names, e.Name)
		}
	}
	return cmp.Or(catalog.Clip(strings.Join(names, ", "), 2000), gjson.GetBytes(server.Meta, "mcpCli.quickStart").Str, "only described; no server of this name is in the config")
}

func (b *built) describeOutline() string {
	lines := []string{b.Message}
	for _, name := range b.Chain.ExecutionOrder {
		lines = append(lines, "- "+name+": "+b.ToolHints[name])
	}
	return strings.Join(lines, "\n")
}
