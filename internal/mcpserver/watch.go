package mcpserver

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"maps"
	"slices"
	"sync"

	"toolcrib/internal/catalog"
	"toolcrib/internal/crib"
	"toolcrib/internal/mcpserver/protocol"
	"toolcrib/internal/wire"
)

// listWatcher tells each client when a list, as that client would see it, has
// really changed. It follows only lists that are in use, so that a client that
// wants the core tools alone never makes it load the catalog.
type listWatcher struct {
	crib *crib.Crib
	list func(context.Context, *protocol.Request) (json.RawMessage, error)

	mu       sync.Mutex
	followed []string
	watches  map[*watch]bool
}

type watch struct {
	ctx     context.Context
	stop    func()
	caller  catalog.Caller
	changed func(method string)

	mu       sync.Mutex
	seen     map[string][sha256.Size]byte
	reported map[string]bool
}

func newListWatcher(c *crib.Crib, list func(context.Context, *protocol.Request) (json.RawMessage, error)) *listWatcher {
	return &listWatcher{crib: c, list: list, watches: map[*watch]bool{}}
}

// follow adds list methods. Call it before the list is served, so that no change falls between.
func (l *listWatcher) follow(methods ...string) {
	l.mu.Lock()
	var watches []*watch
	for _, method := range methods {
		if !slices.Contains(l.followed, method) {
			l.followed, watches = append(l.followed, method), slices.Collect(maps.Keys(l.watches))
		}
	}
	l.mu.Unlock()
	for _, w := range watches {
		l.check(w)
	}
}

func (l *listWatcher) watch(ctx context.Context, caller catalog.Caller, changed func(method string)) *watch {
	ctx, cancel := context.WithCancel(ctx)
	w := &watch{ctx: ctx, stop: cancel, reported: map[string]bool{}, caller: caller, changed: changed, seen: map[string][sha256.Size]byte{}}
	changes := l.crib.Changes(ctx)
	l.mu.Lock()
	l.watches[w] = true
	l.mu.Unlock()
	l.check(w)
	go func() {
		for {
			select {
			case <-changes:
				l.check(w)
			case <-ctx.Done():
				l.mu.Lock()
				defer l.mu.Unlock()
				delete(l.watches, w)
				return
			}
		}
	}()
	return w
}

// relay passes on a server's own notice, unless the change that it is about was reported already.
func (l *listWatcher) relay(w *watch, notice string) {
	l.check(w)
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.reported[notice] {
		w.changed(notice)
	}
	delete(w.reported, notice)
}

func (l *listWatcher) check(w *watch) {
	l.mu.Lock()
	methods := slices.Clone(l.followed)
	l.mu.Unlock()
	w.mu.Lock()
	defer w.mu.Unlock()
	notices := map[string]bool{}
	for _, method := range methods {
		listed, err := l.list(w.ctx, &protocol.Request{Method: method, Caller: w.caller, Modern: true})
		if err != nil {
			continue // the next change tries again
		}
		sum := sha256.Sum256(listed)
		if before, known := w.seen[method]; known && before != sum {
			notices[noticeFor(method)] = true
		}
		w.seen[method] = sum
	}
	for notice := range notices {
		w.reported[notice] = true
		w.changed(notice)
	}
}

func noticeFor(listMethod string) string {
	switch listMethod {
	case wire.MethodListTools:
		return wire.NotifyToolsChanged
	case wire.MethodListPrompts:
		return wire.NotifyPromptsChanged
	}
	return wire.NotifyResourcesChanged
}
