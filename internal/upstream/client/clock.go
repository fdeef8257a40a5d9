package client

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"toolcrib/internal/config"
)

// forever is longer than any process runs, and still safe to add to a time.
const forever = 100 * 365 * 24 * time.Hour

// Limit gives a configured duration, or fallback if there is none.
func Limit(set config.Duration, fallback time.Duration) time.Duration {
	if set == config.Never {
		return forever
	}
	return cmp.Or(time.Duration(set), fallback)
}

// CallTimeout is how long a server may work on one call.
func CallTimeout(server config.Server) time.Duration { return Limit(server.Timeout, 5*time.Minute) }

func startupTimeout(server config.Server) time.Duration {
	if server.URL != "" {
		return Limit(server.StartupTimeout, 20*time.Second)
	}
	// npx and uvx may have to download the server first.
	return Limit(server.StartupTimeout, time.Minute)
}

var errTimeUp = errors.New("time is up")

// clock is a timeout that does not run while a person is being asked something.
type clock struct {
	cancel context.CancelCauseFunc
	timer  *time.Timer

	mu     sync.Mutex
	left   time.Duration
	since  time.Time
	pauses int
}

func startClock(ctx context.Context, limit time.Duration) (context.Context, *clock) {
	ctx, cancel := context.WithCancelCause(ctx)
	return ctx, &clock{cancel: cancel, left: limit, since: time.Now(), timer: time.AfterFunc(limit, func() { cancel(errTimeUp) })}
}

func (c *clock) pause() (resume func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pauses++; c.pauses == 1 && c.timer.Stop() {
		c.left -= time.Since(c.since)
	} else if c.pauses == 1 {
		c.left = 0
	}
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.pauses--; c.pauses == 0 {
			c.since = time.Now()
			c.timer.Reset(c.left)
		}
	}
}

func (c *clock) stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pauses++ // for good: a question that ends later must not start the timer again
	c.timer.Stop()
	c.cancel(nil)
}

// Sleep reports whether the whole time passed before ctx ended.
func Sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}

// Backoff spaces the attempts to reopen a stream that keeps closing.
type Backoff struct {
	delay time.Duration
	began time.Time
}

// Wait sleeps for at least least, and reports whether ctx is still alive.
func (b *Backoff) Wait(ctx context.Context, least time.Duration) bool {
	const first, longest = time.Second, time.Minute
	if time.Since(b.began) > longest {
		b.delay = 0
	}
	b.delay = min(max(2*b.delay, first), longest)
	alive := Sleep(ctx, max(b.delay, least))
	b.began = time.Now()
	return alive
}
