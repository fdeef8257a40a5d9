package store_test

import (
	"errors"
	"reflect"
	"slices"
	"strconv"
	"testing"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/store"
	"toolcrib/internal/store/storetest"
)

func TestServerRecordsAndLists(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		ctx, at := t.Context(), time.UnixMilli(1_800_000_000_000).UTC()
		want := store.Server{
			Name: "a", Listed: "l", ListedAt: at, Facts: []byte("{}"), Restarts: 2, Tried: "t", TriedAt: at, Handshake: "sse",
			Failure: "f", Hint: "h", FailedAt: at, NeedsLogin: true, Challenge: "Bearer",
		}
		var changes []bool
		for _, record := range []store.Server{{Name: "a", Tried: "first"}, want, want} {
			changed, err := s.UpdateServer(ctx, "a", func(r *store.Server) { *r = record })
			if changes = append(changes, changed); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := s.Servers(ctx); err != nil || !reflect.DeepEqual(got, []store.Server{want}) || !slices.Equal(changes, []bool{true, true, false}) {
			t.Errorf("Servers = %+v, %v after changes %v", got, err, changes)
		}
		list := store.ServerList{Server: "a", List: "tools", Digest: "2", Items: []byte(`[1.10]`)}
		if err := s.SaveServerLists(ctx, []store.ServerList{{Server: "a", List: "tools", Digest: "1", Items: []byte("[]")}, list}, nil); err != nil {
			t.Fatal(err)
		}
		if got, err := s.ServerLists(ctx, "a"); err != nil || !reflect.DeepEqual(got, []store.ServerList{list}) {
			t.Errorf("ServerLists = %+v, %v", got, err)
		}
		if err := s.ForgetServer(ctx, "a"); err != nil {
			t.Fatal(err)
		}
		if got, err := s.ServerListDigests(ctx); err != nil || len(got) != 0 {
			t.Errorf("after ForgetServer: %+v, %v", got, err)
		}
	})
}

func TestToolChanges(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		for i, step := range []struct {
			listed  string
			verdict catalog.Verdict
			want    string
		}{
			{"A", "", ""},
			{"B", "", "pending A>B"},
			{"A", "", ""},
			{"B", catalog.Reject, "rejected A>B"},
			{"B", "", "rejected A>B"},
			{"C", catalog.Approve, "approved A>C"},
			{"C", catalog.Revoke, "rejected A>C"},
			{"D", catalog.Approve, "approved A>D"},
			{"A", "", "pending D>A"},
		} {
			err := s.SaveServerLists(t.Context(), nil, []store.ToolDefinition{{ID: "t", Server: "a", Digest: step.listed, JSON: []byte(step.listed)}})
			if err == nil && step.verdict != "" {
				err = s.DecideToolChange(t.Context(), catalog.Decision{ID: "t", Version: step.listed, Verdict: step.verdict})
			}
			changes, readErr := s.ToolChanges(t.Context())
			var got string
			for _, c := range changes {
				got += string(c.Status) + " " + string(c.Before) + ">" + string(c.After)
			}
			if err != nil || readErr != nil || got != step.want {
				t.Fatalf("step %d: %q, %v, %v; want %q", i, got, err, readErr, step.want)
			}
		}
		if err := s.DecideToolChange(t.Context(), catalog.Decision{ID: "t", Version: "D", Verdict: catalog.Approve}); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("approving an older version gave %v", err)
		}
	})
}

func TestServerLogKeepsItsEnd(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		lines := make([]store.LogLine, 2003)
		for i := range lines {
			lines[i].Text = strconv.Itoa(i)
		}
		if err := s.AppendServerLogs(t.Context(), map[string][]store.LogLine{"a": lines, "b": lines[:1]}); err != nil {
			t.Fatal(err)
		}
		kept, err := s.ServerLog(t.Context(), "a", 0, 5000)
		if err != nil || len(kept) != 2000 || kept[0].Text != "3" {
			t.Fatalf("%d lines are kept, %v", len(kept), err)
		}
		if newer, err := s.ServerLog(t.Context(), "a", kept[1998].ID, 5000); err != nil || len(newer) != 1 || newer[0].Text != "2002" {
			t.Errorf("the newer lines are %v, %v", newer, err)
		}
	})
}

func TestLeaseHasOneHolder(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		for range 2 {
			release, err := s.Lease(t.Context(), "job", time.Hour)
			if err != nil {
				t.Fatal(err)
			}
			if _, err := s.Lease(t.Context(), "job", time.Hour); !errors.Is(err, store.ErrLeased) {
				t.Errorf("a second holder got %v", err)
			}
			if held, err := s.Leases(t.Context()); err != nil || !slices.Equal(held, []string{"job"}) {
				t.Errorf("Leases = %v, %v", held, err)
			}
			release()
		}
	})
}

func TestLoginsAndAttempts(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		ctx, old := t.Context(), store.Login{Issuer: "i", Sealed: []byte{0, 1}}
		if err := errors.Join(s.SaveLogin(ctx, "a", old), s.SaveLogin(ctx, "a", old), s.RenewLogin(ctx, "a", old, []byte{2})); err != nil {
			t.Fatal(err)
		}
		if err := s.RenewLogin(ctx, "a", old, []byte{3}); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("renewing a replaced login gave %v", err)
		}
		if got, err := s.Logins(ctx, "a"); err != nil || len(got) != 1 || got[0].Sealed[0] != 2 {
			t.Errorf("Logins = %v, %v", got, err)
		}
		if err := errors.Join(s.DeleteLogins(ctx, "a"),
			s.SaveLoginAttempt(ctx, "fresh", []byte{1}, time.Now().Add(time.Hour)), s.SaveLoginAttempt(ctx, "late", []byte{1}, time.Now().Add(-time.Second))); err != nil {
			t.Fatal(err)
		}
		for i, id := range []string{"fresh", "fresh", "late"} {
			if _, err := s.TakeLoginAttempt(ctx, id); errors.Is(err, store.ErrNotFound) != (i > 0) {
				t.Errorf("take %d, of %s: %v", i, id, err)
			}
		}
	})
}
