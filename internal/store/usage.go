package store

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"time"

	"toolcrib/internal/catalog"
)

// Usage is an entry's totals over the calls that it was to blame or thank for.
type Usage struct {
	Entry               string
	Successes, Failures int64
	// Time is the sum over the Timed calls that have a duration.
	Timed  int64
	Time   time.Duration
	LastAt time.Time
}

// Add counts a call in, unless its outcome says nothing about the tool.
func (u *Usage) Add(c Call) {
	one := Usage{Timed: int64(flag(c.Duration > 0)), Time: c.Duration, LastAt: c.At}
	switch {
	case c.Outcome == catalog.OK:
		one.Successes = 1
	case c.Outcome.IsToolFailure():
		one.Failures = 1
	default:
		return
	}
	u.Merge(one)
}

// Merge counts other totals in.
func (u *Usage) Merge(other Usage) {
	u.Successes, u.Failures = u.Successes+other.Successes, u.Failures+other.Failures
	u.Timed, u.Time = u.Timed+other.Timed, u.Time+other.Time
	if other.LastAt.After(u.LastAt) {
		u.LastAt = other.LastAt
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

// AllUsage gives every entry's totals, the most used first.
func (s *Store) AllUsage(ctx context.Context) ([]Usage, error) {
	return all(ctx, s.reader, usageColumns, selectUsage+` ORDER BY successes + failures DESC, entry`)
}

// RecentDurations gives how long an entry's last timed calls took.
func (s *Store) RecentDurations(ctx context.Context, entry string, limit int) ([]time.Duration, error) {
	return all(ctx, s.reader, scalar[time.Duration], `SELECT micros * 1000 FROM calls WHERE entry = $1 AND micros > 0 ORDER BY id DESC LIMIT $2`, entry, limit)
}
