package search

import (
	"context"
	"math"
	"slices"
	"strings"
	"sync"

	"toolcrib/internal/catalog"
)

// How many entries an intent keeps, and how many are looked at closely when
// their cosines are only estimates.
const (
	matchesKept    = 50
	estimatesTried = 250
)

// An Adjuster may change an intent's scores before the intents are merged. It
// is called for the whole query and then for each part.
type Adjuster func(ctx context.Context, s *Scoring)

// Scoring is one intent while it is scored. Its Matches are sorted when an
// Adjuster gets it, and again afterwards.
type Scoring struct {
	*Intent
	// Whole says that this is the whole query, and not one of its parts.
	Whole bool

	index   *index
	allowed func(*catalog.Entry) bool
	probes  []probe
	bearing bearing
	*sheet
	// A score is meaningShare × cosine + keywordScale × BM25 + a little for the name.
	meaningShare, keywordScale float32
	// adjustments is nil unless they are to be explained.
	adjustments map[int32][]Adjustment
}

// sheet has a number of each sort for every entry. Sheets are reused, so that
// a search allocates nothing that grows with the catalog.
type sheet struct{ cosines, bm25, named []float32 }

var sheets sync.Pool

func newSheet(size int) *sheet {
	s, _ := sheets.Get().(*sheet)
	if s == nil || len(s.bm25) != size {
		return &sheet{make([]float32, size), make([]float32, size), make([]float32, size)}
	}
	clear(s.bm25)
	clear(s.named)
	return s
}

func (ix *index) newScoring(intent *Intent, allowed func(*catalog.Entry) bool, explain bool) *Scoring {
	text := generalized(intent.Text)
	s := &Scoring{Intent: intent, index: ix, allowed: allowed, probes: ix.keywords.probes(text), sheet: newSheet(len(ix.entries))}
	if explain {
		s.adjustments = map[int32][]Adjustment{}
	}
	// The best keyword match counts in full only if it is more than a chance word or two.
	best, doubt := ix.keywords.score(s.probes, s.bm25, s.named), min(keywordDoubt, float32(len(intent.Terms)+1))
	keywordShare := float32(1)
	if vector := s.Vector; vector != nil && ix.space != nil {
		var borrowedShare float32
		if keywordShare, borrowedShare = ix.encoder.shares(text, len(ix.entries)); borrowedShare > 0 {
			vector = s.borrowedVector(borrowedShare/(1-keywordShare), best/(best+doubt))
		}
		s.bearing = ix.space.bearingOf(vector)
	}
	s.meaningShare, s.keywordScale = 1-keywordShare, keywordShare/(best+doubt)
	s.findMatches()
	return s
}

func (s *Scoring) findMatches() {
	list := newShortlist(matchesKept, 0)
	if s.bearing.vector == nil {
		clear(s.cosines)
	} else {
		if s.index.space.signs != nil {
			list = newShortlist(estimatesTried, 0)
		}
		list.floor = float32(math.Inf(-1))
		s.index.space.estimate(s.bearing, s.cosines)
		for _, i := range s.index.unembedded {
			s.cosines[i] = s.guessCosine(i)
		}
	}
	list.floor = max(list.floor, s.floorFor(list.size))
	for i := range s.cosines {
		if score := s.roughScore(i); score > list.floor {
			if entry := s.index.entries[i]; s.allowed(entry) {
				list.offer(Match{entry, score, int32(i)})
			}
		}
	}
	s.Matches = list.best()
	for i := range s.Matches {
		s.Matches[i].Score = s.scoreOf(s.Matches[i].position)
	}
	sortMatches(s.Matches)
	s.Matches = s.Matches[:min(len(s.Matches), matchesKept)]
}

func (s *Scoring) roughScore(i int) float32 {
	return s.meaningShare*s.cosines[i] + s.keywordScale*s.bm25[i]
}

// floorFor gives a score that size allowed entries beat, and few more. It takes
// the best of each stretch of the catalog, and so reads few entries, which lie
// all over memory.
func (s *Scoring) floorFor(size int) float32 {
	none, stretch := float32(math.Inf(-1)), len(s.cosines)/(2*size)
	if stretch < 4 {
		return none
	}
	bests := make([]float32, 0, len(s.cosines)/stretch)
	for end := stretch; end <= len(s.cosines); end += stretch {
		best, bestScore := end-1, none
		for i := end - stretch; i < end; i++ {
			if score := s.roughScore(i); score > bestScore {
				best, bestScore = i, score
			}
		}
		if s.allowed(s.index.entries[best]) {
			bests = append(bests, bestScore)
		}
	}
	if len(bests) < size {
		return none
	}
	slices.Sort(bests)
	return math.Nextafter32(bests[len(bests)-size], none)
}

// guessCosine lets an entry that has no vector yet compete on its keywords.
func (s *Scoring) guessCosine(i int32) float32 { return 3 * s.keywordScale * s.bm25[i] }

// signals gives the shares of meaning and of keywords in an entry's score.
func (s *Scoring) signals(i int32) (meaning, keywords float32) {
	named := min(1, s.named[i])
	keywords = s.keywordScale*s.bm25[i] + namedWeight*named*named
	switch {
	case s.Vector == nil:
		return 0, keywords
	case !s.index.space.has(int(i)):
		return 0, keywords + s.meaningShare*s.guessCosine(i)
	}
	return s.meaningShare * s.index.space.cosine(s.bearing, i, s.cosines[i]), keywords
}

func (s *Scoring) scoreOf(i int32) float32 {
	meaning, keywords := s.signals(i)
	return meaning + keywords
}

// Score gives an entry's score so far, whether or not it is among Matches. It
// reports false for an entry that this search may not return.
func (s *Scoring) Score(name string) (float32, bool) {
	position, ok := s.positionOf(name)
	if !ok {
		return 0, false
	}
	if at := s.placeOf(position); at >= 0 {
		return s.Matches[at].Score, true
	}
	return s.scoreOf(position), true
}

// Add changes an entry's score, and appends it to Matches if it is not there.
// It does nothing for an entry that this search may not return.
func (s *Scoring) Add(name string, amount float32, reason string) {
	position, ok := s.positionOf(name)
	if !ok {
		return
	}
	at := s.placeOf(position)
	if at < 0 {
		at, s.Matches = len(s.Matches), append(s.Matches, Match{s.index.entries[position], s.scoreOf(position), position})
	}
	s.adjust(at, amount, reason)
}

func (s *Scoring) adjust(at int, amount float32, reason string) {
	m := &s.Matches[at]
	m.Score += amount
	if s.adjustments != nil && amount != 0 {
		s.adjustments[m.position] = append(s.adjustments[m.position], Adjustment{reason, amount})
	}
}

func (s *Scoring) positionOf(name string) (int32, bool) {
	position, found := slices.BinarySearchFunc(s.index.entries, name, func(e *catalog.Entry, name string) int { return strings.Compare(e.Name, name) })
	return int32(position), found && s.allowed(s.index.entries[position])
}

func (s *Scoring) placeOf(position int32) int {
	return slices.IndexFunc(s.Matches, func(m Match) bool { return m.position == position })
}

func (s *Scoring) why(position int32) *Why {
	why := &Why{Intent: s.Text, Adjustments: s.adjustments[position]}
	why.Meaning, why.Keywords = s.signals(position)
	for _, p := range s.index.keywords.matched(s.probes, position) {
		why.Terms = append(why.Terms, p.text)
	}
	return why
}
