// Package graph infers edges that nobody declared, and draws the graph.
package graph

import "toolcrib/internal/catalog"

// Infer gives the edges that the entries' own descriptions and schemas show.
// It takes time in proportion to the catalog's size, and where the evidence
// fits many entries it gives no edge rather than a doubtful one.
func Infer(s *catalog.Snapshot) []catalog.Edge {
	var entries []*catalog.Entry
	for _, e := range s.Entries {
		if e.Kind != catalog.KindManagement && e.Kind != catalog.KindResource && e.Kind != catalog.KindPrompt {
			entries = append(entries, e)
		}
	}
	names, outputs := indexNames(entries), indexOutputs(entries)
	producing := map[string]bool{}
	for field := range outputs {
		producing[field.server] = true
	}
	var edges []catalog.Edge
	for _, e := range entries {
		// Reading a schema is the larger part of the work, and most hold no evidence.
		var params []param
		if producing[e.Server] || names.anyIn(e.Description, e) || names.anyIn(string(e.InputSchema), e) {
			params = paramsOf(e)
		}
		edges = append(edges, names.mentions(e, params)...)
		edges = append(edges, outputs.feeding(e, params)...)
	}
	return edges
}

// scoped is a name or a field within one server.
type scoped struct{ server, name string }
