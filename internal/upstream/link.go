package upstream

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"toolcrib/internal/upstream/client"
	"toolcrib/internal/wire"
)

// startFailed is the one reason for retiring a link that its waiting callers get to hear.
const startFailed = "it did not start"

// runningLease begins the name of a lease that says that some process has a server running.
const runningLease = "running/"

// link is one connection to a server, from its start to its end.
type link struct {
	server    *server
	settings  *settings
	handshake client.Handshake
	// forLegacy is set if the server could have been spoken to in the modern way.
	forLegacy bool

	life context.Context
	stop context.CancelFunc
	// These close when the link is open or has failed, takes no more calls, and has no processes left.
	ready, retiring, gone chan struct{}

	// The rest is guarded by server.mu. session and err are fixed once ready is closed.
	session      *client.Session
	err          error
	expanded     string // the digest of its config with the references filled in
	users        int
	keep, called bool
	retired      string
	idle         *time.Timer
	stale        map[string]bool // the list_changed notifications not yet acted on
	catchingUp   bool
}

func (l *link) release() {
	l.server.mu.Lock()
	defer l.server.mu.Unlock()
	l.users--
	l.settle()
}

// settle decides what becomes of a link that nobody is using. Like retire and
// evict, it needs server.mu.
func (l *link) settle() {
	if l.users > 0 {
		return
	}
	limit := client.Limit(l.server.settings.Load().IdleTimeout, defaultIdleTimeout)
	switch {
	case l.retired != "":
		l.stop()
	case !l.keep:
		l.retire("it was needed only for its lists")
	case l.session == nil:
		// A caller gave up on a slow start. The next one gets the good of it.
	case l.idle != nil:
		l.idle.Reset(limit)
	default:
		l.idle = time.AfterFunc(limit, func() {
			l.server.mu.Lock()
			defer l.server.mu.Unlock()
			if l.users == 0 {
				l.retire("it was idle")
			}
		})
	}
}

// retire stops the link once its calls have ended.
func (l *link) retire(reason string) {
	if l.retired == "" {
		l.retired = reason
		close(l.retiring)
	}
	if l.users == 0 || l.session == nil {
		l.stop()
	}
}

// evict stops the link soon, whatever its calls do.
func (l *link) evict(reason string) {
	l.retire(reason)
	time.AfterFunc(drainTime, l.stop)
}

// run is the link's whole life. It first waits for the links that are
// stopping, since a server may hold a port or a lock.
func (l *link) run(leaving []*link) {
	s := l.server
	for _, other := range leaving {
		<-other.gone
	}
	session, err := l.start()
	s.mu.Lock()
	if l.session, l.err = session, err; err != nil {
		l.retire(startFailed)
	} else {
		s.modernOnly = s.modernOnly || l.forLegacy && session.Facts().Version == wire.Modern
		l.settle()
		l.catchUp()
	}
	close(l.ready)
	s.mu.Unlock()
	if err == nil {
		l.serve()
	}
	s.mu.Lock()
	if l.idle != nil {
		l.idle.Stop()
	}
	s.links = slices.DeleteFunc(s.links, func(other *link) bool { return other == l })
	s.mu.Unlock()
	close(l.gone)
}

func (l *link) serve() {
	s := l.server
	release, err := s.pool.host.Store.Lease(l.life, runningLease+rand.Text()+"/"+s.name, 30*time.Second)
	if err == nil {
		defer release()
	}
	select {
	case <-l.life.Done():
	case <-l.session.Done():
	}
	reason := "toolcrib is shutting down"
	if err := l.session.Err(); err != nil {
		reason = "it " + err.Error()
	}
	s.mu.Lock()
	if l.session.Err() == nil {
		reason = cmp.Or(l.retired, reason)
	}
	l.retire(reason)
	s.mu.Unlock()
	l.stop()
	l.session.Close()
	s.log("[toolcrib] stopped: " + reason)
}

// start connects, and brings the stored lists up to date before any call can
// run, so that none reaches a tool whose change would hold it.
func (l *link) start() (*client.Session, error) {
	s, ctx := l.server, l.life
	session, err := l.connect(ctx)
	if err == nil {
		s.log(fmt.Sprintf("[toolcrib] connected with protocol %s", session.Facts().Version))
		if err = l.firstLists(ctx, session); err != nil {
			session.Close()
		}
	}
	switch {
	case err == nil:
		return session, nil
	case s.pool.life.Err() != nil:
		return nil, errClosing()
	case ctx.Err() != nil:
		return nil, ctx.Err()
	}
	return nil, s.failed(ctx, l.settings, err)
}

func (l *link) connect(ctx context.Context) (*client.Session, error) {
	s, host := l.server, l.server.pool.host
	expanded, err := s.expand(l.settings)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	l.expanded = launchDigest(expanded)
	s.mu.Unlock()
	options := client.Options{
		Server: expanded, Name: fmt.Sprintf("server %q", s.name), Handshake: l.handshake, OneClient: s.pool.oneClient.Load(),
		Log: s.log, Notice: l.notice,
		Stderr: func(line string) { s.pool.logs.add(stream{server: s.name, stderr: true}, line) },
	}
	if expanded.URL != "" {
		options.Tokens = host.Tokens(s.name, expanded.URL)
	}
	return client.Connect(ctx, options)
}

// Recheck stops the servers whose config now expands to something else, as after a change of secrets.
func (p *Pool) Recheck() {
	for _, s := range p.all() {
		s.mu.Lock()
		links := slices.DeleteFunc(slices.Clone(s.links), func(l *link) bool { return l.expanded == "" || l.retired != "" })
		s.mu.Unlock()
		if len(links) == 0 {
			continue
		}
		expanded, _ := s.expand(s.settings.Load()) // one that no longer expands has changed too
		s.mu.Lock()
		for _, l := range links {
			if l.expanded != launchDigest(expanded) {
				l.retire("a secret that it uses changed")
			}
		}
		s.mu.Unlock()
	}
}
