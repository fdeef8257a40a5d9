package search_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"toolcrib/internal/embed"
	"toolcrib/internal/search"
	"toolcrib/internal/testkit"
)

// textsPerEntry is the name and the description.
const textsPerEntry = 2

func manyTools(count int) []string {
	lines := slices.Clone(workshop)
	for i := range count - len(lines) {
		lines = append(lines, fmt.Sprintf("bulk%d job%d: Handles topic%d and topic%d.", i%7, i, i%101, i%89))
	}
	return lines
}

func TestOnlyWhatChangedIsEmbedded(t *testing.T) {
	server, cache := newEndpoint(t), newStore(t)
	engine, lines := newEngine(t, cache, server.options("one")), manyTools(300)
	wantEmbedded := func(what string, entries int) {
		t.Helper()
		if got := int(server.texts.Swap(0)); got != entries*textsPerEntry {
			t.Errorf("%s embedded %d texts, want %d", what, got, entries*textsPerEntry)
		}
	}
	wantStored := func(want int) {
		t.Helper()
		if got, err := cache.CountVectors(t.Context()); err != nil || got != want {
			t.Errorf("%d vectors are stored (%v), want %d", got, err, want)
		}
	}
	index(t, engine, snapshotOf(lines...))
	wantEmbedded("the first index", 300)
	lines[0] = "fs list_directory: Another description."
	snapshot := snapshotOf(lines...)
	index(t, engine, snapshot)
	wantEmbedded("one changed tool", 1)
	other := newEngine(t, cache, server.options("one"))
	if status := other.Status(t.Context(), snapshot); !status.Ready || status.Embedded != 300 {
		t.Errorf("another process sees %+v", status)
	}
	index(t, other, snapshot)
	wantEmbedded("another process", 0)

	engine.SetModel(modelOf(server.options("two")))
	index(t, engine, snapshot)
	wantEmbedded("another model", 300)
	for _, c := range []struct{ spare, want int }{{1000, 601}, {0, 300}} {
		if err := engine.Prune(t.Context(), c.spare); err != nil {
			t.Fatal(err)
		}
		wantStored(c.want)
	}
	index(t, newEngine(t, cache, server.options("two")), snapshot)
	wantEmbedded("a process after the pruning", 0)
}

func TestSearchGoesOnWhileIndexing(t *testing.T) {
	server := newEndpoint(t)
	engine := newEngine(t, newStore(t), server.options("one"))
	small := snapshotOf(manyTools(100)...)
	if ranking := find(t, engine, small, search.Query{Text: "email"}); !ranking.Semantic || ranking.Notice != "" {
		t.Errorf("a few new entries were not searchable by meaning at once: %q", ranking.Notice)
	}
	gate := make(chan struct{})
	server.gate.Store(&gate)
	large := snapshotOf(manyTools(600)...)
	ranking := find(t, engine, large, search.Query{Text: "the job500 thing"})
	wantStart(t, ranking, "job500")
	testkit.Contains(t, ranking.Notice, "Keyword search only", "being indexed")
	close(gate)
	testkit.Eventually(t, "the index to be whole", func() bool { return find(t, engine, large, search.Query{Text: "email"}).Notice == "" })

	stalled := make(chan struct{})
	server.gate.Store(&stalled)
	ranking = find(t, engine, snapshotOf(manyTools(800)...), search.Query{Text: "the job700 thing"})
	wantStart(t, ranking, "job700")
	if !ranking.Semantic || !strings.Contains(ranking.Notice, "200 of 800") {
		t.Errorf("with most entries indexed: semantic %v, %q", ranking.Semantic, ranking.Notice)
	}
}

func TestTroubleLeavesKeywords(t *testing.T) {
	server := newEndpoint(t)
	server.failing.Store(true)
	for cause, options := range map[string]embed.Options{"400": server.options("one"), "toolcrib sync": {Dir: t.TempDir()}} {
		ranking := find(t, newEngine(t, newStore(t), options), snapshotOf(workshop...), search.Query{Text: "email"})
		wantStart(t, ranking, "sendMessage")
		testkit.Contains(t, ranking.Notice, "Keyword search only", cause)
	}
}

func TestAnEndpointThatSwapsItsModelIsIndexedAnew(t *testing.T) {
	server, cache, snapshot := newEndpoint(t), newStore(t), snapshotOf(workshop...)
	engine := newEngine(t, cache, server.options("one"))
	index(t, engine, snapshot)
	server.width.Store(96)
	if ranking := find(t, engine, snapshot, search.Query{Text: "email"}); !ranking.Semantic {
		t.Errorf("after the swap: %q", ranking.Notice)
	}
	server.width.Store(32)
	index(t, newEngine(t, cache, server.options("one")), snapshotOf(manyTools(20)...))
}

func TestSearchesRaceWithChanges(t *testing.T) {
	server := newEndpoint(t)
	engine := newEngine(t, newStore(t), server.options("one"))
	var searches sync.WaitGroup
	for worker := range 4 {
		searches.Go(func() {
			for round := range 6 {
				if worker == 0 {
					engine.SetModel(modelOf(server.options(fmt.Sprint("model", round%2))))
				}
				count := 20 + 4*round + worker
				newest := fmt.Sprint("job", count-len(workshop)-1)
				wantStart(t, find(t, engine, snapshotOf(manyTools(count)...), search.Query{Text: newest}), newest)
			}
		})
	}
	searches.Wait()
}
