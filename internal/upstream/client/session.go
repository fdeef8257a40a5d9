// Package client is one connection to an MCP server, of either protocol
// generation, over stdio, Streamable HTTP or legacy SSE. It passes JSON as
// bytes, and relays what the server says during a call to that call's client.
package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/wire"
)

// Options say how to reach a server. Only Server is required.
type Options struct {
	// Server has its references expanded and its envFile read.
	Server config.Server
	// Name stands for the server in errors.
	Name string
	// Handshake is what worked last time.
	Handshake Handshake
	// HTTP replaces the default client. Redirects stay within the server's origin.
	HTTP *http.Client
	// Tokens supplies bearer tokens, unless Server has an Authorization header.
	Tokens Tokens
	// OneClient says that all calls are one client's, whose roots the server may therefore ask for at any time.
	OneClient bool
	// Stderr gets a command's error output, Log all else that is worth noting, and
	// Notice the notifications that belong to no call. None may block.
	Stderr, Log func(line string)
	Notice      func(method string, params json.RawMessage)
}

// transport carries messages to the server, and hands what comes back to Session.receive.
type transport interface {
	// send returns when the message is on its way. x is nil unless m is a request.
	send(ctx context.Context, m *wire.Message, x *exchange) error
	close()
}

// ErrNotDelivered marks a request that the server certainly did not act on, so
// that it is safe to send again on a new session.
var ErrNotDelivered = errors.New("the request was not delivered")

// Session is an open connection. It is safe for concurrent use.
type Session struct {
	opts      Options
	transport transport
	// connected is closed once transport is set. A server may speak before that.
	connected chan struct{}
	facts     Facts
	handshake Handshake

	// life ends, with the reason, when the connection does.
	life    context.Context
	end     context.CancelCauseFunc
	expired atomic.Bool
	probing atomic.Bool
	closing sync.Once
	lastID  atomic.Int64
	// heard counts the server's messages.
	heard atomic.Int64

	mu        sync.Mutex
	exchanges map[string]*exchange
	questions map[string]context.CancelFunc

	logging  sync.Mutex
	logLevel string

	roots roots
}

func newSession(opts Options) *Session {
	s := &Session{
		opts: opts, connected: make(chan struct{}), exchanges: map[string]*exchange{}, questions: map[string]context.CancelFunc{},
		roots: roots{turn: make(chan struct{}, 1), taken: make(chan struct{}, 1)},
	}
	s.life, s.end = context.WithCancelCause(context.Background())
	return s
}

// Facts is what the server said about itself.
func (s *Session) Facts() Facts { return s.facts }

// Handshake is how to connect next time.
func (s *Session) Handshake() Handshake { return s.handshake }

// Done is closed when the connection has ended.
func (s *Session) Done() <-chan struct{} { return s.life.Done() }

// Err says why the connection ended, or is nil.
func (s *Session) Err() error { return context.Cause(s.life) }

// Usable reports whether a new request could succeed. Those under way on a
// session that the server has forgotten still get their own answers.
func (s *Session) Usable() bool { return s.life.Err() == nil && !s.expired.Load() }

// Close ends the connection and every process behind it.
func (s *Session) Close() {
	s.end(errors.New("was stopped"))
	s.closing.Do(s.transport.close)
}

func (s *Session) logf(format string, args ...any) {
	s.opts.Log("[toolcrib] " + fmt.Sprintf(format, args...))
}

// receive takes one frame from the server, and reports whether it was JSON-RPC.
// origin is the request on whose own stream it came, if the transport has such streams.
func (s *Session) receive(frame []byte, origin *exchange) bool {
	if len(frame) > 0 && frame[0] == '[' {
		batch, _ := wire.Elements(frame)
		understood := false
		for _, item := range batch {
			understood = item[0] == '{' && s.receive(item, origin) || understood
		}
		return understood
	}
	m, err := wire.Parse(frame)
	if err == nil {
		s.heard.Add(1)
	}
	switch {
	case err != nil:
		// A log line in JSON may have an "id" too.
		return looksLikeMessage(frame) && s.refused(err, origin)
	case m.IsResponse():
		s.answered(m, origin)
	case m.IsRequest():
		s.asked(m, origin)
	default:
		s.notified(m, origin)
	}
	return true
}

// refused fails the call whose answer could not be read, if it can be told which.
func (s *Session) refused(err error, origin *exchange) bool {
	refusal, ok := errors.AsType[*wire.Refusal](err)
	if !ok {
		return false
	}
	x := s.exchange(refusal.ID)
	if refusal.HasMethod {
		if refusal.ID != nil {
			go s.tell(refusal.Response())
		}
		return false
	} else if refusal.ID == nil {
		x = origin
	}
	if x == nil {
		return false
	}
	x.finish(nil, s.unreadable(refusal))
	return true
}

func (s *Session) unreadable(cause error) error {
	hint := "The call did run. The fault is in the server's answer, so tell its author."
	if errors.Is(cause, wire.ErrTooLarge) {
		hint = "The call did run. Ask for a smaller part of its result."
	}
	return catalog.Errorf(catalog.Failed, "%s answered, but %w", s.opts.Name, cause).WithHint("%s", hint)
}

func (s *Session) answered(m *wire.Message, origin *exchange) {
	x := origin
	if m.ID != nil {
		x = s.exchange(m.ID)
	}
	if x == nil {
		if m.Error != nil {
			s.logf("an error that answers no call: %s", m.Error.Message)
		}
		return
	}
	s.forget(x)
	x.finish(m, nil)
}

// exchange finds a request by its id or progress token. Ours are numbers, but
// some servers give them back as strings.
func (s *Session) exchange(id json.RawMessage) *exchange {
	key := string(id)
	if text := wire.Text(id); text != "" {
		key = text
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.exchanges[key]
}

func (s *Session) forget(x *exchange) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.exchanges, string(x.id))
}

// tell sends a message that gets no answer.
func (s *Session) tell(m *wire.Message) {
	ctx, cancel := context.WithTimeout(s.life, startupTimeout(s.opts.Server))
	defer cancel()
	select {
	case <-s.connected:
	case <-ctx.Done():
		return
	}
	if err := s.transport.send(ctx, m, nil); err != nil && s.Usable() {
		s.logf("could not send a message: %v", err)
	}
}
