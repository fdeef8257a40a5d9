package crib

import (
	"context"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/store"
)

// FilterCalls gives a page of every caller's calls, newest first.
func (c *Crib) FilterCalls(ctx context.Context, filter store.CallFilter) (store.FilteredCalls, error) {
	if err := c.flushCalls(ctx); err != nil {
		return store.FilteredCalls{}, storeError(err)
	}
	page, err := c.store.FilterCalls(ctx, filter)
	return page, storeError(err)
}

// Period is the calls of a stretch of time.
type Period struct {
	Start time.Time
	// Failures are the calls that the tool is to blame for, and Refused the others that did not succeed.
	Calls, Failures, Refused int64
	// Median and P95 are of the calls that ran. Each is the mean of a band of like durations.
	Median, P95 time.Duration
}

// CallHistory sums up the last count periods, each of whole hours, and all of them together.
func (c *Crib) CallHistory(ctx context.Context, count int, length time.Duration) (periods []Period, total Period, err error) {
	if err := c.flushCalls(ctx); err != nil {
		return nil, total, storeError(err)
	}
	start := time.Now().Truncate(time.Hour).Add(time.Hour - time.Duration(count)*length)
	tallies, err := c.store.CallTallies(ctx, start, length)
	byPeriod := map[int][]store.CallTally{}
	for _, tally := range tallies {
		byPeriod[tally.Period] = append(byPeriod[tally.Period], tally)
	}
	for i := range count {
		periods = append(periods, periodOf(start.Add(time.Duration(i)*length), byPeriod[i]))
	}
	return periods, periodOf(start, tallies), storeError(err)
}

// periodOf needs the quickest tallies first.
func periodOf(start time.Time, tallies []store.CallTally) Period {
	p := Period{Start: start}
	var ran, quicker int64
	for _, t := range tallies {
		if p.Calls += t.Calls; t.Outcome.IsToolFailure() {
			p.Failures += t.Calls
		} else if t.Outcome != catalog.OK {
			p.Refused += t.Calls
		}
		if t.Time > 0 {
			ran += t.Calls
		}
	}
	for _, t := range tallies {
		if t.Time == 0 {
			continue
		}
		mean := t.Time / time.Duration(t.Calls)
		if quicker*100 < ran*50 {
			p.Median = mean
		}
		if quicker*100 < ran*95 {
			p.P95 = mean
		}
		quicker += t.Calls
	}
	return p
}
