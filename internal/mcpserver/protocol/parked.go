package protocol

import (
	"crypto/rand"
	"sync"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/wire"
)

// maxParked is how many of one caller's calls may wait for answers.
const maxParked = 256

// parkedCalls holds the calls that wait for a client's retry, by caller and ticket.
type parkedCalls struct {
	mu    sync.Mutex
	calls map[string]map[string]parkedCall
}

type parkedCall struct {
	*pausable
	expiry  *time.Timer
	unwatch func()
}

// ticket is what a requestState holds. Each is good for one retry.
type ticket struct {
	Instance string `json:"i"`
	ID       string `json:"t"`
}

// stateBinding ties a requestState to its caller and to what was called.
func (x *exchange) stateBinding() []string {
	name, _ := wire.NameOf(x.request.Method, x.request.Params)
	return []string{"requestState", x.request.Caller.ID, x.request.Method, name}
}

func (s *Server) park(x *exchange, call *pausable) (state string, err error) {
	caller, id := x.request.Caller.ID, rand.Text()
	p := &s.parked
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.calls[caller]) >= maxParked {
		return "", Errorf(catalog.RPCInternalError, "the call has a question, but %d of your calls wait for answers already; it was stopped", maxParked)
	}
	if p.calls == nil {
		p.calls = map[string]map[string]parkedCall{}
	}
	if p.calls[caller] == nil {
		p.calls[caller] = map[string]parkedCall{}
	}
	// A parked call has no request, yet a chain's other steps may go on.
	stop := func() {
		if p.take(caller, id) != nil {
			call.cancel()
		}
	}
	p.calls[caller][id] = parkedCall{call, time.AfterFunc(answerTime, stop), x.access.watch(func(error) { stop() })}
	return s.signer.sign(ticket{s.instance, id}, x.stateBinding()...), nil
}

func (s *Server) unpark(x *exchange, state string) (*pausable, error) {
	var held ticket
	if !s.signer.open(state, &held, x.stateBinding()...) {
		return nil, Errorf(catalog.RPCInvalidParams, "requestState was altered, or belongs to another call or caller")
	}
	if held.Instance != s.instance {
		return nil, Errorf(catalog.RPCInvalidParams, "this call waits in another toolcrib process: another replica, or one that has stopped. "+
			"Retry, or have the load balancer keep each caller on one replica")
	}
	if call := s.parked.take(x.request.Caller.ID, held.ID); call != nil {
		return call, nil
	}
	return nil, Errorf(catalog.RPCInvalidParams, "requestState was used already, or is more than %v old; make the call again without it", answerTime)
}

func (p *parkedCalls) take(caller, id string) *pausable {
	p.mu.Lock()
	defer p.mu.Unlock()
	call, found := p.calls[caller][id]
	if !found {
		return nil
	}
	call.expiry.Stop()
	call.unwatch()
	if delete(p.calls[caller], id); len(p.calls[caller]) == 0 {
		delete(p.calls, caller)
	}
	return call.pausable
}
