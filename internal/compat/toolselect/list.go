package toolselect

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/crib"
	"toolcrib/internal/search"
)

// toolStats has the keys of toolselect's tool-stats.json.
type toolStats struct {
	Name          string    `json:"name"`
	TimesUsed     int64     `json:"timesUsed"`
	SuccessCount  int64     `json:"successCount"`
	FailCount     int64     `json:"failCount"`
	SuccessRate   *float64  `json:"successRate"`
	AvgDurationMS float64   `json:"avgDurationMs"`
	LastUsed      time.Time `json:"lastUsed,omitzero"`
}

func translate(name string, s crib.Stats) toolStats {
	return toolStats{name, s.Calls, s.Calls - s.Failures, s.Failures, s.SuccessRate, s.MeanMS, s.LastUsed}
}

func (a adapter) statsOf(ctx context.Context, caller catalog.Caller, name string) (toolStats, error) {
	entry, err := a.crib.Resolve(ctx, caller, name)
	if err != nil {
		return toolStats{}, err
	}
	stats, err := a.crib.StatsOf(ctx, entry.Name)
	return translate(entry.GivenName(), stats), err
}

// shown gives the entries that a caller could be recommended, with their use.
func (a adapter) shown(ctx context.Context, caller catalog.Caller) ([]*catalog.Entry, map[string]crib.Stats, error) {
	snapshot, err := a.crib.Settled(ctx)
	if err != nil {
		return nil, nil, err
	}
	visible := a.crib.Visible(caller)
	usage, err := a.crib.Usage(ctx)
	return slices.DeleteFunc(slices.Clone(snapshot.Entries), func(e *catalog.Entry) bool {
		return e.Kind == catalog.KindManagement || e.Unsearchable || !visible(e)
	}), usage, err
}

func (a adapter) stats(ctx context.Context, call catalog.Call, args struct{ Tool string }) (catalog.Result, error) {
	if args.Tool != "" {
		stats, err := a.statsOf(ctx, call.Caller, args.Tool)
		return catalog.JSONResult(stats), err
	}
	entries, usage, err := a.shown(ctx, call.Caller)
	tools := map[string]toolStats{}
	for _, entry := range entries {
		if stats, used := usage[entry.Name]; used {
			tools[entry.GivenName()] = translate(entry.GivenName(), stats)
		}
	}
	return catalog.JSONResult(map[string]any{"tools": tools, "total": len(tools)}), err
}

func (a adapter) list(ctx context.Context, call catalog.Call, args struct{ Category string }) (catalog.Result, error) {
	type listed struct {
		Name        string   `json:"name"`
		Description string   `json:"description"`
		Strengths   []string `json:"strengths,omitempty"`
		UseCases    []string `json:"useCases,omitempty"`
		TimesUsed   int64    `json:"timesUsed"`
		SuccessRate *float64 `json:"successRate,omitempty"`
	}
	entries, usage, err := a.shown(ctx, call.Caller)
	categories, others, total := map[string][]listed{}, map[string]bool{}, 0
	for _, entry := range entries {
		p, stats := profileOf(entry), usage[entry.Name]
		if args.Category != "" && !strings.EqualFold(p.Category, args.Category) {
			others[p.Category] = true
			continue
		}
		categories[p.Category] = append(categories[p.Category], listed{entry.GivenName(), search.Summary(entry), p.Strengths, p.UseCases, stats.Calls, stats.SuccessRate})
		total++
	}
	answer := map[string]any{"categories": categories, "total": total}
	if total == 0 && len(others) > 0 {
		answer["availableCategories"] = slices.Sorted(maps.Keys(others))
	}
	return catalog.JSONResult(answer), err
}
