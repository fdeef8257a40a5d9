package client

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
	"toolcrib/internal/wire"
)

const (
	// rootsTime is how long a client may take to name its roots, which needs no person.
	rootsTime = 10 * time.Second
	// adoptTime lets a server look at its new roots, since it does not say when it has.
	adoptTime = 100 * time.Millisecond
)

// roots is for a legacy server that asks for roots outside any call, as at its
// start. A modern client can be asked only during a call, so the question waits for one.
type roots struct {
	// The server has the client's roots while met has caught up with wanted.
	wanted, met atomic.Int64
	// turn lets one call ask the client. taken is signalled when the server gets the answer.
	turn, taken chan struct{}
	// uris are the roots that the server was last given, in a call or outside one.
	uris atomic.Pointer[[]string]

	mu sync.Mutex
	// held are the ids of the questions that wait.
	held   []json.RawMessage
	answer json.RawMessage
}

// Roots gives the URIs of the roots that a legacy server was last given.
func (s *Session) Roots() []string {
	if uris := s.roots.uris.Load(); uris != nil {
		return *uris
	}
	return nil
}

func (r *roots) note(answer json.RawMessage) {
	var uris []string
	for _, uri := range gjson.GetBytes(answer, "roots.#.uri").Array() {
		uris = append(uris, uri.Str)
	}
	r.uris.Store(&uris)
}

// takeRootsQuestion answers a question that no call can carry with the roots that
// are known, or else holds it. It reports whether it did either.
func (s *Session) takeRootsQuestion(id json.RawMessage, inCall bool) bool {
	r := &s.roots
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.answer != nil && (!inCall || len(r.turn) > 0): // a call can carry it, unless shareRoots has prompted it
		go s.giveRoots(&wire.Message{ID: id, Result: r.answer})
	case inCall || len(r.held) >= maxQueued:
		return false
	default:
		r.wanted.Add(1)
		if r.held = append(r.held, id); len(r.held) == 1 {
			go s.unblock()
		}
	}
	return true
}

func (s *Session) giveRoots(reply *wire.Message) {
	s.tell(reply)
	signal(s.roots.taken)
}

func (r *roots) release(answer json.RawMessage) (held []json.RawMessage) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if held, r.held = r.held, nil; answer != nil {
		r.answer = answer
		r.note(answer)
	}
	return held
}

func (r *roots) withdraw(key string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.held = slices.DeleteFunc(r.held, func(id json.RawMessage) bool { return wire.IDKey(id) == key })
}

func (r *roots) waiting() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.held) > 0
}

// unblock refuses the held questions if a request stays unanswered: the server may do nothing until it hears.
func (s *Session) unblock() {
	for Sleep(s.life, briefly) && s.roots.waiting() {
		s.mu.Lock()
		stuck := len(s.exchanges) > 0
		s.mu.Unlock()
		if stuck {
			for _, id := range s.roots.release(nil) {
				s.tell(&wire.Message{ID: id, Error: &catalog.RPCError{Code: catalog.RPCInternalError, Message: noCall}})
			}
			return
		}
	}
}

// RootsChanged takes the client's notice that its roots have changed. It does not block.
func (s *Session) RootsChanged() {
	r := &s.roots
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.answer = nil; r.wanted.Load() > 0 {
		r.wanted.Add(1)
	} else if !s.facts.modern() {
		go s.tell(&wire.Message{Method: wire.NotifyRootsChanged})
	}
}

// ShareRoots gives a server that has asked outside a call the peer's roots, before the peer's call.
func (s *Session) ShareRoots(ctx context.Context, peer catalog.Peer) {
	r := &s.roots
	if peer == nil || r.met.Load() == r.wanted.Load() {
		return
	}
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-ctx.Done():
		return
	}
	if wanted := r.wanted.Load(); r.met.Load() != wanted {
		if s.shareRoots(ctx, peer); ctx.Err() == nil {
			r.met.Store(wanted)
		}
	}
}

func (s *Session) shareRoots(ctx context.Context, peer catalog.Peer) {
	const only = "roots"
	asking, cancel := context.WithTimeout(ctx, rootsTime)
	defer cancel()
	answers, err := peer.Ask(asking, map[string]catalog.Question{only: {Method: wire.MethodListRoots}})
	if ctx.Err() != nil {
		return
	}
	select {
	case <-s.roots.taken:
	default:
	}
	held := s.roots.release(answers[only])
	for _, id := range held {
		s.giveRoots(replyTo(id, answers[only], err))
	}
	if err != nil {
		s.logf("the client named no roots: %v", err)
		return
	}
	waiting, cancel := context.WithTimeout(ctx, briefly)
	defer cancel()
	if len(held) == 0 {
		s.tell(&wire.Message{Method: wire.NotifyRootsChanged})
	}
	select {
	case <-s.roots.taken:
		_, _ = s.request(waiting, wire.MethodPing, nil) // any answer shows that it has read ours
		Sleep(ctx, adoptTime)
	case <-waiting.Done():
	}
}
