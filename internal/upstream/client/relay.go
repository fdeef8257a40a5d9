package client

import (
	"context"
	"encoding/json"
	"errors"

	"toolcrib/internal/catalog"
	"toolcrib/internal/wire"
)

// ConnectionOf gives a comparable value that two peers share only if they are
// surely the same client, or nil.
func ConnectionOf(peer catalog.Peer) any {
	if connected, ok := peer.(interface{ Connection() any }); ok {
		return connected.Connection()
	}
	return nil
}

func sameClient(a, b catalog.Peer) bool {
	return ConnectionOf(a) != nil && ConnectionOf(a) == ConnectionOf(b)
}

// cause finds the call that a message without a token is about. Where all calls
// share one stream, that is known only while they are all one client's.
func (s *Session) cause(origin *exchange) (x *exchange, whyNot string) {
	if origin != nil {
		return origin, ""
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, other := range s.exchanges {
		switch {
		case other.call == nil:
		case x != nil && !sameClient(x.peer(), other.peer()):
			return nil, "calls of several clients are running, and it cannot be told which of them this is for"
		case x == nil || x.isFinished() || !other.isFinished() && other.number > x.number:
			x = other
		}
	}
	if x == nil {
		return nil, "no call is running, so there is no client to ask"
	}
	return x, ""
}

func (s *Session) notified(m *wire.Message, origin *exchange) {
	switch m.Method {
	case wire.NotifyProgress:
		if x := s.exchange(m.Fields.Get(wire.MetaProgressToken)); x != nil {
			x.relay(m)
		}
	case wire.NotifyCancelled:
		s.mu.Lock()
		withdraw := s.questions[wire.IDKey(m.Fields.Get("requestId"))]
		s.mu.Unlock()
		if withdraw != nil {
			withdraw()
		}
	case wire.NotifyListening:
		if x := s.exchange(m.Fields.Object("_meta").Get(wire.MetaSubscriptionID)); x != nil && x.acknowledged != nil {
			x.acknowledged()
		}
	case wire.NotifyToolsChanged, wire.NotifyPromptsChanged, wire.NotifyResourcesChanged, wire.NotifyResourceUpdated:
		params := m.Fields.Without("_meta")
		if meta := wire.EndToEnd(m.Fields.Object("_meta")); len(meta) > 0 {
			params = params.With("_meta", meta.JSON())
		}
		s.opts.Notice(m.Method, params.JSON())
	default:
		if m.Method == wire.NotifyLog {
			data := m.Fields.Get("data")
			if text := wire.Text(data); text != "" {
				data = []byte(text)
			}
			s.opts.Log("[" + m.Fields.Text("level") + "] " + string(data[:min(len(data), maxLogLine)]))
		}
		if x, _ := s.cause(origin); x != nil {
			x.relay(m)
		}
	}
}

// asked takes a legacy server's request.
func (s *Session) asked(m *wire.Message, origin *exchange) {
	refuse := func(code int64, why string) {
		s.logf("refused its %s request: %s", m.Method, why)
		go s.tell(&wire.Message{ID: m.ID, Error: &catalog.RPCError{Code: code, Message: why}})
	}
	if m.Method == wire.MethodPing {
		go s.tell(&wire.Message{ID: m.ID, Result: json.RawMessage("{}")})
	} else if wire.CapabilityFor(m.Method) == "" {
		refuse(catalog.RPCMethodNotFound, "the method is not supported")
	} else if x, whyNot := s.cause(origin); x == nil {
		refuse(catalog.RPCInternalError, whyNot)
	} else if !x.relay(m) {
		refuse(catalog.RPCMethodNotFound, "the caller cannot answer questions")
	}
}

// deliver passes a queued message to the client, on its call's goroutine.
func (s *Session) deliver(ctx context.Context, c *call, m *wire.Message) {
	if !m.IsRequest() {
		c.Peer.Notify(ctx, m.Method, m.Params)
		return
	}
	ctx, withdraw := context.WithCancel(ctx)
	key := wire.IDKey(m.ID)
	s.mu.Lock()
	s.questions[key] = withdraw
	s.mu.Unlock()
	go func() {
		defer withdraw()
		const only = "question"
		answers, err := c.ask(ctx, map[string]catalog.Question{only: {Method: m.Method, Params: m.Params}})
		s.mu.Lock()
		delete(s.questions, key)
		s.mu.Unlock()
		reply := &wire.Message{ID: m.ID, Result: answers[only]}
		if err != nil && !errors.As(err, &reply.Error) {
			reply.Error = &catalog.RPCError{Code: catalog.RPCInternalError, Message: err.Error()}
		}
		s.tell(reply)
	}()
}
