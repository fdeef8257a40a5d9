package upstream

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/store"
	"toolcrib/internal/upstream/client"
)

const (
	// retryAfter is how long a server that failed to list is left alone, unless it is called.
	retryAfter = time.Minute
	// A search waits for missing lists this long while there is nothing else to
	// find, and otherwise this long after the last one arrived.
	emptyPatience, patience = 10 * time.Second, 2 * time.Second
)

// fetch is the getting of a server's missing lists, by this process or another.
type fetch struct {
	digest string
	// began is when any process first tried. It is zero for a retry, which nobody waits for.
	began time.Time
	done  chan struct{}
}

// Prefetch gets the lists that are missing from the cache, in the background.
// One process starts each such server, and stops it again.
func (p *Pool) Prefetch(ctx context.Context) {
	// A process that nobody has asked anything does not hold the lists in memory.
	if p.loaded.Load() != 0 || p.lacksLists(ctx) {
		p.prefetch(ctx)
	}
}

func (p *Pool) lacksLists(ctx context.Context) bool {
	records, err := p.host.Store.Servers(ctx)
	return err != nil || slices.ContainsFunc(p.all(), func(s *server) bool {
		settings := s.settings.Load()
		return s.wantsLists(settings) && !slices.ContainsFunc(records, func(r store.Server) bool { return r.Name == s.name && r.Listed == settings.digest })
	})
}

func (p *Pool) prefetch(ctx context.Context) (fetches []*fetch) {
	if p.ensureLoaded(ctx) != nil {
		return nil // Listing reports it
	}
	p.mu.RLock()
	defer p.mu.RUnlock()
	for _, s := range p.servers {
		if f := s.prefetch(); f != nil {
			fetches = append(fetches, f)
		}
	}
	return fetches
}

func (s *server) wantsLists(under *settings) bool {
	only := s.pool.only.Load()
	return !under.Disabled && (only == nil || *only == s.name)
}

