package crib

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/learn"
)

// Advice is a search, with what history says about the task and each hit.
type Advice struct {
	SearchID, Notice string
	Keywords         []string
	Complexity       string
	// Duration is the sum of the mean times of the tools that the task's parts
	// need. It is 0 if none has been timed.
	Duration time.Duration
	Tips     []Tip
}

// Tip is one hit of an Advice.
type Tip struct {
	Hit
	// Confidence is the chance that it is a right tool for the task. It never rises along the list.
	Confidence float64
	Reason     string
	Stats      Stats
}

// Advise recommends tools for a task, in the order that Find gives.
func (c *Crib) Advise(ctx context.Context, caller catalog.Caller, task string, limit int) (*Advice, error) {
	if strings.TrimSpace(task) == "" {
		return nil, catalog.Errorf(catalog.Invalid, "the task is empty").WithHint("Say what you want to do, in plain words.")
	}
	found, err := c.Find(ctx, FindRequest{Caller: caller, Query: task, Limit: limit, Direct: true, Explain: true})
	if err != nil {
		return nil, err
	}
	task = catalog.Clip(task, 4000)
	advice := &Advice{SearchID: found.SearchID, Notice: found.Notice, Keywords: learn.Topics(task), Complexity: learn.Complexity(task)}
	ceiling := 0.99
	for _, hit := range found.Results {
		stats, err := c.StatsOf(ctx, hit.Name)
		if err != nil {
			return nil, err
		}
		ceiling = min(ceiling, math.Round(100*learn.Confidence(found.Ranking, hit.Name))/100)
		advice.Tips = append(advice.Tips, Tip{hit, ceiling, reasonFor(task, hit, stats), stats})
		if leadsAnIntent(found.Ranking, hit.Name) {
			advice.Duration += time.Duration(stats.MeanMS * float64(time.Millisecond))
		}
	}
	return advice, nil
}

func reasonFor(task string, hit Hit, stats Stats) string {
	var clauses []string
	if why := hit.Why; why != nil {
		if matched := learn.WordsFor(task, why.Terms); len(matched) > 0 {
			clauses = append(clauses, "matches "+strings.Join(matched[:min(len(matched), 4)], ", "))
		}
		if why.Meaning > 0.2 {
			clauses = append(clauses, "its description is close in meaning")
		}
		for _, adjustment := range why.Adjustments {
			if max(adjustment.Amount, -adjustment.Amount) >= 0.02 {
				clauses = append(clauses, adjustment.Reason)
			}
		}
	}
	history := "not used yet"
	if stats.Calls > 0 {
		history = fmt.Sprintf("worked in %d of %d uses", stats.Calls-stats.Failures, stats.Calls)
	}
	return cmp.Or(strings.Join(clauses, "; "), "only a distant match") + "; " + history
}
