package graph

import (
	"slices"

	"toolcrib/internal/catalog"
)

// View is a part of the graph, ready to draw.
type View struct {
	// Root is the entry that the view is about, or "" for the whole graph.
	Root  string         `json:"root,omitempty"`
	Edges []catalog.Edge `json:"edges"`
	// Missing names the ends of edges that are not in the catalog.
	Missing []string `json:"missing,omitempty"`

	of *catalog.Snapshot
}

// Whole gives every edge that keep accepts.
func Whole(s *catalog.Snapshot, keep func(catalog.Edge) bool) View {
	return newView(s, "", s.Edges(), keep)
}

// Around gives the edges within depth steps from root, and those that reach it.
func Around(s *catalog.Snapshot, root string, depth int, keep func(catalog.Edge) bool) View {
	edges := slices.Clone(s.From(root))
	for _, reached := range s.Reach(root, depth-1, keep) {
		edges = append(edges, s.From(reached.To)...)
	}
	for _, edge := range s.To(root) {
		if !slices.Contains(edges, edge) {
			edges = append(edges, edge)
		}
	}
	return newView(s, root, edges, keep)
}

func newView(s *catalog.Snapshot, root string, edges []catalog.Edge, keep func(catalog.Edge) bool) View {
	view := View{Root: root, Edges: []catalog.Edge{}, of: s}
	for _, edge := range edges {
		missing := slices.DeleteFunc([]string{edge.From, edge.To}, func(name string) bool { return s.Entry(name) != nil })
		// A guess about something that is not here is of no use to anyone.
		if keep(edge) && (len(missing) == 0 || edge.Origin == catalog.Declared) {
			view.Edges, view.Missing = append(view.Edges, edge), append(view.Missing, missing...)
		}
	}
	slices.Sort(view.Missing)
	view.Missing = slices.Compact(view.Missing)
	return view
}

// nodes gives the names in the view, in the order of their first appearance.
func (v View) nodes() (names []string, number map[string]int) {
	number = map[string]int{}
	add := func(name string) {
		if _, seen := number[name]; !seen && name != "" {
			number[name], names = len(names), append(names, name)
		}
	}
	add(v.Root)
	for _, edge := range v.Edges {
		add(edge.From)
		add(edge.To)
	}
	return names, number
}
