package eval

import (
	"context"

	"toolcrib/internal/crib"
	"toolcrib/internal/search"
)

func (t *trial) scoreSearch(ctx context.Context, report *Report) error {
	for i, q := range t.queries {
		if err := t.score(ctx, &report.Scores, q, crib.FindRequest{Query: q.Query}); err != nil {
			return err
		}
		if len(q.Steps) > 0 {
			if report.Steps == nil {
				report.Steps = &Scores{}
			}
			steps := q.Steps[:min(len(q.Steps), search.MostParts)]
			if err := t.score(ctx, report.Steps, q, crib.FindRequest{Steps: steps}); err != nil {
				return err
			}
		}
		if done := i + 1; done%50 == 0 || done == len(t.queries) {
			t.Progress(crib.Progress{Text: "Searching", Done: int64(done), Total: int64(len(t.queries))})
		}
	}
	return nil
}

func (t *trial) score(ctx context.Context, scores *Scores, q Query, request crib.FindRequest) error {
	request.Caller, request.Limit = agent, depth
	found, err := t.crib.Find(ctx, request)
	if err != nil {
		return err
	}
	ranked := make([]string, len(found.Results))
	for i, hit := range found.Results {
		ranked[i] = hit.Name
	}
	scores.add(ranked, t.named(q.Relevant))
	return nil
}
