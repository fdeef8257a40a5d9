package store

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"time"

	"toolcrib/internal/catalog"
)

// Call is one line of the call log. It holds no arguments and no results.
type Call struct {
	ID     int64
	At     time.Time
	Caller string
	Entry  string
	Kind   catalog.Kind
	// Parent is the chain or tool that made the call, if any.
	Parent        string
	Outcome       catalog.Code
	Error         string
	Duration      time.Duration
	ArgumentBytes int
	ResultBytes   int
	// SearchID and Task are the search that led to the call, and its text.
	SearchID, Task string
}

// Usage is an entry's totals over the calls that it was to blame or thank for.
type Usage struct {
	Entry               string
	Successes, Failures int64
	// Time is the sum over the Timed calls that have a duration.
	Timed  int64
	Time   time.Duration
	LastAt time.Time
}

// AddCalls appends to the call log and updates the totals.
func (s *Store) AddCalls(ctx context.Context, calls []Call) error {
	return s.write(ctx, quiet, func(tx *sql.Tx) error {
		insert, err := tx.PrepareContext(ctx, `INSERT INTO calls (at, caller, entry, kind, parent, outcome, error, micros,
			argument_bytes, result_bytes, search_id, task) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)`)
		if err != nil {
			return err
		}
		defer insert.Close()
		for _, c := range calls {
			if _, err := insert.ExecContext(ctx, millis(c.At), storable(c.Caller), storable(c.Entry), string(c.Kind), c.Parent,
				string(c.Outcome), storable(c.Error), c.Duration.Microseconds(), c.ArgumentBytes, c.ResultBytes,
				storable(c.SearchID), storable(c.Task)); err != nil {
				return err
			}
		}
		return addUsage(ctx, tx, calls)
	})
}

// Add counts a call in, unless its outcome says nothing about the tool.
func (u *Usage) Add(c Call) {
	switch {
	case c.Outcome == catalog.OK:
		u.Successes++
	case c.Outcome.IsToolFailure():
		u.Failures++
	default:
		return
	}
	if c.Duration > 0 {
		u.Timed, u.Time = u.Timed+1, u.Time+c.Duration
	}
	if c.At.After(u.LastAt) {
		u.LastAt = c.At
	}
}

func addUsage(ctx context.Context, tx *sql.Tx, calls []Call) error {
	totals := map[string]Usage{}
	for _, c := range calls {
		u := totals[c.Entry]
		if u.Add(c); u.Successes+u.Failures > 0 {
			totals[c.Entry] = u
		}
	}
	// One order of rows for all, or two replicas could deadlock.
	for _, entry := range slices.Sorted(maps.Keys(totals)) {
		u := totals[entry]
		if _, err := tx.ExecContext(ctx, `INSERT INTO usage (entry, successes, failures, timed, micros, last_at) VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (entry) DO UPDATE SET successes = usage.successes + excluded.successes, failures = usage.failures + excluded.failures,
				timed = usage.timed + excluded.timed, micros = usage.micros + excluded.micros,
				last_at = CASE WHEN excluded.last_at > usage.last_at THEN excluded.last_at ELSE usage.last_at END`,
			storable(entry), u.Successes, u.Failures, u.Timed, u.Time.Microseconds(), millis(u.LastAt)); err != nil {
			return err
		}
	}
	return nil
}

const selectUsage = `SELECT entry, successes, failures, timed, micros * 1000, last_at FROM usage`

func usageColumns(u *Usage) []any {
	return []any{&u.Entry, &u.Successes, &u.Failures, &u.Timed, &u.Time, timeColumn{&u.LastAt}}
}

// UsageOf gives one entry's totals, or ErrNotFound.
func (s *Store) UsageOf(ctx context.Context, entry string) (Usage, error) {
	return one(ctx, s.reader, usageColumns, selectUsage+` WHERE entry = $1`, entry)
}

// TrimCalls drops the log's lines from before a time. The totals stay.
func (s *Store) TrimCalls(ctx context.Context, before time.Time) error {
	return s.exec(ctx, quiet, `DELETE FROM calls WHERE at < $1`, millis(before))
}
