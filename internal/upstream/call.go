package upstream

import (
	"context"
	"encoding/json"
	"errors"

	"toolcrib/internal/catalog"
	"toolcrib/internal/upstream/client"
	"toolcrib/internal/wire"
)

// Run calls a tool, reads a resource or gets a prompt, and gives a tool result.
func (p *Pool) Run(ctx context.Context, e *catalog.Entry, call catalog.Call) (catalog.Result, error) {
	s, err := p.server(ctx, e.Server)
	if err != nil {
		return nil, err
	}
	switch e.Kind {
	case catalog.KindResource:
		return s.readResource(ctx, e, call)
	case catalog.KindPrompt:
		return s.getPrompt(ctx, e, call)
	}
	result, err := s.do(ctx, client.ToolCall(e.Tool, call.Arguments, e.InputSchema), call, e)
	return catalog.Result(result), err
}

// Forward sends a request that is not a tool call, and gives the server's own result.
func (p *Pool) Forward(ctx context.Context, name, method string, params wire.Object, call catalog.Call) (json.RawMessage, error) {
	s, err := p.server(ctx, name)
	if err != nil {
		return nil, err
	}
	return s.do(ctx, client.Request{Method: method, Params: params.Without("inputResponses", "requestState")}, call, nil)
}

// do sends a request, and once more if the server certainly did not get it, or was lost during a read.
// tool is the entry that the door let through, if the request calls one.
func (s *server) do(ctx context.Context, request client.Request, call catalog.Call, tool *catalog.Entry) (json.RawMessage, error) {
	request.Meta, request.Peer, request.Timeout = call.Meta, call.Peer, client.CallTimeout(s.settings.Load().Server)
	if err := s.recheck(tool); err != nil {
		return nil, err
	}
	// Only a request that names a tool, a resource or a prompt can carry a question to every client.
	_, named := wire.NameOf(request.Method, request.Params)
	reads := named && (tool == nil || tool.ReadOnly)
	for retried := false; ; retried = true {
		l, err := s.acquire(ctx, need{call: true, peer: call.Peer})
		if err != nil {
			return nil, err
		}
		if named {
			l.session.ShareRoots(ctx, call.Peer)
		}
		// Starting the server may have shown that the tool changed, and given it roots.
		if err = s.recheck(tool); err == nil && tool != nil && l.session.Roots() != nil {
			err = s.pool.host.CheckPaths(tool, call.Arguments, l.session.Roots())
		}
		var result json.RawMessage
		if err == nil {
			result, err = l.session.Do(ctx, request)
		}
		l.release()
		switch {
		case err == nil && s.view.Load().failing(l.settings):
			_ = s.record(ctx, l.settings, recovered) // the next call tries again
		case !retried && (errors.Is(err, client.ErrNotDelivered) || reads && errors.Is(err, client.ErrOutcomeUnknown)):
			continue
		case needsLogin(err):
			err = s.failed(ctx, l.settings, err)
		}
		return result, err
	}
}

// recheck refuses a tool that is no longer what the door judged.
func (s *server) recheck(judged *catalog.Entry) error {
	if judged == nil {
		return nil
	}
	v := s.view.Load()
	if change, changed := v.changes[judged.Tool]; changed && s.pool.holds(change) {
		return heldError(judged.Name, change)
	}
	if now := v.tools[judged.Tool]; now != nil && (judged.ReadOnly && !now.ReadOnly || now.Destructive && !judged.Destructive) {
		return catalog.Errorf(catalog.Denied, "%s was not called: its server now says that it does more than before", judged.Name).
			WithHint("Read its description again, and repeat the call if you still want it.")
	}
	return nil
}
