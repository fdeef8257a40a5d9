package listener

import (
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"toolcrib/internal/catalog"
)

// rates gives each caller a minute's worth of requests, refilled evenly.
type rates struct {
	mu       sync.Mutex
	byCaller map[string]*rate.Limiter
	swept    time.Time
}

func (r *rates) take(caller string, requests, perMinute int) (wait time.Duration, err error) {
	now := time.Now()
	r.mu.Lock()
	defer r.mu.Unlock()
	if now.Sub(r.swept) > time.Minute {
		// A full allowance is the same as none on record.
		maps.DeleteFunc(r.byCaller, func(_ string, l *rate.Limiter) bool { return l.TokensAt(now) >= float64(l.Burst()) })
		r.swept = now
	}
	limiter := r.byCaller[caller]
	if limiter == nil || limiter.Burst() != perMinute {
		if r.byCaller == nil {
			r.byCaller = map[string]*rate.Limiter{}
		}
		limiter = rate.NewLimiter(rate.Limit(perMinute)/60, perMinute)
		r.byCaller[caller] = limiter
	}
	if limiter.AllowN(now, requests) {
		return 0, nil
	}
	wait = time.Duration((float64(requests) - limiter.TokensAt(now)) / float64(limiter.Limit()) * float64(time.Second))
	return wait, catalog.Errorf(catalog.Unavailable, "the rate limit of %d requests a minute was reached; the request was not run", perMinute).
		WithHint("Try again in %v, or raise settings.mcp_rate_limit_rpm in toolcrib's config.", wait.Truncate(time.Second)+time.Second)
}
