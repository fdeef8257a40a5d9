package store

import (
	"context"
	"database/sql"
	"time"
)

// TicketKind says what a token of the admin UI is good for.
type TicketKind string

// The kinds of ticket.
const (
	OneTimeLink     TicketKind = "link"
	LinkSession     TicketKind = "link_session"
	PasswordSession TicketKind = "password_session"
)

const passwordSetting = "admin_password"

// AddTicket stores a ticket under its token's hash, and drops the expired ones.
func (s *Store) AddTicket(ctx context.Context, hash string, kind TicketKind, expires time.Time) error {
	if err := s.exec(ctx, quiet, `DELETE FROM admin_tickets WHERE expires_at <= $1`, millis(time.Now())); err != nil {
		return err
	}
	return s.exec(ctx, quiet, `INSERT INTO admin_tickets (hash, kind, expires_at) VALUES ($1, $2, $3)`, hash, string(kind), millis(expires))
}

// Ticket gives the kind of a ticket that has not expired, or ErrNotFound.
func (s *Store) Ticket(ctx context.Context, hash string) (TicketKind, error) {
	return one(ctx, s.reader, scalar[TicketKind], `SELECT kind FROM admin_tickets WHERE hash = $1 AND expires_at > $2`, hash, millis(time.Now()))
}

// SpendTicket removes a ticket. Of all who try, at most one succeeds; the others get ErrNotFound.
func (s *Store) SpendTicket(ctx context.Context, hash string, kind TicketKind) error {
	return s.execFound(ctx, quiet, `DELETE FROM admin_tickets WHERE hash = $1 AND kind = $2 AND expires_at > $3`, hash, string(kind), millis(time.Now()))
}

// PasswordHash gives the admin password's hash, or ErrNotFound.
func (s *Store) PasswordHash(ctx context.Context) ([]byte, error) {
	return setting(ctx, s.reader, passwordSetting)
}

// SetPasswordHash replaces the admin password, and ends every session and link.
func (s *Store) SetPasswordHash(ctx context.Context, hash []byte) error {
	return s.write(ctx, quiet, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, upsertSetting, passwordSetting, hash); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `DELETE FROM admin_tickets`)
		return err
	})
}

// Attempts are a source's tries at the password since its window opened.
type Attempts struct {
	Count   int
	ResetAt time.Time
}

// CountAttempt adds one to a source's attempts. The first opens a window, after which they are forgotten.
func (s *Store) CountAttempt(ctx context.Context, source string, now time.Time, window time.Duration) (attempts Attempts, err error) {
	if err := s.exec(ctx, quiet, `DELETE FROM password_attempts WHERE reset_at <= $1`, millis(now)); err != nil {
		return attempts, err
	}
	err = s.write(ctx, quiet, func(tx *sql.Tx) error {
		attempts, err = one(ctx, tx, func(a *Attempts) []any { return []any{&a.Count, timeColumn{&a.ResetAt}} },
			`INSERT INTO password_attempts (source, attempts, reset_at) VALUES ($1, 1, $2)
			ON CONFLICT (source) DO UPDATE SET attempts = password_attempts.attempts + 1 RETURNING attempts, reset_at`,
			storable(source), millis(now.Add(window)))
		return err
	})
	return attempts, err
}

// UncountAttempt takes back an attempt that was right.
func (s *Store) UncountAttempt(ctx context.Context, source string) error {
	return s.exec(ctx, quiet, `UPDATE password_attempts SET attempts = attempts - 1 WHERE source = $1 AND attempts > 0`, storable(source))
}
