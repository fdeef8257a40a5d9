// Package store keeps what toolcrib knows in SQLite or PostgreSQL, with one set
// of SQL for both: $1 placeholders, times as Unix milliseconds, flags as 0 or 1.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite" // registers "sqlite"
)

// ErrNotFound says that no row has the given key.
var ErrNotFound = errors.New("not found")

// Store is an open database. Any number of processes may share one.
type Store struct {
	// SQLite takes one writer at a time, so writes queue here rather than
	// spin on its lock. For PostgreSQL the two are the same pool.
	reader, writer *sql.DB
	// path is the SQLite file, or "" for PostgreSQL.
	path string
}

// IsURL reports whether a location names a PostgreSQL database rather than a file.
func IsURL(location string) bool {
	return strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://")
}

// Open opens a SQLite file or a PostgreSQL URL and brings its schema up to date.
func Open(ctx context.Context, location string) (*Store, error) {
	open := openSQLite
	if IsURL(location) {
		open = openPostgres
	}
	s, err := open(location)
	if err != nil {
		return nil, err
	}
	if err := s.migrate(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func openSQLite(path string) (*Store, error) {
	// SQLite gives its side files the mode of this one.
	if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
		if err := createPrivate(path); err != nil {
			return nil, fmt.Errorf("create the database: %w", err)
		}
	}
	slashed := "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")
	// synchronous(FULL): what a caller was told is saved survives a power cut.
	source := (&url.URL{Scheme: "file", Path: slashed}).String() +
		"?_pragma=busy_timeout(30000)&_pragma=foreign_keys(1)&_pragma=synchronous(FULL)"
	writer, err := sql.Open("sqlite", source+"&_txlock=immediate")
	if err != nil {
		return nil, err
	}
	reader, err := sql.Open("sqlite", source+"&_pragma=query_only(1)")
	if err != nil {
		return nil, errors.Join(err, writer.Close())
	}
	writer.SetMaxOpenConns(1)
	reader.SetMaxOpenConns(4)
	reader.SetMaxIdleConns(4)
	return &Store{reader: reader, writer: writer, path: path}, nil
}

func createPrivate(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, os.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return file.Close()
}

func openPostgres(address string) (*Store, error) {
	settings, err := pgx.ParseConfig(address)
	if err != nil {
		return nil, fmt.Errorf("read the PostgreSQL URL: %w", err)
	}
	if settings.ConnectTimeout == 0 { // else a host that drops packets holds callers for minutes
		settings.ConnectTimeout = 5 * time.Second
	}
	pool := stdlib.OpenDB(*settings)
	pool.SetMaxOpenConns(16)
	pool.SetMaxIdleConns(16)
	pool.SetConnMaxIdleTime(5 * time.Minute)
	return &Store{reader: pool, writer: pool}, nil
}

// Shared reports whether the store is PostgreSQL, which other machines may use too.
func (s *Store) Shared() bool { return s.path == "" }

// Close closes the database.
func (s *Store) Close() error { return errors.Join(s.reader.Close(), s.writer.Close()) }
