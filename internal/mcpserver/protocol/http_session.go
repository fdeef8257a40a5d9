package protocol

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/http"
	"sync"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/wire"
)

const (
	// sessionIdleTime is how long an unused session's log level and subscriptions are kept.
	sessionIdleTime = time.Hour
	// maxIdleSessions bounds the memory that clients which never come back can take.
	maxIdleSessions = 10_000
)

var errNoSession = errors.New("the session has ended, or is not this caller's; send initialize again")

// sessionID is all that a legacy session needs. The client carries it, signed,
// so the session works on every replica and after a restart.
type sessionID struct {
	Name         string          `json:"n"`
	Capabilities json.RawMessage `json:"c"`
}

func (s *Server) newSessionID(caller catalog.Caller, capabilities json.RawMessage) string {
	const longest = 1024 // it travels in a header
	if len(capabilities) > longest {
		declared, kept := wire.AsObject(capabilities), wire.Object{}
		for _, name := range []string{"elicitation", "sampling", "roots"} {
			if value := declared.Get(name); len(value) <= longest/3 {
				kept = kept.With(name, value)
			}
		}
		capabilities = kept.JSON()
	}
	return s.signer.sign(sessionID{rand.Text(), capabilities}, "session", caller.ID)
}

// sessionOf gives a request's session. A request that names none gets one of its own.
func (s *Server) sessionOf(r *http.Request, caller catalog.Caller) (from *session, release func(), err error) {
	signed := r.Header.Get(wire.HeaderSession)
	if signed == "" {
		from = &session{}
		return from, from.end, nil
	}
	var id sessionID
	if !s.signer.open(signed, &id, "session", caller.ID) {
		return nil, nil, errNoSession
	}
	return s.sessions.use(id)
}

// serveSession serves GET, the stream of notices, and DELETE, the session's end.
func (s *Server) serveSession(w http.ResponseWriter, r *http.Request, access Access) {
	from, release, err := s.sessionOf(r, access.Caller)
	if err != nil {
		Refuse(w, http.StatusNotFound, err)
		return
	}
	defer release()
	if r.Method == http.MethodDelete {
		s.sessions.end(from)
		w.WriteHeader(http.StatusNoContent)
		return
	}
	out := newResponse(w, r)
	defer out.close()
	if !out.acceptsEvents {
		Refuse(w, http.StatusNotAcceptable, errors.New("send the header Accept: text/event-stream"))
		return
	}
	// A session has one such stream: a new one, or the session's end, stops the last.
	ctx, stop := context.WithCancel(r.Context())
	defer stop()
	if err := from.keep(noticesKey, stop); err != nil {
		Refuse(w, http.StatusBadRequest, err)
		return
	}
	from.update(func() { from.notices = out })
	defer from.update(func() {
		if from.notices == out {
			from.notices = nil
			delete(from.subscriptions, noticesKey)
		}
	})
	defer s.service.Watch(ctx, access.Caller, func(method string) { from.notify(method, nil) })()
	defer context.AfterFunc(s.draining, stop)()
	defer access.watch(func(error) { stop() })()
	done := make(chan []*wire.Message)
	context.AfterFunc(ctx, func() { close(done) })
	out.write([]byte(": listening\n\n"))
	out.relay(done)
}

// noticesKey files the GET stream among a session's subscriptions. No URI looks like it.
const noticesKey = "\x00notices"

// sessionTable holds the sessions that have something in this process.
type sessionTable struct {
	mu     sync.Mutex
	byName map[string]*heldSession
}

type heldSession struct {
	session
	users  int
	ended  bool
	expiry *time.Timer
}

func (t *sessionTable) use(id sessionID) (from *session, release func(), err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	held := t.byName[id.Name]
	switch {
	case held == nil:
		held = &heldSession{session: session{name: id.Name, capabilities: id.Capabilities}}
		if t.byName == nil {
			t.byName = map[string]*heldSession{}
		}
		t.byName[id.Name] = held
	case held.ended:
		return nil, nil, errNoSession
	case held.expiry != nil:
		held.expiry.Stop()
	}
	held.users++
	return &held.session, func() { t.release(held) }, nil
}

func (t *sessionTable) release(held *heldSession) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if held.users--; held.users > 0 {
		return
	}
	worthKeeping := held.ended
	held.update(func() { worthKeeping = worthKeeping || held.logLevel != "" || len(held.subscriptions) > 0 })
	if !worthKeeping || len(t.byName) > maxIdleSessions {
		t.drop(held)
		return
	}
	held.expiry = time.AfterFunc(sessionIdleTime, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if held.users == 0 && t.byName[held.name] == held {
			t.drop(held)
		}
	})
}

func (t *sessionTable) drop(held *heldSession) {
	delete(t.byName, held.name)
	go held.end() // unsubscribing may wait on an upstream
}

func (t *sessionTable) end(from *session) {
	t.mu.Lock()
	if held := t.byName[from.name]; held != nil {
		held.ended = true
	}
	t.mu.Unlock()
	from.end()
}

func (t *sessionTable) endAll() {
	t.mu.Lock()
	all := t.byName
	t.byName = nil
	t.mu.Unlock()
	for _, held := range all {
		held.end()
	}
}
