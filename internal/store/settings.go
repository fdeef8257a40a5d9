package store

import (
	"context"
	"database/sql"
	"errors"
)

// Config changes with a team's shared config.
const Config Topic = "config"

const (
	keySetting    = "key"
	configSetting = "config"

	upsertSetting = `INSERT INTO settings (name, value) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = excluded.value`
)

func setting(ctx context.Context, q querier, name string) ([]byte, error) {
	return one(ctx, q, scalar[[]byte], `SELECT value FROM settings WHERE name = $1`, name)
}

// WrappedKey gives the key that values are sealed under, itself sealed under the
// user's. It gives ErrNotFound while nothing has needed one.
func (s *Store) WrappedKey(ctx context.Context) ([]byte, error) {
	return setting(ctx, s.reader, keySetting)
}

// ClaimKey stores a wrapped key unless there is one, and gives the one that stands.
func (s *Store) ClaimKey(ctx context.Context, wrapped []byte) ([]byte, error) {
	err := s.exec(ctx, quiet, `INSERT INTO settings (name, value) VALUES ($1, $2) ON CONFLICT (name) DO NOTHING`, keySetting, wrapped)
	if err != nil {
		return nil, err
	}
	return s.WrappedKey(ctx)
}

// ReplaceKey stores the key under a new wrapping.
func (s *Store) ReplaceKey(ctx context.Context, wrapped []byte) error {
	return s.exec(ctx, Secrets, upsertSetting, keySetting, wrapped)
}

// DropKey forgets the key, and with it every secret's value.
func (s *Store) DropKey(ctx context.Context) error {
	return s.write(ctx, Secrets, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, `UPDATE secrets SET sealed = NULL`); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `DELETE FROM settings WHERE name IN ($1, $2)`, keySetting, configSetting)
		return err
	})
}

// SharedConfig gives a team's sealed config, or ErrNotFound before it is seeded.
func (s *Store) SharedConfig(ctx context.Context) ([]byte, error) {
	return setting(ctx, s.reader, configSetting)
}

// EditSharedConfig replaces a team's sealed config. edit gets nil if there is none.
func (s *Store) EditSharedConfig(ctx context.Context, edit func(sealed []byte) ([]byte, error)) error {
	return s.write(ctx, Config, func(tx *sql.Tx) error {
		sealed, err := setting(ctx, tx, configSetting)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
		if sealed, err = edit(sealed); err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, upsertSetting, configSetting, sealed)
		return err
	})
}
