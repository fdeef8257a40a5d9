// Package search ranks a catalog's entries for a request, by keywords and by
// meaning, and keeps the index that this takes.
package search

import "toolcrib/internal/catalog"

// Query is a request for entries.
type Query struct {
	// Text is the whole task. Steps, if any, are its parts; else Text is cut into parts.
	Text  string
	Steps []string
	// Limit counts hits and prerequisites together.
	Limit int
	// Visible says what the caller may learn of. Wanted, unless nil, narrows
	// the hits further, but not their prerequisites.
	Visible, Wanted func(*catalog.Entry) bool
	// Direct leaves out prerequisites.
	Direct bool
	// Explain fills in each hit's Why.
	Explain bool
}

// Ranking is the answer to a Query.
type Ranking struct {
	Hits []Hit
	// Whole is the query as one intent. Parts are its steps or its clauses, in
	// order; a query that says one thing has none.
	Whole *Intent
	Parts []*Intent
	// Weak says that probably nothing in the catalog does what was asked.
	Weak bool
	// Semantic says that meaning was used, and not only keywords.
	Semantic bool
	// Notice says, for people, why meaning was not used or not for every entry.
	Notice string
}

// Hit is one entry of a Ranking.
type Hit struct {
	Entry *catalog.Entry
	// Score is from 0 to 1, and never rises along a ranking.
	Score float32
	// NeededBy is the earlier entry that brought this one in, through Relation.
	NeededBy, Relation string
	Why                *Why
}

// Intent is one thing that a query asks for.
type Intent struct {
	Text string
	// Terms are its keywords, as words.Terms gives them.
	Terms []string
	// Vector has length 1. It is nil when the search is by keywords only.
	Vector []float32
	// Matches are its best entries, the best first.
	Matches []Match
	// Weak says that even the best is a poor match.
	Weak bool
}

// Match is how well an entry fits one intent. Scores compare between intents
// and queries: about 0.2 is poor and 0.5 good.
type Match struct {
	Entry *catalog.Entry
	Score float32

	position int32
}

// Why is the make-up of a hit's score, for the intent that it fits best.
type Why struct {
	Intent string `json:"intent"`
	// Meaning and Keywords are the two signals' shares of the score.
	Meaning  float32 `json:"meaning"`
	Keywords float32 `json:"keywords"`
	// Terms are the keywords that matched, the most telling first.
	Terms       []string     `json:"terms,omitempty"`
	Adjustments []Adjustment `json:"adjustments,omitempty"`
}

// Adjustment is an amount added to a score, with the reason in words.
type Adjustment struct {
	Reason string  `json:"reason"`
	Amount float32 `json:"amount"`
}
