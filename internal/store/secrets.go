package store

import (
	"context"
	"errors"
	"time"
)

// Secrets changes with any secret.
const Secrets Topic = "secrets"

// ErrExists says that a row with the given key is there already.
var ErrExists = errors.New("already exists")

// Secret is a named value that belongs to one server.
type Secret struct {
	Server, Key string
	Description string
	// Sealed is nil until a person sets the value.
	Sealed    []byte
	UpdatedAt time.Time
}

// AllSecrets lists the secrets by server and key.
func (s *Store) AllSecrets(ctx context.Context) ([]Secret, error) {
	return all(ctx, s.reader, func(r *Secret) []any {
		return []any{&r.Server, &r.Key, &r.Description, &r.Sealed, timeColumn{&r.UpdatedAt}}
	}, `SELECT server, name, description, sealed, updated_at FROM secrets ORDER BY server, name`)
}

// DeclareSecret adds a key with no value, or gives ErrExists.
func (s *Store) DeclareSecret(ctx context.Context, server, key, description string) error {
	err := s.execFound(ctx, Secrets, `INSERT INTO secrets (server, name, description, updated_at) VALUES ($1, $2, $3, $4)
		ON CONFLICT (server, name) DO NOTHING`, server, key, storable(description), millis(time.Now()))
	if errors.Is(err, ErrNotFound) {
		return ErrExists
	}
	return err
}

// SetSecret stores a value, and keeps the key's description.
func (s *Store) SetSecret(ctx context.Context, server, key string, sealed []byte) error {
	return s.exec(ctx, Secrets, `INSERT INTO secrets (server, name, description, sealed, updated_at) VALUES ($1, $2, '', $3, $4)
		ON CONFLICT (server, name) DO UPDATE SET sealed = excluded.sealed, updated_at = excluded.updated_at`,
		server, key, sealed, millis(time.Now()))
}

// DeleteSecret removes a key and its value, or gives ErrNotFound.
func (s *Store) DeleteSecret(ctx context.Context, server, key string) error {
	return s.execFound(ctx, Secrets, `DELETE FROM secrets WHERE server = $1 AND name = $2`, server, key)
}
