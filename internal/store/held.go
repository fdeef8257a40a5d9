package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"toolcrib/internal/catalog"
)

// HeldCalls changes with any held call.
const HeldCalls Topic = "held_calls"

// ErrTooManyHeld says that a caller has more calls waiting than a person could review.
var ErrTooManyHeld = errors.New("too many calls are waiting for approval")

const mostPendingPerOwner = 1000

// HeldCall is a call that waits, or waited, for a person.
type HeldCall struct {
	ID, Owner, Entry string
	// Fingerprint is equal for calls that are the same call.
	Fingerprint string
	// Arguments are for the reviewer to read, and are redacted.
	Arguments                         []byte
	Status                            catalog.ApprovalStatus
	RequestedAt, ExpiresAt, DecidedAt time.Time
	DecidedBy, Reason                 string
}

const selectHeld = `SELECT id, owner, entry, fingerprint, arguments, status, requested_at, expires_at, decided_at, decided_by, reason FROM held_calls`

func heldColumns(h *HeldCall) []any {
	return []any{
		&h.ID, &h.Owner, &h.Entry, &h.Fingerprint, &h.Arguments, &h.Status,
		timeColumn{&h.RequestedAt}, timeColumn{&h.ExpiresAt}, timeColumn{&h.DecidedAt}, &h.DecidedBy, &h.Reason,
	}
}

// HoldOrSpend looks for an open request with the call's fingerprint. An approved
// one is spent, and comes back as Spent to exactly one caller; a pending or
// rejected one comes back as it is; with none, the call is stored as pending.
func (s *Store) HoldOrSpend(ctx context.Context, call HeldCall) (HeldCall, error) {
	var held HeldCall
	now := millis(call.RequestedAt)
	err := s.write(ctx, HeldCalls, func(tx *sql.Tx) (err error) {
		held, err = one(ctx, tx, heldColumns, selectHeld+` WHERE fingerprint = $1 AND status <> 'spent' AND expires_at > $2`, call.Fingerprint, now)
		switch {
		case errors.Is(err, ErrNotFound):
			held = call
			held.Status = catalog.Pending
			return insertHeld(ctx, tx, held)
		case err == nil && held.Status == catalog.Approved:
			held.Status = catalog.Spent
			_, err = tx.ExecContext(ctx, `UPDATE held_calls SET status = 'spent' WHERE id = $1`, held.ID)
		}
		return err
	})
	return held, err
}

func insertHeld(ctx context.Context, tx *sql.Tx, h HeldCall) error {
	waiting, err := one(ctx, tx, scalar[int], `SELECT COUNT(*) FROM held_calls WHERE owner = $1 AND status = 'pending' AND expires_at > $2`,
		h.Owner, millis(h.RequestedAt))
	if err != nil {
		return err
	}
	if waiting >= mostPendingPerOwner {
		return ErrTooManyHeld
	}
	_, err = tx.ExecContext(ctx, `INSERT INTO held_calls (id, owner, entry, fingerprint, arguments, status, requested_at, expires_at, decided_at, decided_by, reason)
		VALUES ($1, $2, $3, $4, $5, 'pending', $6, $7, 0, '', '')`,
		h.ID, h.Owner, h.Entry, h.Fingerprint, h.Arguments, millis(h.RequestedAt), millis(h.ExpiresAt))
	return err
}

// OpenHeldCalls lists the requests that have neither run nor expired, oldest first.
func (s *Store) OpenHeldCalls(ctx context.Context, now time.Time) ([]HeldCall, error) {
	return all(ctx, s.reader, heldColumns, selectHeld+` WHERE status <> 'spent' AND expires_at > $1 ORDER BY requested_at, id`, millis(now))
}

// DecideHeldCall stores the decision in h. It gives ErrNotFound if the call has run or expired.
func (s *Store) DecideHeldCall(ctx context.Context, h HeldCall) error {
	return s.execFound(ctx, HeldCalls, `UPDATE held_calls SET status = $2, decided_at = $3, decided_by = $4, reason = $5, expires_at = $6
		WHERE id = $1 AND status <> 'spent' AND expires_at > $3`,
		h.ID, string(h.Status), millis(h.DecidedAt), storable(h.DecidedBy), storable(h.Reason), millis(h.ExpiresAt))
}

// TrimHeldCalls drops the requests that expired before a time.
func (s *Store) TrimHeldCalls(ctx context.Context, before time.Time) error {
	return s.exec(ctx, quiet, `DELETE FROM held_calls WHERE expires_at < $1`, millis(before))
}

// ReopenHeldCalls makes every approved call wait again. A copy from the past
// cannot know which of them have run since.
func (s *Store) ReopenHeldCalls(ctx context.Context) error {
	return s.exec(ctx, HeldCalls, `UPDATE held_calls SET status = 'pending' WHERE status = 'approved'`)
}
