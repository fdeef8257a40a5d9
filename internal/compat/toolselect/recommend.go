package toolselect

import (
	"cmp"
	"context"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/crib"
)

type analysis struct {
	Keywords   []string `json:"keywords"`
	Complexity string   `json:"complexity"`
	// EstimatedDuration is "unknown" until the tools needed have recorded times.
	EstimatedDuration   string  `json:"estimatedDuration"`
	EstimatedDurationMS float64 `json:"estimatedDurationMs,omitempty"`
}

type recommendation struct {
	Tool        string   `json:"tool"`
	Confidence  float64  `json:"confidence"`
	Reason      string   `json:"reason"`
	Priority    string   `json:"priority"`
	SuccessRate *float64 `json:"successRate"`
	TimesUsed   int64    `json:"timesUsed"`
	Signature   string   `json:"signature"`
}

func (a adapter) recommend(ctx context.Context, call catalog.Call, args struct {
	Task       string
	MaxResults float64 `json:"max_results"`
},
) (catalog.Result, error) {
	advice, err := a.crib.Advise(ctx, call.Caller, args.Task, int(min(cmp.Or(args.MaxResults, 5), crib.MaxLimit)))
	if err != nil {
		return nil, err
	}
	recommendations := []recommendation{}
	for _, tip := range advice.Tips {
		recommendations = append(recommendations, recommendation{
			tip.Entry.GivenName(), tip.Confidence, tip.Reason, priority(tip.Confidence), tip.Stats.SuccessRate, tip.Stats.Calls, tip.Signature,
		})
	}
	return catalog.JSONResult(struct {
		Task            string           `json:"task"`
		Analysis        analysis         `json:"analysis"`
		Recommendations []recommendation `json:"recommendations"`
		SearchID        string           `json:"search_id"`
		Notice          string           `json:"notice,omitempty"`
	}{
		args.Task,
		analysis{advice.Keywords, advice.Complexity, length(advice.Duration), float64(advice.Duration.Microseconds()) / 1000},
		recommendations, advice.SearchID, advice.Notice,
	}), nil
}

func priority(confidence float64) string {
	switch {
	case confidence >= 0.8:
		return "required"
	case confidence >= 0.4:
		return "recommended"
	}
	return "optional"
}

func length(d time.Duration) string {
	switch {
	case d == 0:
		return "unknown"
	case d < 10*time.Second:
		return "short"
	case d < 2*time.Minute:
		return "medium"
	}
	return "long"
}
