package learn

import (
	"cmp"
	"context"
	"slices"
	"time"

	"toolcrib/internal/embed"
	"toolcrib/internal/search"
)

const (
	// mostRivals is how many entries with a history are compared for one intent.
	mostRivals = 12
	// Failure at similar tasks, and at any task, cost at most this much score.
	taskFailureCost, sicknessCost = 0.3, 0.2
	// twinsWithin is the gap in score that reliability can close between entries with one description.
	twinsWithin = 0.15
)

// Adjust applies what was learned to one intent's scores.
func (m *Mind) Adjust(ctx context.Context, s *search.Scoring) error {
	query := s.Vector
	if query == nil {
		query = termVector(s.Terms)
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	if len(m.known) == 0 {
		return nil
	}
	now := time.Now()
	shortlist := m.shortlist(s, query)
	for _, e := range shortlist {
		var err error
		if e.digest, err = m.digestOf(ctx, e.entry); err != nil {
			return err
		}
		e.weigh(query, now)
	}
	m.separateTwins(s, shortlist)
	reorder(s, shortlist)
	for _, e := range shortlist {
		if e.atSimilar < 0 {
			s.Add(e.entry, taskFailureCost*e.atSimilar, "it failed at similar tasks")
		}
	}
	for _, match := range s.Matches {
		if known := m.summaryOf(match.Entry.Name); known.health < 0 {
			s.Add(known.entry, sicknessCost*known.health*faded(known.lastAt, now), "its last calls failed")
		}
	}
	return nil
}

func (m *Mind) summaryOf(entry string) summary {
	if place, known := m.places[entry]; known {
		return m.known[place]
	}
	return summary{}
}

// shortlist gives the entries with lessons that fit best, by score and by past tasks.
func (m *Mind) shortlist(s *search.Scoring, query []float32) []*evidence {
	central := make([]float32, len(m.known))
	if len(query) == m.width {
		embed.Scores(central, query, m.centres, m.scales)
	}
	// An entry that its description does not bring up at all needs past tasks that are near.
	const leastCentral = 0.25
	var places []int
	for place, cosine := range central {
		if cosine > leastCentral {
			places = append(places, place)
		}
	}
	slices.SortFunc(places, func(a, b int) int { return cmp.Compare(central[b], central[a]) })
	places = places[:min(len(places), 2*mostRivals)]
	for _, match := range s.Matches {
		if place, known := m.places[match.Entry.Name]; known && m.known[place].hasLessons && !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	var shortlist []*evidence
	for _, place := range places {
		if score, allowed := s.Score(m.known[place].entry); allowed {
			shortlist = append(shortlist, &evidence{summary: m.known[place], score: score, central: central[place]})
		}
	}
	// One that only ever failed has no centre, and its score stands in for that.
	promise := func(e *evidence) float32 { return e.score + cmp.Or(e.central, e.score) }
	slices.SortStableFunc(shortlist, func(a, b *evidence) int { return cmp.Compare(promise(b), promise(a)) })
	return shortlist[:min(len(shortlist), mostRivals)]
}

// reorder deals the scores of the entries that have served out again among
// themselves, the best fit first. Entries with no history keep their places.
func reorder(s *search.Scoring, shortlist []*evidence) {
	rivals := slices.DeleteFunc(slices.Clone(shortlist), func(e *evidence) bool { return e.served == 0 })
	if len(rivals) == 0 {
		return
	}
	weighWording(rivals, termHashes(s.Terms))
	scores := make([]float32, len(rivals))
	for i, e := range rivals {
		scores[i] = e.score
	}
	slices.SortFunc(scores, func(a, b float32) int { return cmp.Compare(b, a) })
	slices.SortStableFunc(rivals, func(a, b *evidence) int { return cmp.Compare(b.fit(), a.fit()) })
	best := rivals[0]
	for i, e := range rivals {
		// Keeping the gap in fit tells the caller how sure the choice is.
		promotion := e.promotion()
		ceiling := scores[0] + best.promotion() - (best.fit() - e.fit())
		if score := min(scores[i]+promotion, max(ceiling, 0)); score > e.score {
			s.Add(e.entry, score-e.score, "it served similar tasks")
		} else {
			s.Add(e.entry, score-e.score, "other tools served similar tasks better")
		}
	}
}

// separateTwins lifts an entry that works over others with the same description.
// Success earns nothing beyond that: it does not make a tool fit other tasks.
func (m *Mind) separateTwins(s *search.Scoring, shortlist []*evidence) {
	top := s.Matches[:min(len(s.Matches), mostRivals)]
	reliability := func(match search.Match) float32 {
		if i := slices.IndexFunc(shortlist, func(e *evidence) bool { return e.entry == match.Entry.Name }); i >= 0 && shortlist[i].atSimilar < 0 {
			return shortlist[i].atSimilar
		}
		return m.summaryOf(match.Entry.Name).overall
	}
	const margin = 0.01
	for i, match := range top {
		var lift float32
		for _, ahead := range top[:i] {
			if ahead.Entry.Description == match.Entry.Description && match.Entry.Description != "" && reliability(match) > 0 {
				lead := min(1, reliability(match)-reliability(ahead))
				if gap := ahead.Score - match.Score; lead > 0.1 && gap <= twinsWithin*lead {
					lift = max(lift, gap+margin)
				}
			}
		}
		s.Add(match.Entry.Name, lift, "it works more often than another tool with its description")
	}
	for _, e := range shortlist {
		e.score, _ = s.Score(e.entry)
	}
}
