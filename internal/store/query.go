package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// querier is the reader pool or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// write runs change in one transaction. Unless topic is quiet, it also tells
// every process that the topic changed. That comes first because its row lock
// makes a topic's writers take turns on PostgreSQL, as all do on SQLite.
func (s *Store) write(ctx context.Context, topic Topic, change func(tx *sql.Tx) error) error {
	tx, err := s.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // does nothing after Commit
	if topic != quiet {
		if err := bump(ctx, tx, topic); err != nil {
			return err
		}
	}
	if err := change(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// exec is write for one statement.
func (s *Store) exec(ctx context.Context, topic Topic, statement string, args ...any) error {
	return s.write(ctx, topic, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, statement, args...)
		return err
	})
}

// execFound is exec, and gives ErrNotFound if the statement touched no row.
func (s *Store) execFound(ctx context.Context, topic Topic, statement string, args ...any) error {
	return s.write(ctx, topic, func(tx *sql.Tx) error { return found(tx.ExecContext(ctx, statement, args...)) })
}

func found(result sql.Result, err error) error {
	if err != nil {
		return err
	}
	touched, err := result.RowsAffected()
	if err == nil && touched == 0 {
		return ErrNotFound
	}
	return err
}

// insertAll inserts many rows with few statements. The statement has %s for its values.
func insertAll[T any](ctx context.Context, tx *sql.Tx, statement string, rows []T, values func(T) []any) error {
	// Few, because SQLite's time for a statement grows with the square of its placeholders.
	const rowsAtOnce = 5
	var insert *sql.Stmt // closed with the transaction
	for some := range slices.Chunk(rows, rowsAtOnce) {
		var args []any
		for _, row := range some {
			args = append(args, values(row)...)
		}
		var err error
		if insert == nil || len(some) < rowsAtOnce {
			insert, err = tx.PrepareContext(ctx, fmt.Sprintf(statement, placeholders(len(args), len(args)/len(some))))
		}
		if err == nil {
			_, err = insert.ExecContext(ctx, args...)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// placeholders gives "($1, $2), ($3, $4)" and the like.
func placeholders(values, perRow int) string {
	var out strings.Builder
	for i := range values {
		opening := ", "
		if i%perRow == 0 {
			opening = "), ("
		}
		fmt.Fprintf(&out, "%s$%d", opening, i+1)
	}
	return strings.TrimPrefix(out.String(), "), ") + ")"
}

// trim drops a log's lines from before a time, a few at a go so that other writers get their turn.
func (s *Store) trim(ctx context.Context, log string, before time.Time) error {
	for {
		err := s.execFound(ctx, quiet, `DELETE FROM `+log+` WHERE id IN (SELECT id FROM `+log+` WHERE at < $1 LIMIT 5000)`, millis(before))
		if errors.Is(err, ErrNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		time.Sleep(20 * time.Millisecond) // SQLite's lock has no queue
	}
}

// all reads every row. columns gives the places in a T for a row's values.
func all[T any](ctx context.Context, q querier, columns func(*T) []any, query string, args ...any) ([]T, error) {
	var items []T
	err := each(ctx, q, columns, func(item T) error {
		items = append(items, item)
		return nil
	}, query, args...)
	return items, err
}

// each is all for more rows than should be held at once.
func each[T any](ctx context.Context, q querier, columns func(*T) []any, visit func(T) error, query string, args ...any) error {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var item T
		if err := rows.Scan(columns(&item)...); err != nil {
			return err
		}
		if err := visit(item); err != nil {
			return err
		}
	}
	return rows.Err()
}

// one reads the first row, or gives ErrNotFound.
func one[T any](ctx context.Context, q querier, columns func(*T) []any, query string, args ...any) (T, error) {
	items, err := all(ctx, q, columns, query, args...)
	if err == nil && len(items) > 0 {
		return items[0], nil
	}
	if err == nil {
		err = ErrNotFound
	}
	var none T
	return none, err
}

// scalar is the columns of a query that gives one value a row.
func scalar[T any](value *T) []any { return []any{value} }

// millis is a time as it is stored; the zero time is 0.
func millis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

// timeColumn scans what millis stored.
type timeColumn struct{ into *time.Time }

func (c timeColumn) Scan(value any) error {
	stored, ok := value.(int64)
	if !ok {
		return errors.New("a stored time is not an integer")
	}
	if stored != 0 {
		*c.into = time.UnixMilli(stored).UTC()
	}
	return nil
}

// flag is a bool as it is stored. It scans back into a bool by itself.
func flag(set bool) int {
	if set {
		return 1
	}
	return 0
}

// storable mends text from outside so that PostgreSQL takes it in a TEXT column.
func storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}
