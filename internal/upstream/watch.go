package upstream

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"

	"toolcrib/internal/upstream/client"
	"toolcrib/internal/wire"
)

// watcher hears a server's list changes or, if it has a URI, a resource's updates.
type watcher struct {
	uri  string
	hear func(method string, params json.RawMessage)
	// inbox keeps a slow watcher from holding up the server's reader.
	inbox chan wire.Message
}

// subscription keeps a server running and subscribed to one resource, over restarts.
type subscription struct {
	watchers int
	cancel   context.CancelFunc
	// err is the outcome of the first try, once ready is closed.
	ready chan struct{}
	err   error
	gone  chan struct{}
}

// Watch tells hear of a running server's list changes, once the catalog has them.
func (p *Pool) Watch(name string, hear func(method string, params json.RawMessage)) (cancel func()) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	if s := p.servers[name]; s != nil {
		return s.watch("", hear)
	}
	return func() {}
}

func (s *server) watch(uri string, hear func(string, json.RawMessage)) (cancel func()) {
	w := &watcher{uri: uri, hear: hear, inbox: make(chan wire.Message, 64)}
	ctx, stop := context.WithCancel(s.pool.life)
	go func() {
		for {
			select {
			case m := <-w.inbox:
				w.hear(m.Method, m.Params)
			case <-ctx.Done():
				return
			}
		}
	}()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watchers[w] = struct{}{}
	return func() {
		stop()
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.watchers, w)
	}
}

func (s *server) announce(method string) {
	s.tell(wire.Message{Method: method}, func(watched string) bool { return watched == "" })
}

// updated passes on a change to a resource, or to a part of one.
func (s *server) updated(params json.RawMessage) {
	uri := wire.AsObject(params).Text("uri")
	s.tell(wire.Message{Method: wire.NotifyResourceUpdated, Params: params}, func(watched string) bool {
		return watched != "" && (uri == watched || strings.HasPrefix(uri, strings.TrimSuffix(watched, "/")+"/"))
	})
}

func (s *server) tell(m wire.Message, wants func(uri string) bool) {
	s.mu.Lock()
	watchers := slices.Collect(maps.Keys(s.watchers))
	s.mu.Unlock()
	for _, w := range watchers {
		if wants(w.uri) {
			select {
			case w.inbox <- m:
			default:
			}
		}
	}
}

// Subscribe tells hear of a resource's updates until cancel is called.
func (p *Pool) Subscribe(ctx context.Context, name, uri string, hear func(params json.RawMessage)) (cancel func(), err error) {
	s, err := p.server(ctx, name)
	if err != nil {
		return nil, err
	}
	sub, err := s.subscription(uri)
	if err != nil {
		return nil, err
	}
	unwatch := s.watch(uri, func(_ string, params json.RawMessage) { hear(params) })
	cancel = sync.OnceFunc(func() {
		unwatch()
		s.mu.Lock()
		defer s.mu.Unlock()
		if sub.watchers--; sub.watchers == 0 {
			sub.cancel()
		}
	})
	select {
	case <-sub.ready:
		err = sub.err
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		cancel()
		return nil, err
	}
	return cancel, nil
}

func (s *server) subscription(uri string) (*subscription, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.subscriptions[uri]
	if before != nil && before.watchers > 0 {
		before.watchers++
		return before, nil
	}
	ctx, cancel := context.WithCancel(s.pool.life)
	sub := &subscription{watchers: 1, cancel: cancel, ready: make(chan struct{}), gone: make(chan struct{})}
	if !s.pool.spawn(func() {
		defer close(sub.gone)
		if before != nil {
			<-before.gone // or its unsubscribe could undo this one
		}
		s.keepSubscribed(ctx, uri, sub)
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.subscriptions[uri] == sub {
			delete(s.subscriptions, uri)
		}
	}) {
		return nil, errClosing()
	}
	s.subscriptions[uri] = sub
	return sub, nil
}

func (s *server) keepSubscribed(ctx context.Context, uri string, sub *subscription) {
	var pace client.Backoff
	for first := true; first || pace.Wait(ctx, 0); first = false {
		var stop func()
		l, err := s.acquire(ctx, need{call: true})
		if err == nil {
			if stop, err = l.session.Subscribe(ctx, uri); err != nil {
				l.release()
			}
		}
		if first {
			sub.err = err
			if close(sub.ready); err != nil {
				return
			}
		} else if err != nil {
			continue
		}
		select {
		case <-ctx.Done():
		case <-l.retiring:
		}
		stop()
		l.release()
	}
}
