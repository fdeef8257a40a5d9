package store_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/store"
	"toolcrib/internal/store/storetest"
)

func TestFilteringAndSummingCalls(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		start := time.Now().Truncate(time.Hour).Add(-4 * time.Hour)
		for _, call := range []store.Call{
			{At: start.Add(-time.Minute), Entry: "a_b", Outcome: catalog.OK, Duration: time.Second},
			{At: start, Entry: "axb", Outcome: catalog.Failed, Error: "100% Broken", Duration: time.Second},
			{At: start.Add(2 * time.Hour), Entry: "a_b", Outcome: catalog.OK, Duration: 10 * time.Millisecond},
			{At: start.Add(3 * time.Hour), Entry: "a_b", Outcome: catalog.OK, Duration: 11 * time.Millisecond},
			{At: start.Add(3 * time.Hour), Entry: "c", Outcome: catalog.Denied},
		} {
			if _, err := s.AddCalls(t.Context(), []store.Call{call}, nil); err != nil {
				t.Fatal(err)
			}
		}
		for filter, want := range map[store.CallFilter][]int64{
			{}: {5, 4, 3, 2, 1}, {Entry: "a_b"}: {4, 3, 1}, {Text: "A_B"}: {4, 3, 1}, {Text: "% broken"}: {2}, {Text: "'\x00!"}: nil,
			{Outcome: store.NotOK}: {5, 2}, {Outcome: catalog.Failed, Entry: "axb"}: {2},
		} {
			var got []int64
			for filter.Limit = 2; ; {
				page, err := s.FilterCalls(t.Context(), filter)
				if err != nil {
					t.Fatal(err)
				}
				for _, call := range page.Calls {
					got = append(got, call.ID)
				}
				if filter.Before = page.Next; page.Next == 0 {
					break
				}
			}
			if !slices.Equal(got, want) {
				t.Errorf("%+v gives %v, want %v", filter, got, want)
			}
		}
		got, err := s.CallTallies(t.Context(), start, 2*time.Hour)
		if want := "[{1 denied 1 0s} {1 ok 2 21ms} {0 failed 1 1s}]"; err != nil || fmt.Sprint(got) != want {
			t.Errorf("got %v, %v; want %s", got, err, want)
		}
	})
}

// BenchmarkAMillionCalls reads a month's log as the admin UI does.
func BenchmarkAMillionCalls(b *testing.B) {
	const size, month = 1_000_000, 30 * 24 * time.Hour
	s := storetest.Open(b, filepath.Join(b.TempDir(), "toolcrib.db"))
	start := time.Now().Truncate(time.Hour).Add(-month)
	batch := make([]store.Call, 20_000)
	for done := 0; done < size; done += len(batch) {
		for i := range batch {
			batch[i] = store.Call{
				At: start.Add(month / size * time.Duration(done+i)), Caller: "local", Entry: fmt.Sprint("server__tool", i%200),
				Outcome: []catalog.Code{catalog.Failed, catalog.OK}[min(1, i%20)], Duration: time.Duration(1+i*7919%2000) * time.Millisecond,
			}
		}
		if _, err := s.AddCalls(b.Context(), batch, nil); err != nil {
			b.Fatal(err)
		}
	}
	measure := func(name string, read func() error) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := read(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	for name, filter := range map[string]store.CallFilter{"newest": {}, "entry": {Entry: "server__tool7"}, "absent text": {Text: "absent"}} {
		filter.Limit = 50
		measure(name, func() error { _, err := s.FilterCalls(b.Context(), filter); return err })
	}
	measure("chart of 30 days", func() error { _, err := s.CallTallies(b.Context(), start, 24*time.Hour); return err })
}
