package store_test

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"toolcrib/internal/store"
	"toolcrib/internal/store/storetest"
)

func TestALinkIsSpentOnceAndExpires(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		ctx := t.Context()
		if err := errors.Join(s.AddTicket(ctx, "fresh", store.OneTimeLink, time.Now().Add(time.Hour)),
			s.AddTicket(ctx, "session", store.LinkSession, time.Now().Add(time.Hour)),
			s.AddTicket(ctx, "stale", store.OneTimeLink, time.Now().Add(-time.Second))); err != nil {
			t.Fatal(err)
		}
		var spent atomic.Int32
		var racing sync.WaitGroup
		for _, hash := range []string{"fresh", "fresh", "fresh", "fresh", "stale", "session"} {
			racing.Go(func() {
				if s.SpendTicket(ctx, hash, store.OneTimeLink) == nil {
					spent.Add(1)
				}
			})
		}
		racing.Wait()
		if _, err := s.Ticket(ctx, "stale"); spent.Load() != 1 || !errors.Is(err, store.ErrNotFound) {
			t.Errorf("%d were spent, and the stale one gives %v", spent.Load(), err)
		}
	})
}

func TestAttemptsAreForgottenAfterTheirWindow(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		start := time.Now()
		for minutes, want := range []int{1, 2, 3, 1, 2} {
			got, err := s.CountAttempt(t.Context(), "here", start.Add(time.Duration(minutes)*time.Minute), 3*time.Minute)
			if err != nil || got.Count != want {
				t.Errorf("after %d minutes: %d, %v; want %d", minutes, got.Count, err, want)
			}
		}
	})
}
