// Package storetest runs one test on both databases.
package storetest

import (
	"path/filepath"
	"testing"

	"toolcrib/internal/store"
	"toolcrib/internal/testkit"
)

// Each runs a test on an empty SQLite store and on an empty PostgreSQL one.
func Each(t *testing.T, test func(t *testing.T, s *store.Store)) {
	t.Helper()
	EachLocation(t, func(t *testing.T, location string) { test(t, Open(t, location)) })
}

// EachLocation is Each for a test that opens the database itself.
func EachLocation(t *testing.T, test func(t *testing.T, location string)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) { test(t, filepath.Join(t.TempDir(), "toolcrib.db")) })
	t.Run("postgres", func(t *testing.T) { test(t, testkit.PostgresURL(t)) })
}

// Open opens a store until the test ends.
func Open(t testing.TB, location string) *store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), location)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}
