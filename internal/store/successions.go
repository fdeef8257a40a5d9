package store

import (
	"context"
	"database/sql"
	"time"

	"toolcrib/internal/catalog"
)

// Successions changes when a pair of entries becomes a habit, or stops being one.
const Successions Topic = "successions"

const (
	// habitAfter is how often one entry must follow another for it not to be chance.
	habitAfter = 2
	// followsWithin is the longest pause between two calls of one piece of work.
	followsWithin = 5 * time.Minute
)

// Succession says that Later was called, with success, right after Earlier.
type Succession struct{ Earlier, Later string }

// Habits gives the successions that have repeated, the most frequent first.
func (s *Store) Habits(ctx context.Context) ([]Succession, error) {
	return all(ctx, s.reader, func(p *Succession) []any { return []any{&p.Earlier, &p.Later} },
		`SELECT earlier, later FROM successions WHERE times >= $1 ORDER BY times DESC, earlier, later`, habitAfter)
}

// addSuccessions must run before the calls are in the log, where it looks for
// the call that came before each client's first.
func addSuccessions(ctx context.Context, tx *sql.Tx, calls []Call) error {
	type thread struct{ caller, client, parent string }
	last := map[thread]Call{}
	times := map[Succession]int{}
	for _, c := range calls {
		if !c.Teaches() || c.Outcome != catalog.OK || c.Reported {
			continue
		}
		key := thread{storable(c.Caller), storable(c.Client), c.Parent}
		before, known := last[key]
		if !known {
			logged, err := all(ctx, tx, func(c *Call) []any { return []any{&c.Entry, timeColumn{&c.At}} },
				`SELECT entry, at FROM calls WHERE at >= $1 AND caller = $2 AND client = $3 AND parent = $4
					AND outcome = 'ok' AND kind <> 'management' AND reported = 0 ORDER BY at DESC, id DESC LIMIT 1`,
				millis(c.At.Add(-followsWithin)), key.caller, key.client, key.parent)
			if err != nil {
				return err
			}
			before = append(logged, Call{})[0]
		}
		if last[key] = c; before.Entry != c.Entry && c.At.Sub(before.At) < followsWithin {
			times[Succession{before.Entry, c.Entry}]++
		}
	}
	for pair, more := range times {
		total, err := one(ctx, tx, scalar[int], `INSERT INTO successions (earlier, later, times) VALUES ($1, $2, $3)
			ON CONFLICT (earlier, later) DO UPDATE SET times = successions.times + excluded.times RETURNING times`, pair.Earlier, pair.Later, more)
		if err == nil && total >= habitAfter && total-more < habitAfter {
			err = bump(ctx, tx, Successions)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
