package client

import (
	"context"
	"errors"
	"sync"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/wire"
)

// listenTime is how long a new session waits for its stream of notices to
// open. Some servers send no headers until they have something to say.
const listenTime = 250 * time.Millisecond

// listen arranges to hear of changes to the server's lists.
func (s *Session) listen(ctx context.Context) {
	if link, ok := s.transport.(*streamable); ok && !s.facts.modern() {
		opened := make(chan struct{})
		go link.listen(sync.OnceFunc(func() { close(opened) }))
		select {
		case <-opened:
		case <-time.After(listenTime):
		}
		return
	}
	wanted := map[string]any{}
	for _, list := range []string{"tools", "prompts", "resources"} {
		if s.facts.can(list + ".listChanged") {
			wanted[list+"ListChanged"] = true
		}
	}
	if s.facts.modern() && len(wanted) > 0 {
		_, _ = s.subscribe(ctx, wanted, listenTime) // lists are then refreshed only at each start
	}
}

// Subscribe asks for notices of changes to a resource, until stop is called.
func (s *Session) Subscribe(ctx context.Context, uri string) (stop func(), err error) {
	if s.facts.modern() {
		return s.subscribe(ctx, map[string]any{"resourceSubscriptions": []string{uri}}, briefly)
	}
	params := wire.Object{{Key: "uri", Value: wire.Quote(uri)}}
	if _, err := s.Do(ctx, Request{Method: wire.MethodSubscribe, Params: params}); err != nil {
		return nil, err
	}
	return func() {
		_, _ = s.Do(s.life, Request{Method: wire.MethodUnsubscribe, Params: params, Timeout: briefly})
	}, nil
}

// subscribe keeps a subscriptions/listen request open. It returns when the
// server has accepted or refused it, or after patience.
func (s *Session) subscribe(ctx context.Context, wanted map[string]any, patience time.Duration) (stop func(), err error) {
	params := wire.Object{{Key: "notifications", Value: catalog.JSON(wanted)}}
	listening, stop := context.WithCancel(s.life)
	outcome := make(chan error, 1)
	report := func(err error) {
		select {
		case outcome <- err:
		default:
		}
	}
	go func() {
		for pace := (Backoff{}); ; {
			x := s.newExchange(nil)
			x.acknowledged = func() { report(nil) }
			_, err := s.roundTrip(listening, x, wire.MethodListen, s.withMeta(params, nil, x))
			report(err)
			if _, refused := errors.AsType[*catalog.RPCError](err); refused || !s.Usable() || !pace.Wait(listening, 0) {
				return
			}
		}
	}()
	select {
	case err = <-outcome:
	case <-ctx.Done():
		err = context.Cause(ctx)
	case <-time.After(patience):
	}
	if err != nil {
		stop()
	}
	return stop, err
}
