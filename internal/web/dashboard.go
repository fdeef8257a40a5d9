package web

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/crib"
	"toolcrib/internal/upstream"
	"toolcrib/internal/web/draw"
)

func dashboardPages() []page {
	return []page{{path: "/{$}", template: "overview", load: loadOverview, actions: map[string]action{
		"add": addServers, "import-clients": importClients, "examples": addExamples,
	}}}
}

type overviewPage struct {
	// New says that nothing has been called or searched for yet.
	New, Shared bool
	Entries     int
	Servers     []upstream.Status
	Troubled    []upstream.Status
	ConfigError error

	Spans          []link
	Stats          *crib.Overview
	MostUsed       []crib.ToolStats
	Total          crib.Period
	Calls, Latency chart
}

// chart is bars with their words.
type chart struct {
	draw.Chart
	Label, Since, Top, Half string
	// Titles say each column's values, and Classes colour each of its bars.
	Titles, Classes []string
}

// span is a stretch of time that the overview can cover.
type span struct {
	days         int
	label, since string
	hoursEach    int
}

func loadOverview(r *request) (any, error) {
	const mostUsed = 8
	spans := []span{{1, "24 hours", "24 h ago", 1}, {7, "7 days", "7 days ago", 6}, {30, "30 days", "30 days ago", 24}}
	chosen := spans[max(0, slices.IndexFunc(spans, func(s span) bool { return s.days == r.queryNumber("days") }))]
	p := overviewPage{Shared: r.crib.Database != "", ConfigError: r.crib.ConfigError()}
	for _, s := range spans {
		p.Spans = append(p.Spans, link{Label: s.label, Address: verbatim("/?days=" + strconv.Itoa(s.days)), Current: s == chosen})
	}
	periods, total, err := r.crib.CallHistory(r.ctx, chosen.days*24/chosen.hoursEach, time.Duration(chosen.hoursEach)*time.Hour)
	if err != nil {
		return nil, err
	}
	if p.Stats, err = r.crib.Stats(r.ctx, total.Start); err != nil {
		return nil, err
	}
	p.Total, p.MostUsed = total, p.Stats.Tools[:min(len(p.Stats.Tools), mostUsed)]
	p.Calls, p.Latency = chartsOf(periods, chosen.since)
	p.New = p.Stats.Calls+p.Stats.Searches+total.Calls == 0
	return &p, p.loadSources(r)
}

func (p *overviewPage) loadSources(r *request) error {
	snapshot, err := r.crib.Snapshot(r.ctx)
	if err != nil {
		return err
	}
	for _, entry := range snapshot.Entries {
		if entry.Kind != catalog.KindManagement {
			p.Entries++
		}
	}
	p.Servers, err = r.crib.Servers(r.ctx)
	p.Troubled = troubled(p.Servers)
	return err
}

func chartsOf(periods []crib.Period, since string) (calls, latency chart) {
	calls = chart{Label: "Calls", Since: since, Classes: []string{"main", "refused", "failed"}}
	latency = chart{Label: "Time per call", Since: since, Classes: []string{"faint", "main"}}
	var counts, times [][]float64
	for _, p := range periods {
		from := p.Start.Format("2 Jan 15:04 MST")
		counts = append(counts, []float64{float64(p.Calls), float64(p.Refused + p.Failures), float64(p.Failures)})
		times = append(times, []float64{p.P95.Seconds() * 1000, p.Median.Seconds() * 1000})
		calls.Titles = append(calls.Titles, fmt.Sprintf("From %s: %s, %s failed, %s refused", from, counted(p.Calls, "call"), count(p.Failures), count(p.Refused)))
		latency.Titles = append(latency.Titles, fmt.Sprintf("From %s: median %s, 95th percentile %s", from, took(p.Median), took(p.P95)))
	}
	calls.Chart, latency.Chart = draw.Bars(counts), draw.Bars(times)
	calls.Top, calls.Half = count(int64(calls.Chart.Top)), count(int64(calls.Chart.Top/2))
	latency.Top, latency.Half = took(latency.Chart.Top), took(latency.Chart.Top/2)
	return calls, latency
}

func forget(r *request) (reply, error) {
	_, err := r.crib.Forget(r.ctx, r.who(), "")
	return reply{notice: "What was learned is forgotten."}, err
}
