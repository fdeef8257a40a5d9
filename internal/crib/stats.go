package crib

import (
	"context"
	"errors"
	"slices"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/store"
)

// Stats sum up an entry's calls. Bad arguments, refusals and cancellations do not count.
type Stats struct {
	Calls       int64     `json:"calls"`
	Failures    int64     `json:"failures"`
	SuccessRate *float64  `json:"successRate,omitempty"`
	MeanMS      float64   `json:"meanMs,omitempty"`
	LastUsed    time.Time `json:"lastUsed,omitzero"`
}

func statsOf(usage store.Usage) Stats {
	stats := Stats{Calls: usage.Successes + usage.Failures, Failures: usage.Failures, LastUsed: usage.LastAt}
	if stats.Calls > 0 {
		stats.SuccessRate = new(float64(usage.Successes*1000/stats.Calls) / 1000)
	}
	if usage.Timed > 0 {
		stats.MeanMS = float64(usage.Time.Microseconds()/usage.Timed) / 1000
	}
	return stats
}

// Overview is how the toolbox has been used. Use counts since the first call;
// searches count since the time asked for, as far as the log is kept.
type Overview struct {
	Stats
	Tools []ToolStats `json:"tools"`
	// Unused names the runnable entries that were never called.
	Unused []string `json:"unused"`

	Searches     int64        `json:"searches"`
	FoundNothing int64        `json:"foundNothing"`
	Misses       []store.Miss `json:"misses"`
	// TokensSaved is TokensIfListed, the definitions that search stood in for,
	// less TokensAnswered, the answers that it gave. It may be negative.
	TokensIfListed int `json:"tokensIfListed"`
	TokensAnswered int `json:"tokensAnswered"`
	TokensSaved    int `json:"tokensSaved"`
}

// ToolStats is one entry's use. The percentiles are of its last logged calls.
type ToolStats struct {
	Name string `json:"name"`
	Stats
	MedianMS float64 `json:"medianMs,omitempty"`
	P95MS    float64 `json:"p95Ms,omitempty"`
}

// StatsOf gives one entry's statistics.
func (c *Crib) StatsOf(ctx context.Context, entry string) (Stats, error) {
	if err := c.flushCalls(ctx); err != nil {
		return Stats{}, storeError(err)
	}
	usage, err := c.store.UsageOf(ctx, entry)
	if errors.Is(err, store.ErrNotFound) {
		err = nil
	}
	return statsOf(usage), storeError(err)
}

// Usage gives the statistics of every entry that has been used, by name.
func (c *Crib) Usage(ctx context.Context) (map[string]Stats, error) {
	usage, err := c.allUsage(ctx)
	byName := make(map[string]Stats, len(usage))
	for _, u := range usage {
		byName[u.Entry] = statsOf(u)
	}
	return byName, err
}

func (c *Crib) allUsage(ctx context.Context) ([]store.Usage, error) {
	if err := c.flushCalls(ctx); err != nil {
		return nil, storeError(err)
	}
	usage, err := c.store.AllUsage(ctx)
	return usage, storeError(err)
}

// Stats sums up the use of everything but toolcrib's own tools, the most used first.
func (c *Crib) Stats(ctx context.Context, since time.Time) (*Overview, error) {
	const mostMisses, mostTimed = 20, 200
	snapshot, err := c.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	usage, err := c.allUsage(ctx)
	if err != nil {
		return nil, err
	}
	o := &Overview{Tools: []ToolStats{}, Unused: []string{}}
	var total store.Usage
	used := map[string]bool{}
	for _, u := range slices.DeleteFunc(usage, func(u store.Usage) bool { return c.tools[u.Entry] != nil }) {
		tool := ToolStats{Name: u.Entry, Stats: statsOf(u)}
		if len(o.Tools) < mostTimed {
			if tool.MedianMS, tool.P95MS, err = c.latencyOf(ctx, u.Entry); err != nil {
				return nil, err
			}
		}
		total.Merge(u)
		o.Tools, used[u.Entry] = append(o.Tools, tool), true
	}
	for _, entry := range snapshot.Entries {
		if entry.Kind.Acts() && !used[entry.Name] {
			o.Unused = append(o.Unused, entry.Name)
		}
	}
	searches, err := c.store.SumSearches(ctx, since)
	if err != nil {
		return nil, storeError(err)
	}
	o.Stats, o.Searches, o.FoundNothing = statsOf(total), searches.Searches, searches.Weak
	o.TokensIfListed, o.TokensAnswered = catalog.Tokens(int(searches.CatalogBytes)), catalog.Tokens(int(searches.AnswerBytes))
	o.TokensSaved = o.TokensIfListed - o.TokensAnswered
	misses, err := c.store.Misses(ctx, since, mostMisses)
	o.Misses = append([]store.Miss{}, misses...)
	return o, storeError(err)
}

func (c *Crib) latencyOf(ctx context.Context, entry string) (medianMS, p95MS float64, err error) {
	durations, err := c.store.RecentDurations(ctx, entry, 200)
	if len(durations) == 0 {
		return 0, 0, storeError(err)
	}
	slices.Sort(durations)
	at := func(percent int) float64 { return float64(durations[len(durations)*percent/100].Microseconds()) / 1000 }
	return at(50), at(95), nil
}
