package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// CopyTo replaces all of target's data with this store's, as it is at one
// moment. Either may be in use: it is one transaction on each side, and every
// process of the target is told that everything changed.
func (s *Store) CopyTo(ctx context.Context, target *Store) error {
	tables, err := dataTables(ctx)
	if err != nil {
		return err
	}
	options := &sql.TxOptions{ReadOnly: true}
	if s.Shared() {
		options.Isolation = sql.LevelRepeatableRead
	}
	from, err := s.reader.BeginTx(ctx, options)
	if err != nil {
		return err
	}
	defer from.Rollback() //nolint:errcheck // it only reads
	return target.write(ctx, quiet, func(to *sql.Tx) error {
		if err := target.clear(ctx, to, tables); err != nil {
			return err
		}
		for _, t := range tables {
			if err := target.copyTable(ctx, from, to, t); err != nil {
				return fmt.Errorf("copy table %s: %w", t.name, err)
			}
		}
		return announceCopy(ctx, from, to)
	})
}

// IsEmpty reports whether the store holds nothing that a copy into it would destroy.
func (s *Store) IsEmpty(ctx context.Context) (bool, error) {
	tables, err := dataTables(ctx)
	if err != nil {
		return false, err
	}
	for _, t := range tables {
		query := `SELECT 1 FROM "` + t.name + `" LIMIT 1`
		if t.name == "settings" { // opening a shared database is enough to give it a key
			query = `SELECT 1 FROM settings WHERE name <> '` + keySetting + `'`
		}
		if _, err := one(ctx, s.reader, scalar[int], query); !errors.Is(err, ErrNotFound) {
			return false, err
		}
	}
	return true, nil
}

type table struct {
	name    string
	columns []column
}

type column struct{ name, declaredType string }

// dataTables reads the schema off the migrations, so that no list of tables can
// fall behind them. A table comes after those it refers to.
func dataTables(ctx context.Context) ([]table, error) {
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		return nil, err
	}
	defer db.Close()
	db.SetMaxOpenConns(1) // each connection would be a database of its own
	files, err := migrationFiles.ReadDir("migrations")
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		statements, err := migrationFiles.ReadFile("migrations/" + file.Name())
		if err != nil {
			return nil, err
		}
		if _, err := db.ExecContext(ctx, string(statements)); err != nil {
			return nil, err
		}
	}
	tables, err := all(ctx, db, func(t *table) []any { return []any{&t.name} },
		`SELECT name FROM sqlite_master WHERE type = 'table' AND name <> 'revisions' ORDER BY rowid`)
	for i := 0; err == nil && i < len(tables); i++ {
		tables[i].columns, err = all(ctx, db, func(c *column) []any { return []any{&c.name, &c.declaredType} },
			`SELECT name, type FROM pragma_table_info($1)`, tables[i].name)
	}
	return tables, err
}

func (s *Store) clear(ctx context.Context, tx *sql.Tx, tables []table) error {
	if s.Shared() {
		// Writers wait, in the order in which they lock: their topic first.
		names := []string{"revisions"}
		for _, t := range tables {
			names = append(names, `"`+t.name+`"`)
		}
		if _, err := tx.ExecContext(ctx, `LOCK TABLE `+strings.Join(names, ", ")+` IN EXCLUSIVE MODE`); err != nil {
			return err
		}
	}
	for _, t := range slices.Backward(tables) {
		if _, err := tx.ExecContext(ctx, `DELETE FROM "`+t.name+`"`); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) copyTable(ctx context.Context, from, to *sql.Tx, t table) error {
	const batchValues, batchBytes = 900, 4 << 20
	names := make([]string, len(t.columns))
	for i, c := range t.columns {
		names[i] = `"` + c.name + `"`
	}
	columns := strings.Join(names, ", ")
	var batch []any
	size := 0
	flush := func() (err error) {
		if len(batch) > 0 {
			_, err = to.ExecContext(ctx, `INSERT INTO "`+t.name+`" (`+columns+`) VALUES `+placeholders(len(batch), len(names)), batch...)
		}
		batch, size = batch[:0], 0
		return err
	}
	err := each(ctx, from, func(row *[]any) []any {
		*row = make([]any, len(names))
		places := make([]any, len(names))
		for i := range places {
			places[i] = &(*row)[i]
		}
		return places
	}, func(row []any) error {
		for i, value := range row {
			value, length := portable(value, t.columns[i].declaredType)
			batch, size = append(batch, value), size+length
		}
		if len(batch) < batchValues && size < batchBytes {
			return nil
		}
		return flush()
	}, `SELECT `+columns+` FROM "`+t.name+`"`)
	if err != nil {
		return err
	}
	if err := flush(); err != nil {
		return err
	}
	return s.resumeSerials(ctx, to, t)
}

// portable gives a value that either database takes for a column, and its size.
func portable(value any, declaredType string) (any, int) {
	switch value := value.(type) {
	case []byte:
		return append([]byte{}, value...), len(value) // an empty one may come back nil, which would be NULL
	case string:
		if declaredType == "BYTEA" {
			return []byte(value), len(value)
		}
		return storable(value), len(value)
	}
	return value, 8
}

// resumeSerials makes new ids follow the copied ones, which SQLite does by itself.
func (s *Store) resumeSerials(ctx context.Context, tx *sql.Tx, t table) error {
	for _, c := range t.columns {
		if c.declaredType == "BIGSERIAL" && s.Shared() {
			if _, err := tx.ExecContext(ctx, `SELECT setval(pg_get_serial_sequence($1, $2), GREATEST(nextval(pg_get_serial_sequence($1, $2)),
				(SELECT MAX("`+c.name+`") FROM "`+t.name+`")))`, t.name, c.name); err != nil {
				return err
			}
		}
	}
	return nil
}

// announceCopy raises each topic past its revision on both sides, since rows may be stamped with one.
func announceCopy(ctx context.Context, from, to *sql.Tx) error {
	theirs, err := revisions(ctx, from)
	if err != nil {
		return err
	}
	for topic, revision := range theirs {
		if _, err := to.ExecContext(ctx, `INSERT INTO revisions (topic, revision) VALUES ($1, $2)
			ON CONFLICT (topic) DO UPDATE SET revision = revisions.revision + excluded.revision`, string(topic), revision); err != nil {
			return err
		}
	}
	if _, err := to.ExecContext(ctx, `UPDATE revisions SET revision = revision + 1`); err != nil {
		return err
	}
	return bump(ctx, to, Replaced)
}
