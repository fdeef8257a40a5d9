package store

import (
	"context"
	"database/sql"
	"time"
)

// Login is the encrypted OAuth registration and tokens that a server has from one issuer.
type Login struct {
	Issuer string
	Sealed []byte
}

// Logins gives a server's logins, the latest first.
func (s *Store) Logins(ctx context.Context, server string) ([]Login, error) {
	return all(ctx, s.reader, func(l *Login) []any { return []any{&l.Issuer, &l.Sealed} },
		`SELECT issuer, sealed FROM server_logins WHERE server = $1 ORDER BY saved_at DESC`, server)
}

// SaveLogin stores a new login, which becomes the server's latest.
func (s *Store) SaveLogin(ctx context.Context, server string, login Login) error {
	return s.exec(ctx, quiet, `INSERT INTO server_logins (server, issuer, sealed, saved_at) VALUES ($1, $2, $3, $4)
		ON CONFLICT (server, issuer) DO UPDATE SET sealed = $3, saved_at = $4`, server, login.Issuer, login.Sealed, millis(time.Now()))
}

// RenewLogin replaces a login's contents. It gives ErrNotFound after a logout or a newer login.
func (s *Store) RenewLogin(ctx context.Context, server string, old Login, sealed []byte) error {
	return s.execFound(ctx, quiet, `UPDATE server_logins SET sealed = $4 WHERE server = $1 AND issuer = $2 AND sealed = $3`,
		server, old.Issuer, old.Sealed, sealed)
}

// DeleteLogins removes a server's logins, or gives ErrNotFound.
func (s *Store) DeleteLogins(ctx context.Context, server string) error {
	return s.execFound(ctx, quiet, `DELETE FROM server_logins WHERE server = $1`, server)
}

// SaveLoginAttempt keeps a login that waits for a person, so that any replica can finish it.
func (s *Store) SaveLoginAttempt(ctx context.Context, id string, sealed []byte, expires time.Time) error {
	return s.write(ctx, quiet, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, `DELETE FROM server_login_attempts WHERE expires_at < $1`, millis(time.Now())); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `INSERT INTO server_login_attempts (id, sealed, expires_at) VALUES ($1, $2, $3)`, id, sealed, millis(expires))
		return err
	})
}

// TakeLoginAttempt gives an attempt once, and after that ErrNotFound.
func (s *Store) TakeLoginAttempt(ctx context.Context, id string) (sealed []byte, err error) {
	err = s.write(ctx, quiet, func(tx *sql.Tx) error {
		sealed, err = one(ctx, tx, scalar[[]byte], `DELETE FROM server_login_attempts WHERE id = $1 AND expires_at >= $2 RETURNING sealed`, id, millis(time.Now()))
		return err
	})
	return sealed, err
}
