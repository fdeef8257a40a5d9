package store

import (
	"context"
	"database/sql"
)

// Topic is a part of the database that processes keep in memory. Each file of
// this package declares its own.
type Topic string

// quiet is the topic of writes that no process needs to hear about.
const quiet Topic = ""

// Replaced changes when all the data is replaced, as by a restore. What a process
// reads bit by bit, it must then read anew.
const Replaced Topic = "replaced"

func bump(ctx context.Context, tx *sql.Tx, topic Topic) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO revisions (topic, revision) VALUES ($1, 1)
		ON CONFLICT (topic) DO UPDATE SET revision = revisions.revision + 1`, string(topic))
	return err
}

// Revisions gives a number for each topic that grows with every write to it.
// Processes poll it to notice each other's changes.
func (s *Store) Revisions(ctx context.Context) (map[Topic]int64, error) {
	return revisions(ctx, s.reader)
}

func revisions(ctx context.Context, q querier) (map[Topic]int64, error) {
	type row struct {
		topic    Topic
		revision int64
	}
	revisions := map[Topic]int64{}
	err := each(ctx, q, func(r *row) []any { return []any{&r.topic, &r.revision} }, func(r row) error {
		revisions[r.topic] = r.revision
		return nil
	}, `SELECT topic, revision FROM revisions`)
	return revisions, err
}
