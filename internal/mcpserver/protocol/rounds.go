package protocol

import (
	"context"
	"encoding/json"
	"sync/atomic"

	"toolcrib/internal/catalog"
	"toolcrib/internal/wire"
)

// pausable is a modern client's call that may outlive its request. When it has
// a question, the request is answered with input_required and the call is
// parked; the client's retry picks it up again. Nothing runs twice, so this
// works for legacy upstreams and in the middle of a chain.
type pausable struct {
	// current is the latest request of the call.
	current atomic.Pointer[exchange]
	cancel  context.CancelFunc
	asked   chan *round
	done    chan outcome
	// open is the round that the client has yet to finish.
	open *round
}

type round struct {
	unanswered map[string]catalog.Question
	answers    map[string]json.RawMessage
	finished   chan struct{}
}

type outcome struct {
	result json.RawMessage
	err    error
}

// runInRounds starts or resumes a call, and follows it to its result or its next question.
func (x *exchange) runInRounds() (json.RawMessage, error) {
	params := x.request.Params
	x.request.Params = params.Without("requestState", "inputResponses")
	if state := params.Get("requestState"); !wire.IsNull(state) && string(state) != `""` {
		call, err := x.server.unpark(x, wire.Text(state))
		if err != nil {
			return nil, err
		}
		return call.follow(x, params.Object("inputResponses"))
	}
	if declared := wire.AsObject(x.capabilities); declared.Get("elicitation") == nil && declared.Get("sampling") == nil && declared.Get("roots") == nil {
		return x.server.service.Handle(x.ctx, &x.request)
	}

	ctx, cancel := context.WithCancel(x.server.alive)
	call := &pausable{cancel: cancel, asked: make(chan *round), done: make(chan outcome, 1)}
	call.current.Store(x)
	request := x.request
	request.Peer = call
	go func() {
		defer cancel()
		result, err := x.server.guard(func() (json.RawMessage, error) { return x.server.service.Handle(ctx, &request) })
		call.done <- outcome{result, err}
	}()
	return call.follow(x, params.Object("inputResponses"))
}

// follow gives the call the client's answers, which may come before their questions.
func (p *pausable) follow(x *exchange, answers wire.Object) (json.RawMessage, error) {
	p.current.Store(x)
	for {
		if p.open != nil {
			if !p.open.take(answers) {
				return p.pause(x)
			}
			close(p.open.finished)
			p.open, answers = nil, nil
		}
		select {
		case p.open = <-p.asked:
		case end := <-p.done:
			return end.result, end.err
		case <-x.ctx.Done():
			p.cancel()
			end := <-p.done
			return end.result, end.err
		}
	}
}

// take reports whether every question now has an answer.
func (r *round) take(answers wire.Object) bool {
	for key := range r.unanswered {
		if answers.Object(key) != nil {
			r.answers[key] = answers.Get(key)
			delete(r.unanswered, key)
		}
	}
	return len(r.unanswered) == 0
}

func (p *pausable) pause(x *exchange) (json.RawMessage, error) {
	questions := catalog.JSON(p.open.unanswered)
	state, err := x.server.park(x, p)
	if err != nil {
		p.cancel()
		return nil, err
	}
	return catalog.JSON(map[string]any{"resultType": wire.ResultInputRequired, "inputRequests": questions, "requestState": state}), nil
}

func (p *pausable) Ask(ctx context.Context, questions map[string]catalog.Question) (map[string]json.RawMessage, error) {
	x := p.current.Load()
	if err := x.canAnswer(questions); err != nil {
		return nil, err
	}
	r := &round{unanswered: map[string]catalog.Question{}, answers: map[string]json.RawMessage{}, finished: make(chan struct{})}
	for key, question := range questions {
		r.unanswered[key] = catalog.Question{Method: question.Method, Params: wire.AsObject(question.Params).JSON()}
	}
	for asked := p.asked; ; asked = nil {
		select {
		case asked <- r:
		case <-r.finished:
			return r.answers, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-x.server.draining.Done():
			return nil, Errorf(catalog.RPCInternalError, "%v", errShuttingDown)
		}
	}
}

func (p *pausable) Legacy() bool { return false }

func (p *pausable) Connection() any { return p.current.Load().Connection() }

func (p *pausable) Capabilities() json.RawMessage { return p.current.Load().Capabilities() }

func (p *pausable) WantsProgress() bool { return p.current.Load().WantsProgress() }

func (p *pausable) LogLevel() string { return p.current.Load().LogLevel() }

func (p *pausable) Notify(ctx context.Context, method string, params json.RawMessage) {
	p.current.Load().Notify(ctx, method, params)
}
