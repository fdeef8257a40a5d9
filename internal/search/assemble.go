package search

import (
	"slices"

	"toolcrib/internal/catalog"
)

// assemble fills an answer: each hit, then what it needs. It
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
	score, needs := float32(1), newNeeds(ix.snapshot, snapshot, q, candidates)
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
		for _, edge := range needs.of(hit.Entry.Name) {
			if listed(edge.From) {
				add(Hit{Entry: snapshot.Entry(edge.To), Score: score, NeededBy: edge.From, Relation: edge.Relation})
			}
		}
	}
	return hits
}
