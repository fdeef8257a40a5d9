package store

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"
)

// ErrLeased says that another holder has the lease.
var ErrLeased = errors.New("another process is doing this")

// Lease takes a lock that all processes and replicas respect, and keeps it until
// release is called. If this process dies, the lock frees itself within term.
func (s *Store) Lease(ctx context.Context, name string, term time.Duration) (release func(), err error) {
	holder := rand.Text()
	take := func(ctx context.Context) error {
		now := time.Now()
		return s.execFound(ctx, quiet, `INSERT INTO leases (name, holder, expires_at) VALUES ($1, $2, $3)
			ON CONFLICT (name) DO UPDATE SET holder = $2, expires_at = $3 WHERE leases.holder = $2 OR leases.expires_at < $4`,
			name, holder, millis(now.Add(term)), millis(now))
	}
	if err := take(ctx); errors.Is(err, ErrNotFound) {
		return nil, ErrLeased
	} else if err != nil {
		return nil, err
	}
	ctx = context.WithoutCancel(ctx)
	released := make(chan struct{})
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for {
			select {
			case <-time.After(term / 3):
				_ = take(ctx) // there are two more tries before it runs out
			case <-released:
				return
			}
		}
	})
	return func() {
		close(released)
		renewing.Wait()
		// If this fails the lease runs out instead. Those of dead processes go too.
		_ = s.exec(ctx, quiet, `DELETE FROM leases WHERE holder = $1 OR expires_at < $2`, holder, millis(time.Now().Add(-time.Hour)))
	}, nil
}

// Leases names the leases that are held.
func (s *Store) Leases(ctx context.Context) ([]string, error) {
	return all(ctx, s.reader, scalar[string], `SELECT name FROM leases WHERE expires_at >= $1`, millis(time.Now()))
}
