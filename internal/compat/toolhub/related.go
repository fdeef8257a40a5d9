package toolhub

import (
	"cmp"
	"context"
	"slices"

	"toolcrib/internal/catalog"
	"toolcrib/internal/registry"
)

// neighbourhood reads the graph as one caller may see it.
type neighbourhood struct {
	*catalog.Snapshot
	shown func(*catalog.Entry) bool
}

// reach gives the entries within depth steps of one, each once, the nearest first.
func (n neighbourhood) reach(name string, depth int, follow func(catalog.Edge) bool) []entry {
	var reached []entry
	for _, edge := range n.Reach(name, depth, func(edge catalog.Edge) bool { return n.shown(n.Entry(edge.To)) && follow(edge) }) {
		found, from := entryOf(n.Entry(edge.To)), edge.From
		if e := n.Entry(from); e != nil {
			from = e.GivenName()
		}
		found.Metadata.Source, found.Metadata.RelationFrom, found.Metadata.RelationType = "knowledge-graph", from, edge.Relation
		reached = append(reached, found)
	}
	return reached
}

// depthFirst puts each of reach's entries right after the one that led to it.
func depthFirst(reached []entry) (ordered []entry) {
	below := map[string][]entry{}
	for _, e := range reached {
		below[e.Metadata.RelationFrom] = append(below[e.Metadata.RelationFrom], e)
	}
	var visit func(name string)
	visit = func(name string) {
		next := below[name]
		delete(below, name)
		for _, e := range next {
			ordered = append(ordered, e)
			visit(e.Name)
		}
	}
	for _, e := range reached {
		visit(e.Metadata.RelationFrom)
	}
	return ordered
}

func isPrerequisite(edge catalog.Edge) bool { return edge.Relation == catalog.Requires }

// isFirm leaves out the loose relations that were only inferred, which would crowd an answer.
func isFirm(edge catalog.Edge) bool { return edge.Origin == catalog.Declared || isPrerequisite(edge) }

type expandArguments struct {
	Name      string   `json:"tool_name"`
	Depth     int      `json:"depth"`
	Relations []string `json:"relation_types"`
	Format    string   `json:"response_format"`
}

type dependency struct {
	Name         string `json:"name"`
	Type         string `json:"type"`
	Description  string `json:"description"`
	Relation     string `json:"relation"`
	From         string `json:"from"`
	AgentWritten bool   `json:"agentWritten,omitempty"`
}

func (a adapter) expand(ctx context.Context, call catalog.Call, arguments expandArguments) (catalog.Result, error) {
	snapshot, err := a.Settled(ctx)
	if err != nil {
		return nil, err
	}
	// A name that is in no source may still have edges, and else has an empty answer.
	name := arguments.Name
	if start, err := a.Resolve(ctx, call.Caller, name); err == nil {
		name = start.Name
	} else if catalog.CodeOf(err) != catalog.NotFound {
		return nil, err
	}
	reached := neighbourhood{snapshot, a.shownTo(call.Caller)}.reach(name, cmp.Or(arguments.Depth, 2), func(edge catalog.Edge) bool {
		return len(arguments.Relations) == 0 ||
			slices.ContainsFunc(arguments.Relations, func(label string) bool { return registry.Relation(label) == edge.Relation })
	})
	reached = depthFirst(reached)
	dependencies := make([]dependency, len(reached))
	for i, e := range reached {
		dependencies[i] = dependency{e.Name, e.Type, e.Description, e.Metadata.RelationType, e.Metadata.RelationFrom, e.Metadata.AgentWritten}
	}
	return reply(struct {
		Tool         string       `json:"tool"`
		Dependencies []dependency `json:"dependencies"`
		TotalCount   int          `json:"totalCount"`
	}{arguments.Name, dependencies, len(dependencies)}, arguments.Format, func(page *markdown) {
		page.entries("Dependencies of "+arguments.Name, reached)
	}), nil
}
