package search

import (
	"cmp"
	"context"
	"math"
	"slices"

	"toolcrib/internal/catalog"
)

// rank answers a query. The index may be older than snapshot, which has the
// last word on what exists.
func (ix *index) rank(ctx context.Context, snapshot *catalog.Snapshot, q Query, r reading, adjust Adjuster) *Ranking {
	allowed := func(e *catalog.Entry) bool {
		if ix.snapshot != snapshot {
			e = snapshot.Entry(e.Name)
		}
		return e != nil && !e.Unsearchable && (q.Wanted == nil || q.Wanted(e)) && q.Visible(e)
	}
	var scorings []*Scoring
	for _, intent := range r.intents() {
		s := ix.newScoring(intent, allowed, q.Explain)
		defer sheets.Put(s.sheet)
		scorings = append(scorings, s)
	}
	whole := scorings[0]
	whole.Whole = true
	servers := whole.serverFit()
	ranking := &Ranking{Whole: r.whole, Parts: r.parts, Semantic: r.whole.Vector != nil, Weak: true}
	for _, s := range scorings {
		if !s.Whole {
			s.leanOn(whole)
		}
		s.favourServers(servers)
		s.honourPhrases()
		s.doubtManagement()
		if adjust != nil {
			sortMatches(s.Matches)
			adjust(ctx, s)
		}
		s.honourNames(snapshot)
		sortMatches(s.Matches)
		s.Weak = s.isWeak()
		ranking.Weak = ranking.Weak && s.Weak
	}
	candidates := merge(scorings, r.stepped)
	if !q.Direct {
		candidates = ix.raiseSuppliers(candidates, q.Limit, whole)
	}
	ranking.Hits = ix.assemble(snapshot, q, candidates)
	return ranking
}

// candidate is an entry with what every intent says of it.
type candidate struct {
	// Match is from source, the intent that it fits best.
	Match
	source *Scoring
	// ofWhole and ofPart are its chances of being the answer to the whole query
	// and to its likeliest part.
	ofWhole, ofPart float32
	// answersStep marks the best match of one of the caller's own steps.
	answersStep bool
	// standing decides its place. It may be owed to neededBy, through relation.
	standing           float32
	neededBy, relation string
}

func sortCandidates(candidates []*candidate) {
	slices.SortStableFunc(candidates, func(a, b *candidate) int { return cmp.Compare(b.standing, a.standing) })
}

// merge makes one ranking in which the best of each intent come before the
// runners-up of any. It compares chances, not scores: a part with one clear
// answer needs one place, and a part with three likely answers needs three.
func merge(scorings []*Scoring, stepped bool) []*candidate {
	var candidates []*candidate
	byPosition := map[int32]*candidate{}
	for _, s := range scorings {
		chances := chancesOf(s.Matches)
		for at, m := range s.Matches {
			c := byPosition[m.position]
			if c == nil {
				c = &candidate{Match: m, source: s}
				byPosition[m.position], candidates = c, append(candidates, c)
			} else if m.Score > c.Score {
				c.Match, c.source = m, s
			}
			if s.Whole {
				c.ofWhole = chances[at]
			} else {
				c.ofPart, c.answersStep = max(c.ofPart, chances[at]), c.answersStep || stepped && at == 0 && !s.Weak
			}
		}
	}
	for _, c := range candidates {
		c.standing = (1-partsWeight)*c.ofWhole + partsWeight*c.ofPart
	}
	sortCandidates(candidates)
	// Parts widen an answer. Its first place is for what fits all of the query.
	if !stepped && len(candidates) > 1 && candidates[1].ofWhole > candidates[0].ofWhole {
		candidates[0].standing, candidates[1].standing = candidates[1].standing, candidates[0].standing
		candidates[0], candidates[1] = candidates[1], candidates[0]
	}
	return candidates
}

// chancesOf is the softmax of sorted matches' scores.
func chancesOf(matches []Match) []float32 {
	chances := make([]float32, len(matches))
	var sum float32
	for i, m := range matches {
		chances[i] = float32(math.Exp(float64((m.Score - matches[0].Score) / temperature)))
		sum += chances[i]
	}
	sum = float32(math.Pow(float64(sum), crowding))
	for i := range chances {
		chances[i] /= sum
	}
	return chances
}
