package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"
)

// The states of a chain's run.
const (
	RunRunning  = "running"
	RunFinished = "finished"
	RunFailed   = "failed"
	RunHeld     = "held" // a step waits for approval
	// RunInterrupted is a run that was cancelled, or whose process ended.
	RunInterrupted = "interrupted"
)

// ChainRun is one run of a chain.
type ChainRun struct {
	ID     string `json:"run_id"`
	Caller string `json:"caller"`
	// Chain is the entry that was called: a saved chain, or run_chain and its like.
	Chain  string `json:"chain"`
	Status string `json:"status"`
	Error  string `json:"error,omitempty"`
	// Trace is a JSON array of the steps so far, with their times.
	Trace     json.RawMessage `json:"trace"`
	StartedAt time.Time       `json:"started_at"`
	UpdatedAt time.Time       `json:"updated_at"`

	// Request is read only by ClaimChainRun.
	Request []byte `json:"-"`
	Attempt int64  `json:"-"`
	// LeasedUntil is when a running run counts as interrupted.
	LeasedUntil time.Time `json:"-"`
}

// ChainCall is what a run remembers of one call.
type ChainCall struct {
	// Place names the step and, in a loop, the item.
	Place, Tool, State string
	Outcome            []byte
}

const selectChainRuns = `SELECT id, caller, chain, CASE WHEN status = 'running' AND leased_until < $1 THEN 'interrupted' ELSE status END,
	error, trace, attempt, started_at, updated_at FROM chain_runs`

func chainRunColumns(r *ChainRun) []any {
	return []any{&r.ID, &r.Caller, &r.Chain, &r.Status, &r.Error, (*[]byte)(&r.Trace), &r.Attempt, timeColumn{&r.StartedAt}, timeColumn{&r.UpdatedAt}}
}

// ChainRuns lists the latest runs, of one chain unless chain is "".
func (s *Store) ChainRuns(ctx context.Context, chain string, limit int) ([]ChainRun, error) {
	return all(ctx, s.reader, chainRunColumns, selectChainRuns+` WHERE $2 = '' OR chain = $2 ORDER BY updated_at DESC LIMIT $3`,
		millis(time.Now()), chain, limit)
}

// ChainRun reads one run.
func (s *Store) ChainRun(ctx context.Context, id string) (ChainRun, error) {
	return one(ctx, s.reader, chainRunColumns, selectChainRuns+` WHERE id = $2`, millis(time.Now()), id)
}

// upsertChainRun keeps the stored request when the run brings none.
func upsertChainRun(ctx context.Context, tx *sql.Tx, r ChainRun) (sql.Result, error) {
	return tx.ExecContext(ctx, `INSERT INTO chain_runs (id, caller, chain, status, error, trace, request, attempt, leased_until, started_at, updated_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)
		ON CONFLICT (id) DO UPDATE SET status = excluded.status, error = excluded.error, trace = excluded.trace,
			request = CASE WHEN excluded.status = 'finished' THEN NULL ELSE COALESCE(excluded.request, chain_runs.request) END,
			leased_until = excluded.leased_until, updated_at = excluded.updated_at
		WHERE chain_runs.attempt = excluded.attempt`,
		r.ID, r.Caller, r.Chain, r.Status, r.Error, []byte(r.Trace), r.Request, r.Attempt, millis(r.LeasedUntil), millis(r.StartedAt), millis(r.UpdatedAt))
}

// PutChainRun writes a run and the calls that changed; a finished run keeps no
// calls. It gives ErrNotFound if the run has been claimed again since.
func (s *Store) PutChainRun(ctx context.Context, r ChainRun, calls []ChainCall) error {
	return s.write(ctx, quiet, func(tx *sql.Tx) error {
		if err := found(upsertChainRun(ctx, tx, r)); err != nil {
			return err
		}
		if r.Status == RunFinished {
			_, err := tx.ExecContext(ctx, `DELETE FROM chain_calls WHERE run_id = $1`, r.ID)
			return err
		}
		for _, call := range calls {
			if _, err := tx.ExecContext(ctx, `INSERT INTO chain_calls (run_id, place, tool, state, outcome) VALUES ($1, $2, $3, $4, $5)
				ON CONFLICT (run_id, place) DO UPDATE SET tool = excluded.tool, state = excluded.state, outcome = excluded.outcome`,
				r.ID, call.Place, call.Tool, call.State, call.Outcome); err != nil {
				return err
			}
		}
		return nil
	})
}

// ClaimChainRun takes a caller's stopped run, until the lease ends. Of any
// number of processes one succeeds. It gives ErrNotFound if there is no such run.
func (s *Store) ClaimChainRun(ctx context.Context, id, caller string, until time.Time) (run ChainRun, calls []ChainCall, err error) {
	now := millis(time.Now())
	err = s.write(ctx, quiet, func(tx *sql.Tx) error {
		if err := found(tx.ExecContext(ctx, `UPDATE chain_runs SET status = 'running', attempt = attempt + 1, leased_until = $1
			WHERE id = $2 AND caller = $3 AND status <> 'finished' AND (status <> 'running' OR leased_until < $4)`, millis(until), id, caller, now)); err != nil {
			return err
		}
		if run, err = one(ctx, tx, chainRunColumns, selectChainRuns+` WHERE id = $2`, now, id); err != nil {
			return err
		}
		if run.Request, err = one(ctx, tx, scalar[[]byte], `SELECT request FROM chain_runs WHERE id = $1`, id); err != nil {
			return err
		}
		calls, err = all(ctx, tx, func(c *ChainCall) []any { return []any{&c.Place, &c.Tool, &c.State, &c.Outcome} },
			`SELECT place, tool, state, outcome FROM chain_calls WHERE run_id = $1`, id)
		return err
	})
	return run, calls, err
}
