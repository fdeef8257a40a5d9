package upstream

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/store"
	"toolcrib/internal/upstream/client"
	"toolcrib/internal/wire"
)

// sideListTime is how long a first start waits for prompts and resources. If
// they take longer, the tools are saved without them.
const sideListTime = 3 * time.Second

// firstLists refreshes the lists of a server that has just started, and records that it works.
func (l *link) firstLists(ctx context.Context, session *client.Session) error {
	s := l.server
	known := s.view.Load().listed(l.settings)
	if _, err := l.refresh(ctx, session, client.Tools); err != nil {
		// Unless a change could hold a tool, the cached list will do.
		if !known || s.pool.holdChanged.Load() || !session.Usable() || needsLogin(err) {
			return err
		}
		s.log("[toolcrib] keeping its cached tools: " + err.Error())
	}
	// A call need not wait for the other lists, which may be long.
	complete := false
	if !known {
		briefly, cancel := context.WithTimeout(ctx, sideListTime)
		defer cancel()
		_, err := l.refresh(briefly, session, allLists()[1:]...)
		complete = err == nil
	}
	if !complete {
		l.markStale(wire.NotifyPromptsChanged, false)
		l.markStale(wire.NotifyResourcesChanged, false)
	}
	return s.record(ctx, l.settings, func(r *store.Server) {
		recovered(r)
		if r.Listed != l.settings.digest {
			r.Listed, r.ListedAt = l.settings.digest, time.Now()
		}
		if !l.forLegacy {
			r.Handshake, r.Facts = string(session.Handshake()), catalog.JSON(session.Facts())
		}
	})
}

// refresh reads lists and saves those that differ. One that cannot be read stays as it was.
func (l *link) refresh(ctx context.Context, session *client.Session, which ...client.List) (changed bool, err error) {
	s := l.server
	turn := s.refreshing[0]
	if which[0] != client.Tools {
		turn = s.refreshing[1]
	}
	select {
	case turn <- struct{}{}:
		defer func() { <-turn }()
	case <-ctx.Done():
		return false, ctx.Err()
	}
	items, failures := make([][]json.RawMessage, len(which)), make([]error, len(which))
	var reading sync.WaitGroup
	for i, list := range which {
		reading.Go(func() { items[i], failures[i] = session.List(ctx, list) })
	}
	reading.Wait()
	// What was read in time is saved even if the rest was not.
	ctx = l.life
	if err := s.pool.load(ctx); err != nil || s.settings.Load().digest != l.settings.digest {
		return false, err
	}
	var lists []store.ServerList
	var tools []store.ToolDefinition
	for i, list := range which {
		if failures[i] != nil {
			err = failures[i]
		} else if fresh := s.storedList(list, items[i]); s.view.Load().differs(fresh, len(items[i])) {
			if lists = append(lists, fresh); list == client.Tools {
				tools = definitions(s.name, items[i])
			}
		}
	}
	if len(lists) == 0 {
		return false, err
	}
	if err := s.pool.host.Store.SaveServerLists(ctx, lists, tools); err != nil {
		return false, err
	}
	if err := s.pool.changed(ctx); err != nil {
		return true, err
	}
	return true, err
}

func (s *server) storedList(list client.List, items []json.RawMessage) store.ServerList {
	array := jsonArray(items)
	return store.ServerList{Server: s.name, List: string(list), Digest: digest(array), Items: array}
}

func (v *view) differs(fresh store.ServerList, size int) bool {
	at := slices.IndexFunc(v.digests, func(l store.ServerList) bool { return l.List == fresh.List })
	return at < 0 && size > 0 || at >= 0 && v.digests[at].Digest != fresh.Digest
}

// notice takes a notification that belongs to no call.
func (l *link) notice(method string, params json.RawMessage) {
	if method == wire.NotifyResourceUpdated {
		l.server.updated(params)
	} else {
		l.markStale(method, true)
	}
}

// markStale has the lists that a notification is about read again. announced
// says that the server really sent it, so that watchers hear of it.
func (l *link) markStale(method string, announced bool) {
	l.server.mu.Lock()
	defer l.server.mu.Unlock()
	if l.stale == nil {
		l.stale = map[string]bool{}
	}
	l.stale[method] = l.stale[method] || announced
	l.catchUp()
}

// catchUp starts to refresh the stale lists, unless that is under way. It needs server.mu.
func (l *link) catchUp() {
	if l.session != nil && len(l.stale) > 0 && !l.catchingUp {
		l.catchingUp = l.server.pool.spawn(l.refreshStale)
	}
}

func (l *link) refreshStale() {
	// A server that cries change without end is listened to less and less.
	const shortest, longest = 50 * time.Millisecond, time.Minute
	s := l.server
	for pause := shortest; ; {
		s.mu.Lock()
		stale := l.stale
		l.stale, l.catchingUp = nil, len(stale) > 0
		s.mu.Unlock()
		if len(stale) == 0 {
			return
		}
		pause = min(2*pause, longest)
		// Backwards, to have tools first.
		for _, method := range slices.Backward(slices.Sorted(maps.Keys(stale))) {
			changed, err := l.refresh(l.life, l.session, listsOf(method)...)
			if err != nil && l.life.Err() == nil {
				s.log("[toolcrib] could not refresh a list: " + err.Error())
			}
			if changed {
				pause = shortest
			}
			if changed || stale[method] {
				s.announce(method)
			}
		}
		if !client.Sleep(l.life, pause) {
			return
		}
	}
}

func listsOf(notification string) []client.List {
	switch notification {
	case wire.NotifyPromptsChanged:
		return []client.List{client.Prompts}
	case wire.NotifyResourcesChanged:
		return []client.List{client.Templates, client.Resources}
	}
	return []client.List{client.Tools}
}
