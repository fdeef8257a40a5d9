package store

import "context"

// Topic is a part of the database that processes keep in memory. Each file of
// this package declares its own.
type Topic string

// quiet is the topic of writes that no process needs to hear about.
const quiet Topic = ""

// Revisions gives a number for each topic that grows with every write to it.
// Processes poll it to notice each other's changes.
func (s *Store) Revisions(ctx context.Context) (map[Topic]int64, error) {
	type row struct {
		topic    Topic
		revision int64
	}
	revisions := map[Topic]int64{}
	err := each(ctx, s.reader, func(r *row) []any { return []any{&r.topic, &r.revision} }, func(r row) error {
		revisions[r.topic] = r.revision
		return nil
	}, `SELECT topic, revision FROM revisions`)
	return revisions, err
}
