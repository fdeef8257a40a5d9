package protocol

import (
	"context"
	"encoding/json"
	"maps"
	"sync"

	"toolcrib/internal/catalog"
	"toolcrib/internal/wire"
)

// The limits on what one session may hold open.
const (
	maxRunning       = 1024
	maxSubscriptions = 1024
)

// stream carries messages to a client.
type stream interface {
	send(m *wire.Message) error
	// gone is closed when the client no longer listens.
	gone() <-chan struct{}
}

// session is one client's connection: a stdio pipe, a legacy HTTP session, or
// a single HTTP request that has none.
type session struct {
	// name becomes Caller.Client.
	name string

	mu           sync.Mutex
	capabilities json.RawMessage
	logLevel     string
	// notices carries what belongs to no request. It may be nil.
	notices       stream
	running       map[string]*exchange
	questions     map[string]chan<- *wire.Message
	subscriptions map[string]func()
}

func (s *session) begin(x *exchange) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := wire.IDKey(x.id)
	switch {
	case len(s.running) >= maxRunning:
		return Errorf(catalog.RPCInternalError, "%d requests are running on this connection already; wait for some to finish", maxRunning)
	case s.running[key] != nil:
		return Errorf(catalog.RPCInvalidRequest, "request id %s is still in use on this connection", catalog.Clip(key, 100))
	case s.running == nil:
		s.running = map[string]*exchange{}
	}
	s.running[key] = x
	return nil
}

func (s *session) finish(x *exchange) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if key := wire.IDKey(x.id); s.running[key] == x {
		delete(s.running, key)
	}
}

// receive takes a notification or a response. It reports false for a response
// that nothing here waits for.
func (s *session) receive(m *wire.Message) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if m.IsResponse() {
		key := wire.Text(m.ID)
		waiting, asked := s.questions[key]
		if asked {
			delete(s.questions, key)
			waiting <- m
		}
		return asked
	}
	if x := s.running[wire.IDKey(m.Fields.Get("requestId"))]; x != nil && m.Method == wire.NotifyCancelled {
		x.cancel(errWithdrawn)
	}
	return true
}

// expect readies the session for the answer to a question.
func (s *session) expect(id string) (answer <-chan *wire.Message, forget func()) {
	waiting := make(chan *wire.Message, 1)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.questions == nil {
		s.questions = map[string]chan<- *wire.Message{}
	}
	s.questions[id] = waiting
	return waiting, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.questions, id)
	}
}

func (s *session) declared() (capabilities json.RawMessage, logLevel string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.capabilities, s.logLevel
}

func (s *session) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

// notify sends a notice, if the client listens for any.
func (s *session) notify(method string, params json.RawMessage) {
	var notices stream
	if s.update(func() { notices = s.notices }); notices != nil {
		_ = notices.send(&wire.Message{Method: method, Params: params}) // a notice may be missed
	}
}

// keep stores how to stop a subscription, and stops the one that it replaces.
// A nil stop only removes.
func (s *session) keep(key string, stop func()) error {
	s.mu.Lock()
	unwanted := s.subscriptions[key]
	delete(s.subscriptions, key)
	var err error
	switch {
	case stop == nil:
	case len(s.subscriptions) >= maxSubscriptions:
		unwanted, err = stop, Errorf(catalog.RPCInvalidParams, "a connection may hold at most %d subscriptions", maxSubscriptions)
	case s.subscriptions == nil:
		s.subscriptions = map[string]func(){key: stop}
	default:
		s.subscriptions[key] = stop
	}
	s.mu.Unlock()
	if unwanted != nil {
		unwanted()
	}
	return err
}

// end cancels what runs and drops the subscriptions.
func (s *session) end() {
	s.mu.Lock()
	running, subscriptions := maps.Clone(s.running), s.subscriptions
	s.subscriptions = nil
	s.mu.Unlock()
	for _, x := range running {
		x.cancel(context.Canceled)
	}
	for _, stop := range subscriptions {
		stop()
	}
}
