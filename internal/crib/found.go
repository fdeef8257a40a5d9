package crib

import (
	"fmt"
	"math"
	"strings"

	"toolcrib/internal/catalog"
	"toolcrib/internal/schema"
	"toolcrib/internal/search"
)

// Found is the answer to a search, as find_tools gives it.
type Found struct {
	SearchID string `json:"search_id"`
	Results  []Hit  `json:"results"`
	// Weak says that probably no result does what was asked.
	Weak bool `json:"weak,omitempty"`
	// KeywordOnly says that the search did not use meaning.
	KeywordOnly bool `json:"keyword_only,omitempty"`
	// Notice says those two in words, with the cause or the next step.
	Notice string `json:"notice,omitempty"`
	// Overview answers an empty query.
	Overview []Shelf `json:"overview,omitempty"`

	// Ranking has the query's intents, each with its vector and its own best
	// matches. It is nil for an overview.
	Ranking *search.Ranking `json:"-"`
}

// Hit is one result of a search.
type Hit struct {
	Name      string       `json:"name"`
	Server    string       `json:"server"`
	Tool      string       `json:"tool"`
	Kind      catalog.Kind `json:"kind"`
	Summary   string       `json:"summary"`
	Signature string       `json:"signature"`
	Score     float64      `json:"score"`
	NeededBy  string       `json:"needed_by,omitempty"`
	Why       *search.Why  `json:"why,omitempty"`

	Entry *catalog.Entry `json:"-"`
}

func hitOf(found search.Hit) Hit {
	e := found.Entry
	return Hit{
		Name: e.Name, Server: e.Server, Tool: e.Tool, Kind: e.Kind,
		Summary: search.Summary(e), Signature: schema.Signature(e.Name, e.InputSchema),
		Score: math.Round(float64(found.Score)*1000) / 1000, NeededBy: found.NeededBy, Why: found.Why, Entry: e,
	}
}

func (f *Found) fill(ranking *search.Ranking, query search.Query, authoring string) {
	f.Ranking, f.KeywordOnly, f.Weak = ranking, !ranking.Semantic, ranking.Weak || len(ranking.Hits) == 0
	for _, hit := range ranking.Hits {
		f.Results = append(f.Results, hitOf(hit))
	}
	var unmet []string
	for _, part := range ranking.Parts {
		if part.Weak && len(query.Steps) > 0 {
			unmet = append(unmet, fmt.Sprintf("%q", catalog.Clip(part.Text, 60)))
		}
	}
	switch {
	case len(f.Results) == 0:
		f.Notice = "No tool matches. " + authoring
	case f.Weak:
		f.Notice = "These are weak matches: probably none fits. " + authoring
	case len(unmet) > 0:
		f.Notice = "Only weak matches for " + strings.Join(unmet, ", ") + ". " + authoring
	}
	f.note(ranking.Notice)
}

func (f *Found) note(sentence string) { f.Notice = strings.TrimSpace(f.Notice + " " + sentence) }

// String says the same as the JSON, tersely.
func (f *Found) String() string {
	var text strings.Builder
	if f.Notice != "" {
		text.WriteString(f.Notice + "\n")
	}
	for _, shelf := range f.Overview {
		text.WriteString(shelf.String() + "\n")
	}
	for _, hit := range f.Results {
		text.WriteString(hit.String() + "\n")
	}
	return text.String() + "search_id: " + f.SearchID
}

// String is the hit's signature, and under it its summary.
func (h Hit) String() string {
	text := h.Signature
	if h.Kind != catalog.KindTool {
		text += " [" + string(h.Kind) + "]"
	}
	if h.NeededBy != "" {
		text += " [needed by " + h.NeededBy + "]"
	}
	if h.Summary != "" {
		text += "\n  " + h.Summary
	}
	return text
}
