package store

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"math"
	"slices"
	"time"

	"toolcrib/internal/catalog"
)

// callHoursKept covers the longest chart.
const callHoursKept = 32 * 24 * time.Hour

// CallTally sums the calls of one period that ended alike and took about as long.
type CallTally struct {
	// Period counts from the start that was asked for.
	Period  int
	Outcome catalog.Code
	Calls   int64
	// Time is their sum; it is 0 for calls that never ran.
	Time time.Duration
}

// durationBand gives two bands to each doubling, and band 0 to no time at all.
func durationBand(d time.Duration) int {
	if d < time.Microsecond {
		return 0
	}
	return 1 + int(2*math.Log2(float64(d.Microseconds())))
}

func addCallHours(ctx context.Context, tx *sql.Tx, calls []Call) error {
	type key struct {
		at      int64
		outcome catalog.Code
		band    int
	}
	sums := map[key]CallTally{}
	for _, c := range calls {
		k := key{millis(c.At.Truncate(time.Hour)), c.Outcome, durationBand(c.Duration)}
		sums[k] = CallTally{Calls: sums[k].Calls + 1, Time: sums[k].Time + c.Duration}
	}
	if _, err := tx.ExecContext(ctx, `DELETE FROM call_hours WHERE at < $1`, millis(time.Now().Add(-callHoursKept))); err != nil {
		return err
	}
	// One order of rows for all, or two replicas could deadlock.
	for _, k := range slices.SortedFunc(maps.Keys(sums), func(a, b key) int {
		return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.outcome, b.outcome), cmp.Compare(a.band, b.band))
	}) {
		if _, err := tx.ExecContext(ctx, `INSERT INTO call_hours (at, outcome, band, calls, micros) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (at, outcome, band) DO UPDATE SET calls = call_hours.calls + excluded.calls, micros = call_hours.micros + excluded.micros`,
			k.at, string(k.outcome), k.band, sums[k].Calls, sums[k].Time.Microseconds()); err != nil {
			return err
		}
	}
	return nil
}

// CallTallies sums the calls since start, which is on the hour, in periods of
// whole hours. The quickest come first.
func (s *Store) CallTallies(ctx context.Context, start time.Time, period time.Duration) ([]CallTally, error) {
	return all(ctx, s.reader, func(t *CallTally) []any { return []any{&t.Period, &t.Outcome, &t.Calls, &t.Time} },
		`SELECT (at - $1) / $2 AS period, outcome, CAST(SUM(calls) AS BIGINT), CAST(SUM(micros) * 1000 AS BIGINT) FROM call_hours
		WHERE at >= $1 GROUP BY band, period, outcome ORDER BY band`, millis(start), period.Milliseconds())
}
