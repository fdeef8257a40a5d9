package store

import (
	"context"
	"database/sql"
	"embed"
	"io/fs"
	"strings"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"

	"toolcrib/internal/catalog"
)

// Migrations are only ever appended. Each is plain SQL for both databases;
// the one word that differs is rewritten by dialectSQL.
//
//go:embed migrations/*.sql
var migrationFiles embed.FS

func (s *Store) dialectSQL(statements string) string {
	if s.Shared() {
		return statements
	}
	return strings.ReplaceAll(statements, "BIGSERIAL PRIMARY KEY", "INTEGER PRIMARY KEY AUTOINCREMENT")
}

func (s *Store) migrations() ([]*goose.Migration, error) {
	paths, err := fs.Glob(migrationFiles, "migrations/*.sql")
	if err != nil {
		return nil, err
	}
	migrations := make([]*goose.Migration, len(paths))
	for i, path := range paths {
		version, err := goose.NumericComponent(path)
		if err != nil {
			return nil, err
		}
		migrations[i] = goose.NewGoMigration(version, &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error {
			statements, err := migrationFiles.ReadFile(path)
			if err == nil {
				_, err = tx.ExecContext(ctx, s.dialectSQL(string(statements)))
			}
			return err
		}}, nil)
	}
	return migrations, nil
}

func (s *Store) migrate(ctx context.Context) error {
	migrations, err := s.migrations()
	if err != nil {
		return err
	}
	newest := migrations[len(migrations)-1].Version
	// A new database has no such table; any other fault shows again below.
	version, _ := one(ctx, s.reader, scalar[int64], `SELECT MAX(version_id) FROM goose_db_version`)
	if version == newest {
		return nil
	}
	if version > newest {
		return catalog.Errorf(catalog.Invalid, "the database has format %d, and this toolcrib knows formats up to %d", version, newest).
			WithHint("Nothing was changed. Upgrade toolcrib.")
	}
	if err := s.upgrade(ctx, migrations); err != nil && s.Shared() {
		return catalog.Errorf(catalog.Unavailable, "cannot open the PostgreSQL database: %w", err).
			WithHint("Check the URL, that the server is up, and that the user may create tables.")
	} else if err != nil {
		return catalog.Errorf(catalog.Unavailable, "cannot open the database %s: %w", s.path, err).
			WithHint("If the file is damaged, move it away and restore a backup.")
	}
	return nil
}

// upgrade holds a lock, since several processes may start on one database at once.
func (s *Store) upgrade(ctx context.Context, migrations []*goose.Migration) error {
	dialect := goose.DialectSQLite3
	options := []goose.ProviderOption{goose.WithGoMigrations(migrations...), goose.WithDisableGlobalRegistry(true)}
	if s.Shared() {
		locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 300))
		if err != nil {
			return err
		}
		dialect, options = goose.DialectPostgres, append(options, goose.WithSessionLocker(locker))
	} else {
		guard := flock.New(s.path + ".lock")
		if err := guard.Lock(); err != nil {
			return err
		}
		defer guard.Close()
		if _, err := s.writer.ExecContext(ctx, `PRAGMA journal_mode = WAL`); err != nil {
			return err
		}
	}
	provider, err := goose.NewProvider(dialect, s.writer, nil, options...)
	if err != nil {
		return err
	}
	_, err = provider.Up(ctx)
	return err
}
