package store

import (
	"context"
	"time"
)

// PutResult keeps a tool's result for its owner to page through.
func (s *Store) PutResult(ctx context.Context, handle, owner string, body []byte) error {
	return s.exec(ctx, quiet, `INSERT INTO results (handle, owner, created_at, body) VALUES ($1, $2, $3, $4)`,
		handle, owner, millis(time.Now()), body)
}

// Result gives a kept result. To anyone but its owner it is ErrNotFound.
func (s *Store) Result(ctx context.Context, handle, owner string) ([]byte, error) {
	return one(ctx, s.reader, scalar[[]byte], `SELECT body FROM results WHERE handle = $1 AND owner = $2`, storable(handle), owner)
}

// TrimResults drops the results that were kept before a time.
func (s *Store) TrimResults(ctx context.Context, before time.Time) error {
	return s.exec(ctx, quiet, `DELETE FROM results WHERE created_at < $1`, millis(before))
}
