package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"
)

// runsKept is how many of each tool's newest runs are kept.
const runsKept = 100

// AuthoredRun is one run of an authored tool, redacted and cut to size.
type AuthoredRun struct {
	ID, ToolID string
	Version    int
	Test       bool
	Caller     string
	At         time.Time
	DurationMS int64
	// Result is null, and Error is set, for a run that failed.
	Arguments, Result json.RawMessage
	Error, Printed    string
}

// AddAuthoredRuns logs runs, except those of tools that have been deleted since.
func (s *Store) AddAuthoredRuns(ctx context.Context, runs []AuthoredRun) error {
	return s.write(ctx, quiet, func(tx *sql.Tx) error {
		byTool := map[string][]AuthoredRun{}
		for _, run := range runs {
			byTool[run.ToolID] = append(byTool[run.ToolID], run)
		}
		for tool, runs := range byTool {
			if err := addRunsOf(ctx, tx, tool, runs[max(0, len(runs)-runsKept):]); err != nil && !errors.Is(err, ErrNotFound) {
				return err
			}
		}
		return nil
	})
}

func addRunsOf(ctx context.Context, tx *sql.Tx, tool string, runs []AuthoredRun) error {
	if _, err := one(ctx, tx, scalar[string], `SELECT id FROM authored_tools WHERE id = $1`, tool); err != nil {
		return err
	}
	for _, r := range runs {
		if _, err := tx.ExecContext(ctx, `INSERT INTO authored_runs (id, tool_id, version, is_test, caller, at, duration_ms, arguments, result, error, printed)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)`, r.ID, tool, r.Version, flag(r.Test), storable(r.Caller), millis(r.At),
			r.DurationMS, []byte(r.Arguments), []byte(r.Result), storable(r.Error), storable(r.Printed)); err != nil {
			return err
		}
	}
	_, err := tx.ExecContext(ctx, `DELETE FROM authored_runs WHERE tool_id = $1 AND seq NOT IN
		(SELECT seq FROM authored_runs WHERE tool_id = $1 ORDER BY seq DESC LIMIT $2)`, tool, runsKept)
	return err
}

// AuthoredRuns lists a tool's runs, newest first.
func (s *Store) AuthoredRuns(ctx context.Context, toolID string) ([]AuthoredRun, error) {
	return all(ctx, s.reader, func(r *AuthoredRun) []any {
		return []any{
			&r.ID, &r.ToolID, &r.Version, &r.Test, &r.Caller, timeColumn{&r.At}, &r.DurationMS,
			(*[]byte)(&r.Arguments), (*[]byte)(&r.Result), &r.Error, &r.Printed,
		}
	}, `SELECT id, tool_id, version, is_test, caller, at, duration_ms, arguments, result, error, printed
		FROM authored_runs WHERE tool_id = $1 ORDER BY at DESC, seq DESC`, toolID)
}

// TrimAuthoredRuns drops the runs from before a time.
func (s *Store) TrimAuthoredRuns(ctx context.Context, before time.Time) error {
	return s.exec(ctx, quiet, `DELETE FROM authored_runs WHERE at < $1`, millis(before))
}
