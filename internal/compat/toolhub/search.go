package toolhub

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"toolcrib/internal/catalog"
	"toolcrib/internal/crib"
)

// maxText is the length past which Tool Box halves an answer.
const maxText = 25_000

type searchArguments struct {
	Query        string `json:"query"`
	Limit        int    `json:"limit"`
	IncludeGraph *bool  `json:"include_graph"`
	Format       string `json:"response_format"`
}

type searchAnswer struct {
	Results []entry `json:"results"`
	Stats   struct {
		VectorCount int `json:"vectorCount"`
		GraphCount  int `json:"graphCount"`
		TotalCount  int `json:"totalCount"`
		savings
	} `json:"stats"`
	Truncated bool   `json:"truncated,omitempty"`
	Message   string `json:"message,omitempty"`
}

// savings compares the definitions of an answer's entries with those of all entries.
type savings struct {
	TokenEstimate  int     `json:"tokenEstimate"`
	SavingsPercent float64 `json:"savingsPercent"`
}

func savingsOf(chosen []entry, all []*catalog.Entry) savings {
	part, whole := 0, 0
	for _, e := range chosen {
		part += e.of.DefinitionBytes() + len(e.of.Meta)
	}
	for _, e := range all {
		whole += e.DefinitionBytes() + len(e.Meta)
	}
	return savings{catalog.Tokens(part), math.Round(1000*float64(max(0, whole-part))/float64(max(1, whole))) / 10}
}

func (a adapter) search(ctx context.Context, call catalog.Call, arguments searchArguments) (catalog.Result, error) {
	limit := cmp.Or(arguments.Limit, 10)
	snapshot, all, err := a.shown(ctx, call.Caller)
	if err != nil {
		return nil, err
	}
	results, err := a.directHits(ctx, call.Caller, arguments.Query, limit)
	if err != nil {
		return nil, err
	}
	if arguments.IncludeGraph == nil || *arguments.IncludeGraph {
		results = neighbourhood{snapshot, a.shownTo(call.Caller)}.widen(results, limit)
	}
	var answer searchAnswer
	for found := len(results); ; results = results[:len(results)/2] {
		answer.fill(results, all)
		result := reply(answer, arguments.Format, func(page *markdown) {
			page.entries("Results for "+arguments.Query, answer.Results)
			fmt.Fprintf(page, "About %d tokens, %.1f%% fewer than all definitions. %s", answer.Stats.TokenEstimate, answer.Stats.SavingsPercent, answer.Message)
		})
		if len(results) <= 1 || len([]rune(result.Text())) <= maxText {
			return result, nil
		}
		answer.Truncated, answer.Message = true, fmt.Sprintf("The answer was too long, so it has %d of %d results. Ask for fewer.", len(results)/2, found)
	}
}

func (a adapter) directHits(ctx context.Context, caller catalog.Caller, query string, limit int) ([]entry, error) {
	found, err := a.Find(ctx, crib.FindRequest{Caller: caller, Query: query, Limit: limit, Only: a.shownTo(caller), Direct: true})
	if err != nil {
		return nil, err
	}
	hits := make([]entry, len(found.Results))
	for i, hit := range found.Results {
		hits[i] = entryOf(hit.Entry)
		hits[i].Similarity = new(math.Round(float64(hit.Score)*1e4) / 1e4)
	}
	return hits, nil
}

func (answer *searchAnswer) fill(results []entry, all []*catalog.Entry) {
	direct := slices.DeleteFunc(append([]entry{}, results...), func(e entry) bool { return e.Similarity == nil })
	answer.Results = append(direct, slices.DeleteFunc(slices.Clone(results), func(e entry) bool { return e.Similarity != nil })...)
	answer.Stats.VectorCount, answer.Stats.GraphCount, answer.Stats.TotalCount = len(direct), len(results)-len(direct), len(results)
	answer.Stats.savings = savingsOf(results, all)
}

// widen chooses up to limit entries, the most useful first: the leading hits
// with their prerequisites, then their other neighbours, then the other hits.
func (n neighbourhood) widen(hits []entry, limit int) []entry {
	const leadingHits, depth = 5, 2
	leading := hits[:min(len(hits), leadingHits)]
	var wanted []entry
	for _, hit := range leading {
		wanted = append(append(wanted, hit), n.reach(hit.of.Name, depth, isPrerequisite)...)
	}
	for _, hit := range leading {
		wanted = append(wanted, n.reach(hit.of.Name, depth, isFirm)...)
	}
	chosen := distinct(append(wanted, hits...))
	chosen = chosen[:min(len(chosen), limit)]
	// A leading hit stays a hit, in its rank, even if another one needs it.
	kept := slices.DeleteFunc(slices.Clone(leading), func(hit entry) bool { return !holds(chosen, hit.of) })
	return distinct(append(kept, chosen...))
}

func holds(entries []entry, e *catalog.Entry) bool {
	return slices.ContainsFunc(entries, func(other entry) bool { return other.of.Name == e.Name })
}

// distinct keeps the first of entries that repeat.
func distinct(entries []entry) []entry {
	kept, seen := []entry{}, map[string]bool{}
	for _, e := range entries {
		if !seen[e.of.Name] {
			kept, seen[e.of.Name] = append(kept, e), true
		}
	}
	return kept
}
