package upstream

import (
	"context"
	"fmt"
	"slices"

	"toolcrib/internal/catalog"
	"toolcrib/internal/store"
	"toolcrib/internal/upstream/client"
)

// view is what the store held about a server when it was last read. It never changes.
type view struct {
	record store.Server
	*lists
	// changes are the tools' unapproved changes, by the tools' own names.
	changes map[string]store.ToolChange
}

// lists is a server's cached lists as entries. Views share it until a list changes.
type lists struct {
	digests []store.ServerList
	entries []catalog.Entry
	tools   map[string]*catalog.Entry
}

func (v *view) listed(under *settings) bool { return v.record.Listed == under.digest }

func (v *view) failing(under *settings) bool {
	return v.record.Tried == under.digest && v.record.Failure != ""
}

// Stale has the store read again before it is next relied on.
func (p *Pool) Stale() { p.changes.Add(1) }

func (p *Pool) ensureLoaded(ctx context.Context) error {
	if p.loaded.Load() == p.changes.Load() {
		return nil
	}
	return p.load(ctx)
}

// load reads the store, and parses only the lists that have changed.
func (p *Pool) load(ctx context.Context) (err error) {
	p.loading.Lock()
	defer p.loading.Unlock()
	seen, servers := p.changes.Load(), p.all()
	if len(servers) == 0 {
		p.loaded.Store(seen)
		return nil
	}
	// Lists are saved before the record that says so, and with their changes: hence this order.
	records, err := p.host.Store.Servers(ctx)
	if err != nil {
		return err
	}
	digests, err := p.host.Store.ServerListDigests(ctx)
	if err != nil {
		return err
	}
	views := map[string]*view{}
	for _, s := range servers {
		views[s.name] = &view{lists: s.view.Load().lists}
		own := slices.DeleteFunc(slices.Clone(digests), func(l store.ServerList) bool { return l.Server != s.name })
		if v := views[s.name]; !slices.EqualFunc(own, v.digests, sameList) {
			if v.lists, err = s.readLists(ctx); err != nil {
				return err
			}
		}
	}
	changes, err := p.host.Store.ToolChanges(ctx)
	if err != nil {
		return err
	}
	for _, record := range records {
		if v := views[record.Name]; v != nil {
			v.record = record
		}
	}
	for _, change := range changes {
		if v := views[change.Server]; v != nil && change.Status != catalog.Approved {
			if v.changes == nil {
				v.changes = map[string]store.ToolChange{}
			}
			v.changes[toolName(change.After)] = change
		}
	}
	for _, s := range servers {
		s.adopt(views[s.name])
	}
	p.loaded.Store(seen)
	return nil
}

func sameList(a, b store.ServerList) bool { return a.List == b.List && a.Digest == b.Digest }

func (s *server) adopt(v *view) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if before := s.view.Swap(v); v.record.Restarts > before.record.Restarts {
		for _, l := range s.links {
			l.evict("it was restarted, or its login changed")
		}
	}
}

func (s *server) readLists(ctx context.Context) (*lists, error) {
	stored, err := s.pool.host.Store.ServerLists(ctx, s.name)
	if err != nil {
		return nil, err
	}
	read := &lists{tools: map[string]*catalog.Entry{}}
	// Tools come first, so that they keep their names if a prompt or a resource has the same.
	for _, list := range allLists() {
		if at := slices.IndexFunc(stored, func(l store.ServerList) bool { return l.List == string(list) }); at >= 0 {
			read.entries = appendEntries(read.entries, s.name, list, stored[at].Items)
			stored[at].Items = nil
		}
	}
	for i := range read.entries {
		if e := &read.entries[i]; e.Kind == catalog.KindTool {
			read.tools[e.Tool] = e
		}
	}
	read.digests = stored
	return read, nil
}

func allLists() []client.List {
	return []client.List{client.Tools, client.Prompts, client.Templates, client.Resources}
}

// Listing gives the enabled servers' entries from the cache, and their faults. It starts no server.
func (p *Pool) Listing(ctx context.Context) (catalog.Listing, error) {
	var listing catalog.Listing
	if err := p.load(ctx); err != nil {
		return listing, fmt.Errorf("read the servers' lists: %w", err)
	}
	servers, size := p.all(), 0
	for _, s := range servers {
		size += len(s.view.Load().entries)
	}
	listing.Entries = make([]catalog.Entry, 0, size)
	for _, s := range servers {
		settings, v := s.settings.Load(), s.view.Load()
		if settings.Disabled {
			continue
		}
		listing.Entries = s.entries(listing.Entries)
		if v.failing(settings) {
			listing.Faults = append(listing.Faults, catalog.Fault{Subject: s.name, Cause: v.record.Failure, Hint: v.record.Hint})
		} else if !v.listed(settings) {
			listing.Faults = append(listing.Faults, catalog.Fault{Subject: s.name, Cause: "it has not listed its tools yet", Hint: syncHint})
		}
	}
	return listing, nil
}

// entries adds what agents may see of the server: a held tool appears as it was last accepted.
func (s *server) entries(to []catalog.Entry) []catalog.Entry {
	settings, v := s.settings.Load(), s.view.Load()
	for _, e := range v.entries {
		if e.Kind == catalog.KindTool {
			named := func(pattern string) bool { return catalog.Glob(pattern, e.Tool) }
			if slices.ContainsFunc(settings.ExcludeTools, named) || len(settings.IncludeTools) > 0 && !slices.ContainsFunc(settings.IncludeTools, named) {
				continue
			}
			if change, changed := v.changes[e.Tool]; changed && s.pool.holds(change) {
				e = newEntry(s.name, client.Tools, change.Before)
			}
		}
		to = append(to, e)
	}
	return to
}
