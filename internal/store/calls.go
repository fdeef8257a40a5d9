package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"toolcrib/internal/catalog"
)

// Call is one line of the call log. It holds no arguments and no results.
type Call struct {
	ID     int64
	At     time.Time
	Caller string
	Client string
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
	// Reported marks a call that toolcrib was told of, and did not see.
	Reported bool
	// ImportID, unless 0, identifies a line of an imported log. It is not kept in the call log.
	ImportID int64
}

// Teaches reports whether the call says something about how well its entry works.
func (c Call) Teaches() bool {
	return c.Kind != catalog.KindManagement && c.Kind != "" && (c.Outcome == catalog.OK || c.Outcome.IsToolFailure())
}

// AddCalls appends to the call log, updates the totals and, unless teach is nil,
// learns from the calls, all in one transaction. It gives how many were new:
// one whose ImportID was seen before is left out.
func (s *Store) AddCalls(ctx context.Context, calls []Call, teach Teacher) (added int, err error) {
	topic := quiet
	if teach != nil && slices.ContainsFunc(calls, Call.Teaches) {
		topic = Memories
	}
	err = s.write(ctx, topic, func(tx *sql.Tx) error {
		calls, err := notImportedYet(ctx, tx, calls)
		if err != nil {
			return err
		}
		if added = len(calls); topic != quiet {
			if err := errors.Join(addSuccessions(ctx, tx, calls), teachAll(ctx, tx, calls, teach)); err != nil {
				return err
			}
		}
		if err := insertAll(ctx, tx, `INSERT INTO calls (at, caller, client, entry, kind, parent, outcome, error, micros,
			argument_bytes, result_bytes, search_id, task, reported) VALUES %s`, calls, func(c Call) []any {
			return []any{
				millis(c.At), storable(c.Caller), storable(c.Client), storable(c.Entry), string(c.Kind), c.Parent, string(c.Outcome), storable(c.Error),
				c.Duration.Microseconds(), c.ArgumentBytes, c.ResultBytes, storable(c.SearchID), storable(c.Task), flag(c.Reported),
			}
		}); err != nil {
			return err
		}
		return errors.Join(addUsage(ctx, tx, calls), addCallHours(ctx, tx, calls))
	})
	return added, err
}

func notImportedYet(ctx context.Context, tx *sql.Tx, calls []Call) ([]Call, error) {
	var ids []any
	for _, c := range calls {
		if c.ImportID != 0 {
			ids = append(ids, c.ImportID)
		}
	}
	isNew := map[int64]bool{0: true}
	for some := range slices.Chunk(ids, 200) {
		if err := each(ctx, tx, scalar[int64], func(id int64) error {
			isNew[id] = true
			return nil
		}, `INSERT INTO imported_calls (fingerprint) VALUES `+placeholders(len(some), 1)+` ON CONFLICT DO NOTHING RETURNING fingerprint`, some...); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(slices.Clone(calls), func(c Call) bool { return !isNew[c.ImportID] }), nil
}

// TrimCalls drops the log's lines from before a time. The totals stay.
func (s *Store) TrimCalls(ctx context.Context, before time.Time) error {
	return s.trim(ctx, "calls", before)
}
