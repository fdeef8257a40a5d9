package protocol

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"toolcrib/internal/catalog"
	"toolcrib/internal/wire"
)

// pipe is the one client of a stdio server.
type pipe struct {
	server  *Server
	session *session
	in      *wire.LineReader
	out     *wire.LineWriter
	// ctx ends when either direction does, with the reason as its cause.
	ctx      context.Context
	close    context.CancelCauseFunc
	watching sync.Once
	// turn wakes the goroutine on standby, if there is one, to read.
	turn       chan struct{}
	standingBy atomic.Bool
}

// ServeStdio serves the home's owner until in ends, then answers what is in
// flight and shuts the server down. When ctx ends, or out breaks, running calls
// are cancelled instead.
func (s *Server) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	p := &pipe{server: s, in: wire.NewLineReader(in, wire.MaxMessageBytes), out: wire.NewLineWriter(out), turn: make(chan struct{})}
	p.session = &session{name: rand.Text(), notices: p}
	p.ctx, p.close = context.WithCancelCause(ctx)
	defer p.session.end()
	go p.read()
	<-p.ctx.Done()

	patience, cancel := context.WithTimeout(ctx, DrainTime)
	defer cancel()
	s.Shutdown(patience)
	if err := context.Cause(p.ctx); ctx.Err() == nil && !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// read takes messages until one is a request that may take time. It then serves
// that request itself and leaves reading to another goroutine, so the request
// does not wait for a thread to wake.
func (p *pipe) read() {
	for {
		line, err := p.in.Next()
		if err != nil && !errors.Is(err, wire.ErrTooLarge) {
			p.close(err)
			return
		}
		var messages []*wire.Message
		var batch bool
		if err == nil {
			messages, batch, err = parseInput(line)
		}
		if err != nil {
			p.deliver(p.session.refuse(err))
			continue
		}
		switch requests := p.accept(messages); {
		case len(requests) == 0:
		case batch:
			go answerAll(requests, p.deliverBatch)
		case requests[0].request.Method == wire.MethodInitialize:
			// What follows in the pipe depends on the handshake and on the log level.
			requests[0].answer(func(m *wire.Message) {
				if p.deliver(m); m != nil && m.Error == nil {
					p.watching.Do(p.watch)
				}
			})
		case requests[0].request.Method == wire.MethodSetLevel:
			requests[0].answer(p.deliver)
		default:
			p.handOver()
			if requests[0].answer(p.deliver); !p.standBy() {
				return
			}
		}
	}
}

func (p *pipe) handOver() {
	select {
	case p.turn <- struct{}{}:
	default:
		go p.read()
	}
}

// standBy keeps one goroutine for the next turn, since growing a new one's stack
// is a sixth of a small call's cost. It reports whether the turn has come.
func (p *pipe) standBy() bool {
	if p.standingBy.Swap(true) {
		return false
	}
	defer p.standingBy.Store(false)
	select {
	case <-p.turn:
		return true
	case <-p.ctx.Done():
		return false
	}
}

func (p *pipe) accept(messages []*wire.Message) (requests []*exchange) {
	for _, m := range messages {
		if m.IsRequest() {
			requests = append(requests, p.server.accept(context.Background(), p.session, Access{Caller: catalog.Caller{ID: catalog.LocalID}}, m, p))
		} else if m.Method == wire.NotifyRootsChanged && p.server.rootsChanged != nil {
			p.server.rootsChanged()
		} else {
			p.session.receive(m)
		}
	}
	return requests
}

// watch sends a legacy client its list_changed notices, for which it does not ask.
func (p *pipe) watch() {
	stop := p.server.service.Watch(p.ctx, catalog.Caller{ID: catalog.LocalID}, func(method string) { p.session.notify(method, nil) })
	context.AfterFunc(p.ctx, stop)
}

func (p *pipe) deliver(m *wire.Message) {
	if m != nil {
		_ = p.send(m) // send ends the server on failure
	}
}

func (p *pipe) deliverBatch(responses []*wire.Message) {
	if len(responses) > 0 {
		_ = p.written(p.out.WriteBatch(responses)) // as in deliver
	}
}

func (p *pipe) send(m *wire.Message) error { return p.written(p.out.Write(m)) }

// written takes a failed write to mean that the client has gone, which is no fault.
func (p *pipe) written(err error) error {
	if err != nil {
		p.close(io.EOF)
		p.server.abort()
	}
	return err
}

func (p *pipe) gone() <-chan struct{} { return p.ctx.Done() }
