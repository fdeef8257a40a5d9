package learn

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"toolcrib/internal/store"
)

// retryAfter keeps a model or a database that fails from slowing every search.
const retryAfter = 10 * time.Second

// Follower keeps a Mind up with the store, in the background.
type Follower struct {
	store *store.Store
	model func(context.Context) (Model, error)
	spawn func(task func(context.Context))
	log   *slog.Logger

	mu   sync.Mutex
	mind *Mind
	// behind says that the store changed after the last catch-up began.
	behind bool
	// running is closed when the Mind has caught up, and nil while it has.
	running             chan struct{}
	startedAt, failedAt time.Time
}

// NewFollower makes a Follower, which reads nothing before Mind is called.
func NewFollower(s *store.Store, model func(context.Context) (Model, error), spawn func(func(context.Context)), log *slog.Logger) *Follower {
	return &Follower{store: s, model: model, spawn: spawn, log: log, behind: true}
}

// Changed says that a memory changed. It does nothing on a nil Follower.
func (f *Follower) Changed() {
	if f != nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.behind = true
		f.start()
	}
}

// Mind waits for the catch-up, until it has run for patience if that is not 0.
// It gives what is known by then, which may be nil.
func (f *Follower) Mind(ctx context.Context, patience time.Duration) *Mind {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.start(); f.running == nil {
		return f.mind
	}
	if patience > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, f.startedAt.Add(patience))
		defer cancel()
	}
	running := f.running
	f.mu.Unlock()
	select {
	case <-running:
	case <-ctx.Done():
	}
	f.mu.Lock()
	return f.mind
}

func (f *Follower) start() {
	if !f.behind || f.running != nil || time.Since(f.failedAt) < retryAfter {
		return
	}
	f.running, f.startedAt = make(chan struct{}), time.Now()
	f.spawn(func(ctx context.Context) {
		f.mu.Lock()
		defer f.mu.Unlock()
		for f.behind {
			f.behind = false
			if err := f.catchUp(ctx); err != nil {
				if f.behind, f.failedAt = true, time.Now(); ctx.Err() == nil {
					f.log.Warn("cannot take in what was learned", "error", err)
				}
				break
			}
		}
		close(f.running)
		f.running = nil
	})
}

// catchUp is called with mu held, and lets go of it while it works.
func (f *Follower) catchUp(ctx context.Context) error {
	if f.mind == nil {
		f.mu.Unlock()
		model, err := f.model(ctx)
		if f.mu.Lock(); err != nil {
			return err
		}
		f.mind = newMind(f.store, model)
	}
	mind := f.mind
	f.mu.Unlock()
	defer f.mu.Lock()
	return mind.catchUp(ctx)
}
