package client

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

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

const noCall = "no call is running, so there is no client to ask"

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
		return nil, noCall
	}
	return x, ""
}

// noteRivals remembers the calls that x was chosen among.
func (s *Session) noteRivals(x *exchange) {
	var rivals []*exchange
	s.mu.Lock()
	for _, other := range s.exchanges {
		if other != x && other.call != nil {
			rivals = append(rivals, other)
		}
	}
	s.mu.Unlock()
	x.mu.Lock()
	defer x.mu.Unlock()
	x.rivals = rivals
}

func (x *exchange) runningRivals() []*exchange {
	x.mu.Lock()
	rivals := slices.Clone(x.rivals)
	x.mu.Unlock()
	return slices.DeleteFunc(rivals, (*exchange).isFinished)
}

// awaitQuestions keeps a finished call open while another call may need the
// answer to a question that it carries, since its end would withdraw the question.
func (x *exchange) awaitQuestions(ctx context.Context) {
	for x.asking.Load() > 0 && len(x.runningRivals()) > 0 && Sleep(ctx, 20*time.Millisecond) {
	}
}

func (s *Session) notified(m *wire.Message, origin *exchange) {
	switch m.Method {
	case wire.NotifyProgress:
		if x := s.exchange(m.Fields.Get(wire.MetaProgressToken)); x != nil {
			x.relay(m)
		}
	case wire.NotifyCancelled:
		key := wire.IDKey(m.Fields.Get("requestId"))
		s.roots.withdraw(key)
		s.mu.Lock()
		withdraw := s.questions[key]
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
		return
	}
	x, whyNot := s.cause(origin)
	if x != nil && origin == nil {
		s.noteRivals(x)
	}
	switch {
	case wire.CapabilityFor(m.Method) == "":
		refuse(catalog.RPCMethodNotFound, "the method is not supported")
	case m.Method == wire.MethodListRoots && s.opts.OneClient && s.takeRootsQuestion(m.ID, x != nil && x.call != nil && !x.isFinished()):
	case x == nil:
		refuse(catalog.RPCInternalError, whyNot)
	case !x.relay(m):
		refuse(catalog.RPCMethodNotFound, "the caller cannot answer questions")
	}
}

// deliver passes a queued message to the client, on its call's goroutine.
func (s *Session) deliver(ctx context.Context, x *exchange, m *wire.Message) {
	if !m.IsRequest() {
		x.call.Peer.Notify(ctx, m.Method, m.Params)
		return
	}
	ctx, withdraw := context.WithCancel(ctx)
	key := wire.IDKey(m.ID)
	s.mu.Lock()
	s.questions[key] = withdraw
	s.mu.Unlock()
	x.asking.Add(1)
	go func() {
		defer x.asking.Add(-1)
		defer withdraw()
		for _, rival := range x.runningRivals() {
			defer rival.call.clock.pause()()
		}
		const only = "question"
		answers, err := x.call.ask(ctx, map[string]catalog.Question{only: {Method: m.Method, Params: m.Params}})
		s.mu.Lock()
		delete(s.questions, key)
		s.mu.Unlock()
		if err == nil && m.Method == wire.MethodListRoots {
			s.roots.note(answers[only])
		}
		s.tell(replyTo(m.ID, answers[only], err))
	}()
}

func replyTo(id, answer json.RawMessage, err error) *wire.Message {
	reply := &wire.Message{ID: id, Result: answer}
	if err != nil && !errors.As(err, &reply.Error) {
		reply.Error = &catalog.RPCError{Code: catalog.RPCInternalError, Message: err.Error()}
	}
	return reply
}
