package crib

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/store"
)

const (
	// pollInterval keeps the promise that processes notice each other within a second.
	pollInterval = 200 * time.Millisecond
	// trustedFor is how long a replica acts on what it last read of a shared database.
	trustedFor = 900 * time.Millisecond
)

// watcher notices what other processes change, and tells subscribers.
type watcher struct {
	polling   sync.Mutex
	revisions map[store.Topic]int64
	// heardAt is when the last poll that succeeded began.
	heardAt atomic.Pointer[time.Time]

	subscribers sync.Map // of chan struct{}
}

func (c *Crib) openWatcher(ctx context.Context) (err error) {
	now := time.Now()
	c.watcher.heardAt.Store(&now)
	c.watcher.revisions, err = c.store.Revisions(ctx)
	return err
}

func (c *Crib) watch(ctx context.Context) {
	every(ctx, pollInterval, func() { c.refresh(ctx) })
}

func every(ctx context.Context, interval time.Duration, do func()) {
	for pause(ctx, interval) {
		do()
	}
}

// pause waits, and reports false if ctx ends first.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}

// nudge never waits: on a channel with room for one, signals that are not taken merge.
func nudge(to chan struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}

// refresh takes in every change so far. A part calls it after a write, so that
// its caller sees that write at once. A failure shows in Ready.
func (c *Crib) refresh(ctx context.Context) {
	if err := c.poll(context.WithoutCancel(ctx)); err != nil {
		c.Log.Debug("cannot read the database", "error", err)
	}
}

func (c *Crib) poll(ctx context.Context) error {
	// The clock runs while waiting for the lock, so that a queue of polls
	// behind a database that hangs does not grow without end.
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	c.watcher.polling.Lock()
	defer c.watcher.polling.Unlock()
	began := time.Now()
	revisions, err := c.store.Revisions(ctx)
	if err != nil {
		return err
	}
	if !c.store.Shared() || revisions[store.Config] != c.watcher.revisions[store.Config] {
		if err := c.reloadConfig(ctx); err != nil {
			return err
		}
	}
	for topic, revision := range revisions {
		if revision != c.watcher.revisions[topic] {
			for _, changed := range c.hooks.topic[topic] {
				changed()
			}
		}
	}
	c.watcher.revisions = revisions
	c.watcher.heardAt.Store(&began)
	return nil
}

// Ready reports whether this process may act. A replica that cannot hear its
// database might miss a revocation, so it refuses to.
func (c *Crib) Ready(ctx context.Context) error {
	if !c.store.Shared() || time.Since(*c.watcher.heardAt.Load()) < trustedFor {
		return nil
	}
	return storeError(c.poll(ctx))
}

// storeError words a failure of the database for a caller.
func storeError(err error) error {
	if _, worded := errors.AsType[*catalog.Error](err); err == nil || worded || errors.Is(err, context.Canceled) {
		return err
	}
	return catalog.Errorf(catalog.Unavailable, "toolcrib's database is unavailable: %w", err).
		WithHint("Try again in a moment; if it lasts, tell the person who runs toolcrib.")
}

// Changes gives a channel that is signalled when the catalog, the config or the
// approvals may have changed, until ctx ends.
func (c *Crib) Changes(ctx context.Context) <-chan struct{} {
	signals := make(chan struct{}, 1)
	c.watcher.subscribers.Store(signals, nil)
	context.AfterFunc(ctx, func() { c.watcher.subscribers.Delete(signals) })
	return signals
}

func (c *Crib) announce() {
	for subscriber := range c.watcher.subscribers.Range {
		nudge(subscriber.(chan struct{}))
	}
}

// keepHouse drops what has expired. It waits a little at first, to keep out of the way of start-up.
func (c *Crib) keepHouse(ctx context.Context) {
	for wait := 10 * time.Second; pause(ctx, wait); wait = time.Hour {
		for _, tidy := range c.hooks.tidy {
			if err := tidy(ctx); err != nil && ctx.Err() == nil {
				c.Log.Warn("cannot drop expired data", "error", err)
			}
		}
	}
}
