package store_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/learn"
	"toolcrib/internal/store"
	"toolcrib/internal/store/storetest"
)

func served(entry, task string) store.Call {
	return store.Call{At: time.Now(), Caller: "c", Entry: entry, Kind: catalog.KindTool, Outcome: catalog.OK, Task: task, Duration: time.Second}
}

func teach(t *testing.T, s *store.Store, calls ...store.Call) int {
	t.Helper()
	added, err := s.AddCalls(t.Context(), calls, learn.Teach)
	noError(t, err)
	return added
}

func TestMemoriesAreFollowedByRevision(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		ctx := t.Context()
		since := func(revision int64) (changed []store.Recollection) {
			noError(t, s.EachMemorySince(ctx, revision, "m", func(r store.Recollection) error {
				changed = append(changed, r)
				return nil
			}))
			return changed
		}
		teach(t, s, served("a", "first"))
		stale := since(0)[0].Revision
		teach(t, s, served("a", "second"), served("b", ""))
		if m, err := s.MemoryOf(ctx, "a"); err != nil || m.Tasks != 2 || m.Lessons[1].Task != "second" || len(since(stale)) != 2 {
			t.Fatalf("memory = %+v, %v", m, err)
		}
		current := stale + 1
		noError(t, s.PutDigests(ctx, "m", []store.Digest{
			{Entry: "a", Revision: current, Centre: []byte("centre"), Body: []byte("body")}, {Entry: "a", Revision: stale, Centre: []byte("old"), Body: []byte("old")},
		}))
		if body, _ := s.DigestBody(ctx, "m", "a"); string(body) != "body" || !slices.ContainsFunc(since(0), func(r store.Recollection) bool { return r.Digested == current }) {
			t.Errorf("the digest is %q", body)
		}
		noError(t, s.Forget(ctx, "a"))
		if changed := since(current); len(changed) != 1 || changed[0].Tasks != 0 || changed[0].Centre != nil {
			t.Errorf("after forgetting one: %+v", changed)
		}
		if m, err := s.MemoryOf(ctx, "a"); err != nil || len(m.Lessons) != 0 {
			t.Errorf("the forgotten memory: %+v, %v", m, err)
		}
		if _, err := s.DigestBody(ctx, "m", "a"); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("the forgotten digest: %v", err)
		}
	})
}

func TestRepeatedSuccessionBecomesAHabit(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		elsewhere := served("x", "")
		elsewhere.Client = "another"
		teach(t, s, served("a", ""), served("b", ""), served("a", ""), elsewhere)
		if habits, _ := s.Habits(t.Context()); len(habits) != 0 {
			t.Errorf("once is a habit: %v", habits)
		}
		teach(t, s, served("b", ""))
		if habits, err := s.Habits(t.Context()); !slices.Equal(habits, []store.Succession{{Earlier: "a", Later: "b"}}) {
			t.Errorf("habits = %v, %v", habits, err)
		}
		noError(t, s.Forget(t.Context(), ""))
		if habits, _ := s.Habits(t.Context()); len(habits) != 0 {
			t.Errorf("after forgetting all: %v", habits)
		}
	})
}

func TestImportedCallCountsOnceEvenAfterATrim(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		var calls []store.Call
		for i := range 300 {
			calls = append(calls, served("a", fmt.Sprint(i)))
			calls[i].ImportID = int64(i + 1)
		}
		first := teach(t, s, calls[:250]...)
		noError(t, s.TrimCalls(t.Context(), time.Now().Add(time.Hour)))
		second := teach(t, s, calls...)
		usage, _ := s.AllUsage(t.Context())
		durations, _ := s.RecentDurations(t.Context(), "a", 999)
		if first != 250 || second != 50 || usage[0].Successes != 300 || len(durations) != 50 || durations[0] != time.Second {
			t.Errorf("added %d, then %d; usage %+v; %d durations", first, second, usage, len(durations))
		}
	})
}

func TestCallsAreTiedToSearches(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		ctx, now := t.Context(), time.Now()
		searches := []store.Search{
			{ID: "old", At: now.Add(-time.Hour), Caller: "c", Query: "long ago", Hits: []store.SearchHit{{Name: "old"}}, Weak: true},
			{ID: "s1", At: now.Add(-2 * time.Second), Caller: "c", Query: "whole", Hits: []store.SearchHit{{Name: "a"}, {Name: "b", Step: "a step"}, {Name: "p", Needed: true}}},
			{ID: "s2", At: now.Add(-time.Second), Caller: "c", Query: "newer", Hits: []store.SearchHit{{Name: "a"}}, AnswerBytes: 5, CatalogBytes: 70},
			{ID: "s3", At: now.Add(-time.Second), Caller: "other", Query: "not mine", Hits: []store.SearchHit{{Name: "z"}}},
		}
		noError(t, s.AddSearches(ctx, searches))
		noError(t, s.AddSearches(ctx, searches))
		for _, c := range [][3]string{
			{"a", "", "newer"}, {"a", "s1", "whole"}, {"b", "", "a step"}, {"p", "", ""}, {"z", "", ""}, {"z", "s3", ""}, {"z", "s1", "whole"},
			{"old", "", ""}, {"old", "old", "long ago"}, {"a", "made up", "newer"},
		} {
			calls := []store.Call{served(c[0], "")}
			calls[0].SearchID = c[1]
			if noError(t, learn.Tie(ctx, s, calls)); calls[0].Task != c[2] {
				t.Errorf("%s with search_id %q got the task %q, want %q", c[0], c[1], calls[0].Task, c[2])
			}
		}
		misses, _ := s.Misses(ctx, time.Time{}, 5)
		noError(t, s.TrimSearches(ctx, now.Add(-time.Minute)))
		totals, err := s.SumSearches(ctx, time.Time{})
		if len(misses) != 1 || misses[0].Query != "long ago" || totals != (store.SearchTotals{Searches: 3, AnswerBytes: 5, CatalogBytes: 70}) {
			t.Errorf("misses %v, totals %+v, %v", misses, totals, err)
		}
	})
}
