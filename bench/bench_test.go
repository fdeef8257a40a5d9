package main

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"toolcrib/internal/testkit"
)

func TestContestantsTakeTurnsAndWarmUpsDoNotCount(t *testing.T) {
	var order []string
	named := func(name string) contestant {
		return func(turn int) (time.Duration, error) {
			order = append(order, fmt.Sprint(name, turn))
			return time.Duration(100 - turn), nil
		}
	}
	took, err := contest{warmUps: 1, turns: 2, stint: 2}.run(named("a"), named("b"))
	if got := strings.Join(order, " "); err != nil || got != "a0 a1 b0 b1 a2 b2" || !slices.Equal(took[1], times{98, 99}) {
		t.Errorf("order %q, times %v, error %v", got, took, err)
	}
}

func TestTheReportMarksWhatIsMissed(t *testing.T) {
	var r report
	r.beside("met", milliseconds(1234*time.Microsecond), "peer", milliseconds(5*time.Millisecond), 0.5)
	r.beside("slow", seconds(3*time.Second), "peer", seconds(2*time.Second), 1)
	r.alone("large", megabytes(41e6), 40)
	r.alone("unmeasured", quantity{value: math.NaN()}, 0)
	r.alone("free", seconds(time.Hour), noTarget)
	const want = `| met | 1.23 ms | peer: 5 ms | 0.247 | ≤ 0.5 |
| slow | 3 s | peer: 2 s | 1.5 | ≤ 1, **missed** |
| large | 41 MB |  |  | ≤ 40 MB, **missed** |
| unmeasured | NaN |  |  | ≤ 0, **missed** |
| free | 3600 s |  |  |  |
`
	if !strings.HasSuffix(r.String(), want) || r.missed() != 3 {
		t.Errorf("%d missed in\n%s", r.missed(), r)
	}
}

// The parts with no peer run here at a small size. Only the counts are checked.
func TestPartsRunOnTheBuiltBinary(t *testing.T) {
	t.Setenv("TOOLCRIB_MODELS", testkit.Models(t))
	data := testkit.NewHome(t, nil)
	var tools, queries strings.Builder
	for i := range warmUps + 1 {
		fmt.Fprintf(&tools, `{"name":"saw_%d","description":"Cuts plank %[1]d."}`+"\n", i)
		fmt.Fprintf(&queries, `{"query":"cut plank %d","relevant":["saw_%[1]d"]}`+"\n", i)
	}
	data.Write("queries.jsonl", queries.String())
	dir := filepath.Dir(data.Write("tools.jsonl", tools.String()))
	l, err := openLab(t.Context(), options{
		toolsDir: dir, queriesDir: dir, cache: t.TempDir(), toolcrib: testkit.Binary(t), searches: 1, large: 60,
	})
	if err != nil {
		t.Fatal(err)
	}
	if err := l.measure(part{measure: measureChange}); err != nil || l.report.missed() > 0 {
		t.Errorf("%v\n%s", err, l.report)
	}
	if err := l.measure(part{measure: measureScale}); err != nil || len(l.report) != 4 {
		t.Errorf("%v\n%s", err, l.report)
	}
}

func TestTheClientSpeaksHTTP(t *testing.T) {
	site := testkit.NewHome(t, nil).ServeHTTP("--no-auth")
	c := &client{transport: &overHTTP{url: site.URL + "/mcp"}}
	if err := errors.Join(c.initialize(), c.listTools()); err != nil {
		t.Fatal(err)
	}
	if _, err := c.find("cut a plank"); !errors.Is(err, errNotIndexed) {
		t.Errorf("a search with no model gave %v", err)
	}
}
