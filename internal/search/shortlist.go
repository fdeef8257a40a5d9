package search

import (
	"cmp"
	"slices"
)

// shortlist keeps the best of the matches that are offered to it. It lets
// twice as many gather before it sorts, which is cheaper than a heap.
type shortlist struct {
	matches []Match
	size    int
	// floor is the score that a match must beat to be worth offering.
	floor float32
}

func newShortlist(size int, floor float32) *shortlist {
	return &shortlist{make([]Match, 0, 2*size), size, floor}
}

func (l *shortlist) offer(m Match) {
	if l.matches = append(l.matches, m); len(l.matches) == 2*l.size {
		l.floor = l.best()[l.size-1].Score
	}
}

func (l *shortlist) best() []Match {
	sortMatches(l.matches)
	l.matches = l.matches[:min(len(l.matches), l.size)]
	return l.matches
}

// sortMatches puts the best first, and equals in the order of their names.
func sortMatches(matches []Match) {
	slices.SortFunc(matches, func(a, b Match) int {
		switch {
		case a.Score > b.Score:
			return -1
		case a.Score < b.Score:
			return 1
		}
		return cmp.Compare(a.position, b.position)
	})
}
