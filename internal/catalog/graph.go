package catalog

type graph struct {
	edges   []Edge
	out, in map[string][]Edge
}

// newGraph gives each end its catalog name where it has exactly one, and keeps
// the first of edges that repeat.
func newGraph(s *Snapshot, edges []Edge) *graph {
	g := &graph{out: map[string][]Edge{}, in: map[string][]Edge{}}
	seen := map[[3]string]bool{}
	for _, edge := range edges {
		edge.From, edge.To = s.canonical(edge.From), s.canonical(edge.To)
		key := [3]string{edge.From, edge.To, edge.Relation}
		if seen[key] || edge.From == edge.To {
			continue
		}
		seen[key] = true
		g.edges = append(g.edges, edge)
		g.out[edge.From] = append(g.out[edge.From], edge)
		g.in[edge.To] = append(g.in[edge.To], edge)
	}
	return g
}

func (s *Snapshot) canonical(name string) string {
	if s.byName[name] != nil {
		return name
	}
	if found := s.Candidates(name); len(found) == 1 {
		return found[0].Name
	}
	return name
}

// Edges gives every edge: the declared ones first, in the order of declaration.
func (s *Snapshot) Edges() []Edge { return s.graph().edges }

// From gives the edges that leave an entry.
func (s *Snapshot) From(name string) []Edge { return s.graph().out[name] }

// To gives the edges that reach an entry.
func (s *Snapshot) To(name string) []Edge { return s.graph().in[name] }

// Reach follows outgoing edges breadth first, at most depth steps, and gives
// the edge by which each entry was first reached. Dangling edges, and those
// that follow rejects, lead nowhere.
func (s *Snapshot) Reach(name string, depth int, follow func(Edge) bool) []Edge {
	var reached []Edge
	seen := map[string]bool{name: true}
	for level := []string{name}; depth > 0 && len(level) > 0; depth-- {
		var next []string
		for _, from := range level {
			for _, edge := range s.From(from) {
				if !seen[edge.To] && s.byName[edge.To] != nil && follow(edge) {
					seen[edge.To] = true
					reached, next = append(reached, edge), append(next, edge.To)
				}
			}
		}
		level = next
	}
	return reached
}
