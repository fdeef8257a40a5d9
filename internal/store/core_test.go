package store_test

import (
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/store"
	"toolcrib/internal/store/storetest"
	"toolcrib/internal/testkit"
)

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func rawDatabase(t *testing.T, location string) *sql.DB {
	t.Helper()
	driver := "sqlite"
	if store.IsURL(location) {
		driver = "pgx"
	}
	db, err := sql.Open(driver, location)
	noError(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

func TestSeveralOpenersPrepareOneDatabase(t *testing.T) {
	storetest.EachLocation(t, func(t *testing.T, location string) {
		var openers sync.WaitGroup
		for i := range 4 {
			openers.Go(func() {
				s, err := store.Open(t.Context(), location)
				if err == nil {
					err = errors.Join(s.DeclareSecret(t.Context(), "s", fmt.Sprint("K", i), ""), s.Close())
				}
				if err != nil {
					t.Error(err)
				}
			})
		}
		openers.Wait()
		revisions, err := storetest.Open(t, location).Revisions(t.Context())
		if err != nil || revisions[store.Secrets] != 4 {
			t.Errorf("revisions = %v, %v; want 4 writes to secrets", revisions, err)
		}
	})
}

func TestNewerDatabaseIsRefusedUntouched(t *testing.T) {
	storetest.EachLocation(t, func(t *testing.T, location string) {
		noError(t, storetest.Open(t, location).Close())
		db := rawDatabase(t, location)
		_, err := db.Exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)`)
		noError(t, err)
		_, err = store.Open(t.Context(), location)
		if err == nil {
			t.Fatal("a newer database was opened")
		}
		testkit.Contains(t, catalog.Explain(err), "format 9999", "Upgrade toolcrib")
		var newest int
		noError(t, db.QueryRow(`SELECT MAX(version_id) FROM goose_db_version`).Scan(&newest))
		if newest != 9999 {
			t.Errorf("the format became %d", newest)
		}
	})
}

func TestApprovalIsSpentOnce(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		now := time.Now()
		call := func(id string) store.HeldCall {
			return store.HeldCall{ID: id, Owner: "o", Entry: "e", Fingerprint: "f", Arguments: []byte("{}"), RequestedAt: now, ExpiresAt: now.Add(time.Hour)}
		}
		held, err := s.HoldOrSpend(t.Context(), call("first"))
		noError(t, err)
		if again, _ := s.HoldOrSpend(t.Context(), call("second")); again.ID != "first" || again.Status != catalog.Pending {
			t.Fatalf("the same call was held again as %+v", again)
		}
		held.Status, held.DecidedAt = catalog.Approved, now
		noError(t, s.DecideHeldCall(t.Context(), held))

		var spent atomic.Int32
		var callers sync.WaitGroup
		for i := range 12 {
			callers.Go(func() {
				got, err := s.HoldOrSpend(t.Context(), call(fmt.Sprint(i)))
				if err != nil {
					t.Error(err)
				} else if got.Status == catalog.Spent {
					spent.Add(1)
				}
			})
		}
		callers.Wait()
		if open, _ := s.OpenHeldCalls(t.Context(), now); spent.Load() != 1 || len(open) != 1 {
			t.Errorf("%d calls ran and %d wait; want 1 and 1", spent.Load(), len(open))
		}
		if err := s.DecideHeldCall(t.Context(), held); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("approving a spent call again = %v", err)
		}
		noError(t, s.TrimHeldCalls(t.Context(), now.Add(2*time.Hour)))
		if open, _ := s.OpenHeldCalls(t.Context(), now); len(open) != 0 {
			t.Errorf("%d requests outlived the trim", len(open))
		}
	})
}

func TestUsageCountsOnlyWhatTheToolDid(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		at := time.UnixMilli(1_800_000_000_000).UTC()
		for _, outcome := range []catalog.Code{catalog.OK, catalog.OK, catalog.TimedOut, catalog.Invalid, catalog.Denied, catalog.Cancelled} {
			_, err := s.AddCalls(t.Context(), []store.Call{{At: at, Entry: "e", Outcome: outcome, Duration: time.Millisecond, Error: "nul \x00, not UTF-8 \xff"}}, nil)
			noError(t, err)
		}
		noError(t, s.TrimCalls(t.Context(), at.Add(time.Hour)))
		got, err := s.UsageOf(t.Context(), "e")
		if want := (store.Usage{Entry: "e", Successes: 2, Failures: 1, Timed: 3, Time: 3 * time.Millisecond, LastAt: at}); err != nil || got != want {
			t.Errorf("usage = %+v, %v; want %+v", got, err, want)
		}
	})
}

func TestResultsBelongToTheirOwner(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		noError(t, s.PutResult(t.Context(), "h", "one", []byte("1.10")))
		if got, err := s.Result(t.Context(), "h", "one"); string(got) != "1.10" {
			t.Errorf("the owner read %q, %v", got, err)
		}
		if _, err := s.Result(t.Context(), "h", "other"); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("another caller got %v", err)
		}
		noError(t, s.TrimResults(t.Context(), time.Now().Add(time.Hour)))
		if _, err := s.Result(t.Context(), "h", "one"); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("after the trim: %v", err)
		}
	})
}

func TestSecretsAndTheirKey(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		ctx := t.Context()
		noError(t, s.DeclareSecret(ctx, "s", "K", "what it is for"))
		if err := s.DeclareSecret(ctx, "s", "K", ""); !errors.Is(err, store.ErrExists) {
			t.Errorf("declaring twice = %v", err)
		}
		noError(t, s.SetSecret(ctx, "s", "K", []byte{0, 1}))
		if all, _ := s.AllSecrets(ctx); len(all) != 1 || all[0].Description != "what it is for" || string(all[0].Sealed) != "\x00\x01" {
			t.Errorf("secrets = %+v", all)
		}
		for _, offered := range []string{"first", "second"} {
			if stands, err := s.ClaimKey(ctx, []byte(offered)); string(stands) != "first" {
				t.Errorf("after offering %s, the key is %q, %v", offered, stands, err)
			}
		}
		noError(t, s.DropKey(ctx))
		if all, _ := s.AllSecrets(ctx); len(all) != 1 || all[0].Sealed != nil {
			t.Errorf("after a reset, secrets = %+v", all)
		}
		noError(t, s.DeleteSecret(ctx, "s", "K"))
		if err := s.DeleteSecret(ctx, "s", "K"); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("deleting twice = %v", err)
		}
	})
}

func TestSharedConfigEditsTakeTurns(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		var editors sync.WaitGroup
		for range 8 {
			editors.Go(func() {
				if err := s.EditSharedConfig(t.Context(), func(doc []byte) ([]byte, error) { return append(doc, 'x'), nil }); err != nil {
					t.Error(err)
				}
			})
		}
		editors.Wait()
		if doc, err := s.SharedConfig(t.Context()); string(doc) != "xxxxxxxx" {
			t.Errorf("config = %q, %v: an edit was lost", doc, err)
		}
	})
}

func TestAuditLogIsNewestFirst(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		for _, action := range []string{"a", "b", "c"} {
			noError(t, s.AddAudit(t.Context(), store.AuditEvent{At: time.Now(), Who: "w", Action: action}))
		}
		if page, err := s.AuditLog(t.Context(), 2, 1); len(page) != 2 || page[0].Action != "b" || page[1].Action != "a" {
			t.Errorf("page = %+v, %v", page, err)
		}
	})
}