func (s *server) prefetch() *fetch {
	settings, v := s.settings.Load(), s.view.Load()
	if !s.wantsLists(settings) || v.listed(settings) || v.failing(settings) && time.Since(v.record.FailedAt) < retryAfter {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.fetch != nil && s.fetch.digest == settings.digest {
		return s.fetch
	}
	f := &fetch{digest: settings.digest, began: time.Now(), done: make(chan struct{})}
	if v.failing(settings) && !v.record.FailedAt.IsZero() {
		f.began = time.Time{}
	} else if v.record.Tried == settings.digest && !v.failing(settings) {
		f.began = v.record.TriedAt
	}
	if !s.pool.spawn(func() {
		defer close(f.done)
		s.fetchLists(s.pool.life, settings, v.record.FailedAt)
		if s.view.Load().listed(settings) {
			s.pool.listedAt.Store(time.Now().UnixNano())
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.fetch == f {
			s.fetch = nil
		}
	}) {
		return nil
	}
	s.fetch = f
	return f
}

func (s *server) fetchLists(ctx context.Context, under *settings, lastFailure time.Time) {
	const term, poll = 6 * time.Second, 200 * time.Millisecond
	p := s.pool
	if _, err := s.expand(under); err != nil {
		_ = s.failed(ctx, under, err) // it shows as a fault
		return
	}
	settled := func() bool {
		err := p.load(ctx)
		now, v := s.settings.Load(), s.view.Load()
		return err != nil || now.Disabled || now.digest != under.digest || v.listed(under) || v.failing(under) && v.record.FailedAt.After(lastFailure)
	}
	for !settled() {
		release, err := p.host.Store.Lease(ctx, "lists/"+under.digest+"/"+s.name, term)
		if err == nil {
			defer release()
			if !settled() && s.record(ctx, under, func(*store.Server) {}) == nil {
				_ = s.connectBriefly(ctx) // a failure shows as a fault
				return
			}
			break
		} else if !errors.Is(err, store.ErrLeased) || !client.Sleep(ctx, poll) {
			return
		}
	}
	p.host.Changed()
}

// connectBriefly refreshes all of a server's lists, and leaves it running only if it was.
func (s *server) connectBriefly(ctx context.Context) error {
	if s.settings.Load().URL == "" {
		defer s.pool.takeSlot(ctx)()
	}
	wasRunning := s.running()
	l, err := s.acquire(ctx, need{})
	if err != nil {
		return err
	}
	defer l.release()
	if wasRunning {
		if _, err := l.refresh(ctx, l.session, client.Tools); err != nil && ctx.Err() == nil {
			return s.failed(ctx, l.settings, err)
		}
	}
	s.mu.Lock()
	incomplete := wasRunning || l.catchingUp
	s.mu.Unlock()
	if incomplete {
		if _, err := l.refresh(ctx, l.session, allLists()[1:]...); err != nil {
			s.log("[toolcrib] could not refresh a list: " + err.Error())
		}
	}
	return s.record(ctx, l.settings, recovered)
}

// takeSlot waits for a turn to start a process. A slow server loses its turn, so that it delays no other.
func (p *Pool) takeSlot(ctx context.Context) (release func()) {
	select {
	case p.fetchSlots <- struct{}{}:
	case <-ctx.Done():
		return func() {}
	}
	release = sync.OnceFunc(func() { <-p.fetchSlots })
	time.AfterFunc(time.Second, release)
	return release
}

// Await is Prefetch, and then waits a little for lists that are on their way.
// It returns at once if none is missing.
func (p *Pool) Await(ctx context.Context) {
	for _, f := range p.prefetch(ctx) {
		for !f.began.IsZero() {
			left := time.Until(p.deadline(f))
			if left <= 0 {
				break
			}
			select {
			case <-time.After(min(left, 100*time.Millisecond)):
				continue
			case <-f.done:
			case <-ctx.Done():
			}
			break
		}
	}
}

func (p *Pool) deadline(f *fetch) time.Time {
	for _, s := range p.all() {
		if len(s.view.Load().entries) > 0 && !s.settings.Load().Disabled {
			return time.Unix(0, max(f.began.UnixNano(), p.listedAt.Load())).Add(patience)
		}
	}
	return f.began.Add(emptyPatience)
}

// AwaitName is for a name that is not in the catalog. If it belongs to a server
// whose lists are missing or may be behind, it gets them; Missing then says what went wrong.
func (p *Pool) AwaitName(ctx context.Context, name string) {
	if p.ensureLoaded(ctx) != nil {
		return
	}
	switch s := p.owner(name); {
	case s == nil:
		p.Await(ctx)
	case !s.view.Load().listed(s.settings.Load()):
		_ = s.warm(ctx)
	case s.running():
		ctx, cancel := context.WithTimeout(ctx, sideListTime)
		defer cancel()
		if l, err := s.acquire(ctx, need{}); err == nil {
			defer l.release()
			_, _ = l.refresh(ctx, l.session, client.Tools)
		}
	}
}

// Missing says why the server that a name belongs to has no entries, or gives nil.
func (p *Pool) Missing(name string) error {
	s := p.owner(name)
	if s == nil {
		return nil
	}
	switch settings, v := s.settings.Load(), s.view.Load(); {
	case settings.Disabled:
		return s.errDisabled()
	case v.failing(settings) && !v.listed(settings):
		return catalog.Errorf(catalog.Unavailable, "%s", v.record.Failure).WithHint("%s", v.record.Hint)
	}
	return nil
}

// owner gives the server whose name begins an entry's, or nil.
func (p *Pool) owner(name string) *server {
	for _, s := range slices.Backward(p.all()) {
		sample := catalog.Name(s.name, "x")
		rewritten := sample[:strings.LastIndex(sample, catalog.Separator+"x")+1]
		if strings.HasPrefix(name, s.name+catalog.Separator) || rewritten != "" && strings.HasPrefix(name, rewritten+"_") {
			return s
		}
	}
	return nil
}

// warm starts the server for a call that is about to come.
func (s *server) warm(ctx context.Context) error {
	l, err := s.acquire(ctx, need{keep: true})
	if err == nil {
		l.release()
	}
	return err
}

// Sync connects to one server and refreshes its lists.
func (p *Pool) Sync(ctx context.Context, name string) error {
	s, err := p.server(ctx, name)
	if err != nil {
		return err
	}
	return s.connectBriefly(ctx)
}

// SyncAll is Sync for every enabled server at once. It tells done of each as it ends, one at a time.
func (p *Pool) SyncAll(ctx context.Context, done func(name string, err error)) {
	var syncing sync.WaitGroup
	var reporting sync.Mutex
	for _, s := range p.all() {
		if s.settings.Load().Disabled {
			continue
		}
		syncing.Go(func() {
			err := p.Sync(ctx, s.name)
			reporting.Lock()
			defer reporting.Unlock()
			done(s.name, err)
		})
	}
	syncing.Wait()
}
