package search

import (
	"slices"

	"toolcrib/internal/catalog"
)

// supply is an entry that seems to give a hit something that it needs.
type supply struct{ name, relation string }

// suppliersOf reads the edges that nobody declared: a description that says to
// call another tool first, or an output that is one of the hit's arguments.
func suppliersOf(snapshot *catalog.Snapshot, name string) []supply {
	var found []supply
	for _, edge := range snapshot.From(name) {
		if edge.Origin == catalog.Inferred && isNeed(edge.Relation) {
			found = append(found, supply{edge.To, edge.Relation})
		}
	}
	for _, edge := range snapshot.To(name) {
		if edge.Origin == catalog.Inferred && edge.Relation == catalog.OutputsTo && edge.Param != "" {
			found = append(found, supply{edge.From, edge.Relation})
		}
	}
	return found
}

// raiseSuppliers gives the suppliers of the best candidates a share of their
// standing. An inference may be wrong, so unlike a declared prerequisite it
// takes no place from a candidate that is likelier than itself.
func (ix *index) raiseSuppliers(candidates []*candidate, limit int, whole *Scoring) []*candidate {
	for _, hit := range slices.Clone(candidates[:min(len(candidates), limit)]) {
		suppliers := suppliersOf(ix.snapshot, hit.Entry.Name)
		for _, supplier := range suppliers {
			position, allowed := whole.positionOf(supplier.name)
			if !allowed {
				continue
			}
			at := slices.IndexFunc(candidates, func(c *candidate) bool { return c.position == position })
			if at < 0 {
				at, candidates = len(candidates), append(candidates, &candidate{Match: Match{ix.entries[position], 0, position}, source: whole})
			}
			if c, share := candidates[at], hit.standing*supplierShare/float32(len(suppliers)); share > c.standing {
				c.standing, c.neededBy, c.relation, c.Score = share, hit.Entry.Name, supplier.relation, hit.Score
			}
		}
	}
	sortCandidates(candidates)
	return candidates
}
