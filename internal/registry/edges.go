package registry

import (
	"cmp"
	"strings"

	"toolcrib/internal/catalog"
)

// Key is what makes two edges the same one.
type Key struct{ From, To, Relation string }

// KeyOf gives an edge's key, whichever way its ends are spelled.
func KeyOf(s *catalog.Snapshot, edge catalog.Edge) Key {
	return Key{lastingName(s, edge.From), lastingName(s, edge.To), edge.Relation}
}

// lastingName gives the spelling that will go on meaning the same entry: a bare
// tool name may become ambiguous, and a registration may come to join a tool.
func lastingName(s *catalog.Snapshot, name string) string {
	if found := s.Candidates(name); len(found) == 1 {
		return found[0].GivenName()
	}
	return name
}

// Split sorts edges into those that are among others, and the rest.
func Split(s *catalog.Snapshot, edges, others []catalog.Edge) (among, rest []catalog.Edge) {
	if len(others) == 0 {
		return nil, edges
	}
	keys := make(map[Key]bool, len(others))
	for _, edge := range others {
		keys[KeyOf(s, edge)] = true
	}
	for _, edge := range edges {
		if keys[KeyOf(s, edge)] {
			among = append(among, edge)
		} else {
			rest = append(rest, edge)
		}
	}
	return among, rest
}

// Without gives the edges that are not among others.
func Without(s *catalog.Snapshot, edges, others []catalog.Edge) []catalog.Edge {
	_, rest := Split(s, edges, others)
	return rest
}

// Relation gives a label's usual spelling: "works with" is WORKS_WITH, no label
// is RELATED, and a label that toolcrib gives no meaning stays as it is.
func Relation(label string) string {
	return cmp.Or(knownSpelling(label), strings.TrimSpace(label), catalog.Related)
}

// IsKnown reports whether a label is some spelling of a relation that has a meaning.
func IsKnown(label string) bool { return knownSpelling(label) != "" }

func knownSpelling(label string) string {
	letters := strings.Join(strings.FieldsFunc(label, func(r rune) bool { return r == '_' || r == '-' || r == ' ' }), "")
	for _, known := range []string{catalog.Requires, catalog.WorksWith, catalog.ExecutableVia, catalog.OutputsTo, catalog.BenefitsFrom, catalog.Related} {
		if strings.EqualFold(strings.ReplaceAll(known, "_", ""), letters) {
			return known
		}
	}
	return ""
}
