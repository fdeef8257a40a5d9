package store_test

import (
	"errors"
	"reflect"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"toolcrib/internal/store"
	"toolcrib/internal/store/storetest"
)

func TestSavedChains(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		ctx := t.Context()
		mine := store.Chain{
			Name: "a", Description: "d", Steps: []byte(`[1.10]`), InputSchema: []byte(`{}`), ReadOnly: true, Owner: "ann", UpdatedAt: time.UnixMilli(5).UTC(),
		}
		theirs := mine
		theirs.Owner = "bob"
		if err := errors.Join(s.PutChain(ctx, mine, false), s.PutChain(ctx, mine, false)); err != nil {
			t.Fatal(err)
		}
		if err := s.PutChain(ctx, theirs, false); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("replacing another's chain: %v", err)
		}
		if got, err := s.Chains(ctx); err != nil || !reflect.DeepEqual(got, []store.Chain{mine}) {
			t.Errorf("Chains = %+v, %v", got, err)
		}
		if err := errors.Join(s.PutChain(ctx, theirs, true), s.DeleteChain(ctx, "a")); err != nil {
			t.Fatal(err)
		}
		if _, err := s.Chain(ctx, "a"); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("a deleted chain: %v", err)
		}
	})
}

func TestChainRunIsClaimedOnce(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		ctx, later := t.Context(), time.Now().Add(time.Hour)
		run := store.ChainRun{ID: "r", Caller: "ann", Status: store.RunRunning, Trace: []byte(`[]`), Request: []byte(`{}`), LeasedUntil: later}
		calls := []store.ChainCall{{Place: "a\n1", Tool: "t", State: "done", Outcome: []byte(`1`)}}
		if err := s.PutChainRun(ctx, run, calls); err != nil {
			t.Fatal(err)
		}
		if _, _, err := s.ClaimChainRun(ctx, "r", "ann", later); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("claiming a leased run: %v", err)
		}
		run.Request, run.LeasedUntil = nil, time.Now().Add(-time.Second)
		if err := s.PutChainRun(ctx, run, calls); err != nil {
			t.Fatal(err)
		}
		if got, err := s.ChainRun(ctx, "r"); got.Status != store.RunInterrupted {
			t.Errorf("after its lease: %+v, %v", got, err)
		}
		if _, _, err := s.ClaimChainRun(ctx, "r", "bob", later); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("claiming another's run: %v", err)
		}
		var claims atomic.Int32
		var claimers sync.WaitGroup
		for range 6 {
			claimers.Go(func() {
				if got, made, err := s.ClaimChainRun(ctx, "r", "ann", later); err == nil && string(got.Request) == "{}" && reflect.DeepEqual(made, calls) {
					claims.Add(1)
				}
			})
		}
		if claimers.Wait(); claims.Load() != 1 {
			t.Errorf("%d claims succeeded", claims.Load())
		}
		if err := s.PutChainRun(ctx, run, nil); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("writing to a lost run: %v", err)
		}
		run.Attempt, run.Status = 1, store.RunFinished
		if err := s.PutChainRun(ctx, run, nil); err != nil {
			t.Fatal(err)
		}
		if _, _, err := s.ClaimChainRun(ctx, "r", "ann", later); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("claiming a finished run: %v", err)
		}
	})
}

func TestChainNotes(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		ctx, now := t.Context(), time.Now()
		notes := store.ChainNotes{
			Runs:   []store.ChainRun{{ID: "new", Chain: "c", Trace: []byte(`[]`), UpdatedAt: now}, {ID: "old", Chain: "c", Trace: []byte(`[]`)}},
			Links:  []store.ChainLink{{Source: "a", Target: "b", Param: "p", Path: ".x"}},
			Shapes: []store.ResultShape{{Tool: "a", Shape: []byte(`{}`), Format: "csv"}},
		}
		if err := errors.Join(s.AddChainNotes(ctx, notes, now.Add(-time.Hour)), s.AddChainNotes(ctx, notes, now.Add(-time.Hour))); err != nil {
			t.Fatal(err)
		}
		for chain, want := range map[string]int{"": 1, "c": 1, "other": 0} {
			if runs, err := s.ChainRuns(ctx, chain, 5); err != nil || len(runs) != want {
				t.Errorf("runs of %q: %+v, %v", chain, runs, err)
			}
		}
		for _, want := range []store.ChainNotes{notes, {}} {
			links, linksErr := s.ChainLinks(ctx)
			shapes, shapesErr := s.ResultShapes(ctx)
			if err := errors.Join(linksErr, shapesErr, s.ForgetChainLearning(ctx)); err != nil ||
				!reflect.DeepEqual(links, want.Links) || !reflect.DeepEqual(shapes, want.Shapes) {
				t.Errorf("got %v, %v, %v", links, shapes, err)
			}
		}
	})
}
