package search

import (
	"slices"
	"strings"

	"toolcrib/internal/catalog"
)

// deepest is how many edges from a hit its prerequisites may be.
const deepest = 6

// assemble fills an answer: each hit, then what it needs, nearest first. It
// keeps a place for the best match of each of the caller's steps.
func (ix *index) assemble(snapshot *catalog.Snapshot, q Query, candidates []*candidate) []Hit {
	hits := make([]Hit, 0, q.Limit)
	listed := func(name string) bool {
		return slices.ContainsFunc(hits, func(h Hit) bool { return h.Entry.Name == name })
	}
	owed := map[string]bool{}
	for _, c := range candidates {
		if c.answersStep && len(owed) < q.Limit {
			owed[c.Entry.Name] = true
		}
	}
	add := func(hit Hit) bool {
		if name := hit.Entry.Name; listed(name) || !owed[name] && len(hits)+len(owed) >= q.Limit {
			return false
		}
		delete(owed, hit.Entry.Name)
		hits = append(hits, hit)
		return true
	}
	score := float32(1)
	for _, c := range candidates {
		if len(hits) == q.Limit {
			break
		}
		if c.Entry.Kind == catalog.KindManagement && c.Score < weakScore/2 && q.Wanted == nil {
			continue
		}
		hit := Hit{Entry: snapshot.Entry(c.Entry.Name), Score: max(0, min(score, c.Score))}
		if listed(c.neededBy) {
			hit.NeededBy, hit.Relation = c.neededBy, c.relation
		} else if q.Explain {
			hit.Why = c.source.why(c.position)
		}
		if !add(hit) {
			continue
		}
		if score = hit.Score; q.Direct {
			continue
		}
		for _, edge := range ix.prerequisites(snapshot, hit.Entry.Name, q.Visible) {
			if listed(edge.From) {
				add(Hit{Entry: snapshot.Entry(edge.To), Score: score, NeededBy: edge.From, Relation: edge.Relation})
			}
		}
	}
	return hits
}

func (ix *index) prerequisites(snapshot *catalog.Snapshot, name string, visible func(*catalog.Entry) bool) []catalog.Edge {
	return ix.snapshot.Reach(name, deepest, func(edge catalog.Edge) bool {
		needed := snapshot.Entry(edge.To)
		return edge.Origin == catalog.Declared && isNeed(edge.Relation) && needed != nil && !needed.Unsearchable && visible(needed)
	})
}

// isNeed reports whether a relation says that its source does not work without its target.
func isNeed(relation string) bool {
	relation = strings.ToUpper(relation)
	return relation == catalog.Requires || relation == catalog.ExecutableVia || strings.HasSuffix(relation, "DEPENDS_ON")
}
