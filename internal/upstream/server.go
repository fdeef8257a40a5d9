package upstream

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/upstream/client"
	"toolcrib/internal/wire"
)

const (
	defaultIdleTimeout = 10 * time.Minute
	// drainTime is how long calls may go on at a server that was disabled, removed or told to restart.
	drainTime = 2 * time.Second
)

// server is one configured upstream, and this process's connections to it.
type server struct {
	pool     *Pool
	name     string
	settings atomic.Pointer[settings]
	view     atomic.Pointer[view]
	// refreshing makes the order in which lists are read the order in which they are
	// saved. Tools have a turn of their own, so that they never wait for the others.
	refreshing [2]chan struct{}

	mu sync.Mutex
	// links are the connections whose processes may still run. At most one of each generation takes new calls.
	links []*link
	// modernOnly is set once the server has refused a legacy handshake.
	modernOnly    bool
	fetch         *fetch
	watchers      map[*watcher]struct{}
	subscriptions map[string]*subscription
}

type settings struct {
	config.Server
	digest string
}

func newServer(p *Pool, name string) *server {
	s := &server{
		pool: p, name: name, refreshing: [2]chan struct{}{make(chan struct{}, 1), make(chan struct{}, 1)},
		watchers: map[*watcher]struct{}{}, subscriptions: map[string]*subscription{},
	}
	s.settings.Store(&settings{})
	s.view.Store(&view{lists: &lists{}})
	return s
}

func (s *server) configure(to config.Server) {
	now := &settings{Server: to, digest: launchDigest(to)}
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.settings.Swap(now)
	s.modernOnly = s.modernOnly && before.digest == now.digest
	for _, l := range s.links {
		switch {
		case to.Disabled:
			l.evict("it was disabled or removed")
		case before.digest != now.digest, l.session == nil && before.StartupTimeout != to.StartupTimeout:
			l.retire("its config changed")
		case before.IdleTimeout != to.IdleTimeout:
			l.settle()
		}
	}
}

// IsLegacy reports whether a peer says that its client began with initialize.
func IsLegacy(peer catalog.Peer) bool {
	known, ok := peer.(interface{ Legacy() bool })
	return ok && known.Legacy()
}

// wantsLegacy reports whether a client loses something if its server is spoken
// to in the modern way: the SDKs then refuse the older way of asking questions.
func wantsLegacy(peer catalog.Peer) bool {
	if !IsLegacy(peer) {
		return false
	}
	return slices.ContainsFunc(wire.AsObject(peer.Capabilities()), func(f wire.Field) bool {
		return f.Key == "elicitation" || f.Key == "sampling" || f.Key == "roots"
	})
}

// need is what a connection is wanted for.
type need struct {
	// call is set for a client's request, which may leave state in the server.
	call bool
	peer catalog.Peer
	// keep has the connection stay for its idle time even if it gets no call.
	keep bool
}

// acquire gives an open connection, which the caller must release.
func (s *server) acquire(ctx context.Context, n need) (*link, error) {
	for {
		l, ready, err := s.choose(n)
		if err != nil || ready {
			return l, err
		}
		select {
		case <-l.ready:
		case <-ctx.Done():
			l.release()
			return nil, ctx.Err()
		}
		s.mu.Lock()
		err = l.err
		if err != nil && l.retired != startFailed {
			err = nil // overtaken by a change of config: start again with the new one
		}
		// A server that has exited already is still handed over, so that the call fails rather than loops.
		taken := l.err == nil && (l.retired == "" && s.suits(l, n) || !l.session.Usable())
		if taken {
			l.called = l.called || n.call
		} else {
			l.users--
			l.settle()
		}
		s.mu.Unlock()
		if taken {
			return l, nil
		} else if err != nil {
			return nil, err
		}
	}
}

// choose counts the caller as a user of the link that it should take or wait for.
func (s *server) choose(n need) (l *link, ready bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.settings.Load().Disabled {
		return nil, false, s.errDisabled()
	}
	for _, other := range s.links {
		if other.session != nil && !other.session.Usable() {
			other.retire("its connection ended")
		}
		if other.retired == "" && (l == nil || l.session == nil) && (other.session == nil || s.suits(other, n)) {
			l = other
		}
	}
	if l == nil {
		if l, err = s.open(n); err != nil {
			return nil, false, err
		}
	}
	l.users++
	l.keep = l.keep || n.keep || n.call
	l.called = l.called || n.call && l.session != nil
	return l, l.session != nil, nil
}

func (s *server) errDisabled() error {
	return catalog.Errorf(catalog.Unavailable, "server %q is disabled", s.name).WithHint(`Run "toolcrib server enable %s".`, s.name)
}

// suits reports whether an open link should serve a need. A server's state is
// in one process, so as a rule the first call settles the generation for all.
func (s *server) suits(l *link, n need) bool {
	if n.peer == nil || s.modernOnly || l.called && s.pool.only.Load() == nil {
		return true
	}
	if l.session.Facts().Version == wire.Modern {
		return !wantsLegacy(n.peer)
	}
	return !l.forLegacy || wantsLegacy(n.peer)
}

func (s *server) open(n need) (*link, error) {
	settings, record := s.settings.Load(), s.view.Load().record
	l := &link{server: s, settings: settings, ready: make(chan struct{}), retiring: make(chan struct{}), gone: make(chan struct{})}
	if record.Tried == settings.digest {
		l.handshake = client.Handshake(record.Handshake)
	}
	speaksModern := l.handshake == client.Discover
	var leaving []*link
	for _, other := range s.links {
		if other.retired == "" {
			speaksModern = true
			if !other.called {
				other.retire("its first caller speaks the other protocol generation")
			}
		}
		if other.life.Err() != nil {
			leaving = append(leaving, other)
		}
	}
	if l.forLegacy = speaksModern && !s.modernOnly && wantsLegacy(n.peer); l.forLegacy {
		l.handshake = client.Initialize
	}
	l.life, l.stop = context.WithCancel(s.pool.life)
	if !s.pool.spawn(func() { l.run(leaving) }) {
		return nil, errClosing()
	}
	s.links = append(s.links, l)
	return l, nil
}

// running reports whether this process has a connection that takes calls.
func (s *server) running() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.links, func(l *link) bool { return l.session != nil && l.retired == "" })
}

func (s *server) log(line string) { s.pool.logs.add(stream{server: s.name}, line) }
