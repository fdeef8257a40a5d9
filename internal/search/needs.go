package search

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"toolcrib/internal/catalog"
)

// How many edges from a hit its prerequisites may be, and more of them than any answer holds.
const deepest, mostNeeds = 6, 100

// needs gives hits' declared prerequisites.
type needs struct {
	graph  *catalog.Snapshot
	follow func(catalog.Edge) bool
	// demand is how many of the likely hits need an entry, the likelier counting more.
	demand map[string]float64
}

func newNeeds(graph, current *catalog.Snapshot, q Query, candidates []*candidate) needs {
	const likely, spread = 8, 0.15
	n := needs{graph: graph, demand: map[string]float64{}, follow: func(edge catalog.Edge) bool {
		needed := current.Entry(edge.To)
		return edge.Origin == catalog.Declared && isNeed(edge.Relation) && needed != nil && !needed.Unsearchable && q.Visible(needed)
	}}
	if q.Direct {
		return n
	}
	for _, c := range candidates[:min(len(candidates), likely)] {
		weight := math.Exp(float64(c.Score-candidates[0].Score) / spread)
		n.demand[c.Entry.Name] += weight
		for _, edge := range graph.Reach(c.Entry.Name, deepest, n.follow) {
			n.demand[edge.To] += weight
		}
	}
	return n
}

// of lists a hit's prerequisites, each after one that needs it. Those that
// other hits need too come first: they are of use whichever hit is the right one.
func (n needs) of(name string) (ordered []catalog.Edge) {
	depths := map[string]int{name: 0}
	var waiting []catalog.Edge
	for len(ordered) < mostNeeds {
		for _, edge := range n.graph.From(name) {
			if _, seen := depths[edge.To]; !seen && depths[name] < deepest && n.follow(edge) {
				depths[edge.To], waiting = depths[name]+1, append(waiting, edge)
			}
		}
		if len(waiting) == 0 {
			break
		}
		next := slices.MaxFunc(waiting, func(a, b catalog.Edge) int { return cmp.Compare(n.demand[a.To], n.demand[b.To]) })
		waiting = slices.DeleteFunc(waiting, func(edge catalog.Edge) bool { return edge.To == next.To })
		ordered, name = append(ordered, next), next.To
	}
	return ordered
}

// isNeed reports whether a relation says that its source does not work without its target.
func isNeed(relation string) bool {
	relation = strings.ToUpper(relation)
	return relation == catalog.Requires || relation == catalog.ExecutableVia || strings.HasSuffix(relation, "DEPENDS_ON")
}
