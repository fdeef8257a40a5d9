package store

import (
	"context"
	"database/sql"
	"errors"
)

// Config changes with a team's shared config.
const Config Topic = "config"

const (
	keyFingerprintSetting = "key_fingerprint"
	configSetting         = "config"
)

func setting(ctx context.Context, q querier, name string) ([]byte, error) {
	return one(ctx, q, scalar[[]byte], `SELECT value FROM settings WHERE name = $1`, name)
}

// KeyFingerprint identifies the key that the stored secrets need. It gives
// ErrNotFound while no key has been used.
func (s *Store) KeyFingerprint(ctx context.Context) (string, error) {
	fingerprint, err := setting(ctx, s.reader, keyFingerprintSetting)
	return string(fingerprint), err
}

// ClaimKey records a fingerprint unless there is one, and gives the one that stands.
func (s *Store) ClaimKey(ctx context.Context, fingerprint string) (string, error) {
	err := s.exec(ctx, quiet, `INSERT INTO settings (name, value) VALUES ($1, $2) ON CONFLICT (name) DO NOTHING`,
		keyFingerprintSetting, []byte(fingerprint))
	if err != nil {
		return "", err
	}
	return s.KeyFingerprint(ctx)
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
		_, err = tx.ExecContext(ctx, `INSERT INTO settings (name, value) VALUES ($1, $2)
			ON CONFLICT (name) DO UPDATE SET value = excluded.value`, configSetting, sealed)
		return err
	})
}
