package client

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/wire"
)

const (
	// maxQueued bounds what waits for a slow client; past it, notifications are dropped.
	maxQueued = 4096
	// abandonedFor is how long a cancelled call still counts as a possible cause of questions.
	abandonedFor = 30 * time.Second
)

// exchange is one request that waits for its answer. The goroutine that reads
// the server only queues things here, so that no client can hold up another.
type exchange struct {
	number int64
	id     json.RawMessage
	// call is nil for a request of our own, such as a list.
	call   *call
	header http.Header
	wake   chan struct{}
	// acknowledged is called when the server accepts a subscription.
	acknowledged func()
	// asking counts the questions that are with its client.
	asking atomic.Int32

	mu    sync.Mutex
	queue []*wire.Message
	// rivals are the other calls that its latest question may really be about.
	rivals   []*exchange
	finished bool
	answer   *wire.Message
	err      error
}

func (x *exchange) peer() catalog.Peer {
	if x.call == nil {
		return nil
	}
	return x.call.Peer
}

// relay queues a message for the client, and reports whether it will get there.
func (x *exchange) relay(m *wire.Message) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.finished || x.peer() == nil || len(x.queue) >= maxQueued {
		return false
	}
	x.queue = append(x.queue, m)
	signal(x.wake)
	return true
}

func (x *exchange) finish(answer *wire.Message, err error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if !x.finished {
		x.finished, x.answer, x.err = true, answer, err
		signal(x.wake)
	}
}

func signal(to chan struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}

func (x *exchange) take() (queue []*wire.Message, finished bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	queue, x.queue = x.queue, nil
	return queue, x.finished
}

func (x *exchange) isFinished() bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.finished
}

func (x *exchange) isAnswered() bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.answer != nil
}

func (s *Session) newExchange(c *call) *exchange {
	number := s.lastID.Add(1)
	return &exchange{number: number, id: strconv.AppendInt(nil, number, 10), call: c, wake: make(chan struct{}, 1)}
}

// roundTrip sends one request and waits for its answer. An error that the
// server answers with is a *catalog.RPCError.
func (s *Session) roundTrip(ctx context.Context, x *exchange, method string, params wire.Object) (*wire.Message, error) {
	if !s.Usable() {
		return nil, s.notDelivered(s.Err())
	}
	s.mu.Lock()
	s.exchanges[string(x.id)] = x
	s.mu.Unlock()
	if err := s.transport.send(ctx, &wire.Message{ID: x.id, Method: method, Fields: params}, x); err != nil {
		x.finish(nil, err)
	}
	for finished := false; !finished; {
		select {
		case <-x.wake:
		case <-ctx.Done():
			x.finish(nil, context.Cause(ctx))
		case <-s.life.Done():
			x.finish(nil, s.lost(s.Err()))
		}
		var queue []*wire.Message
		queue, finished = x.take()
		for _, m := range queue {
			s.deliver(ctx, x, m)
		}
	}
	x.awaitQuestions(ctx)
	switch {
	case x.err != nil && ctx.Err() != nil:
		s.abandon(x, method)
		return nil, context.Cause(ctx)
	case x.err != nil:
		s.forget(x)
		return nil, x.err
	case x.answer.Error != nil:
		s.forget(x)
		return nil, x.answer.Error
	}
	return x.answer, nil
}

// abandon tells the server that nobody waits for the answer.
func (s *Session) abandon(x *exchange, method string) {
	if method == wire.MethodInitialize || method == wire.MethodDiscover {
		s.forget(x)
		return
	}
	time.AfterFunc(abandonedFor, func() { s.forget(x) })
	// In the modern revision over HTTP, closing the request's stream said it already.
	if _, overHTTP := s.transport.(*streamable); !overHTTP || !s.facts.modern() {
		go s.tell(&wire.Message{Method: wire.NotifyCancelled, Fields: wire.Object{{Key: "requestId", Value: x.id}}})
	}
}

// ErrOutcomeUnknown marks a request that was sent and never answered.
var ErrOutcomeUnknown = errors.New("the outcome is unknown")

// marked adds a sentinel to an error without changing its text.
type marked struct {
	error
	mark error
}

func (m marked) Unwrap() []error { return []error{m.error, m.mark} }

// lost is the error of a request whose connection ended. cause continues a sentence about the server.
func (s *Session) lost(cause error) error {
	return catalog.Errorf(catalog.Unavailable, "%s %w", s.opts.Name, marked{cause, ErrOutcomeUnknown})
}

func (s *Session) notDelivered(cause error) error {
	if cause == nil {
		cause = errors.New("has ended the session")
	}
	return catalog.Errorf(catalog.Unavailable, "%s %w", s.opts.Name, marked{cause, ErrNotDelivered})
}
