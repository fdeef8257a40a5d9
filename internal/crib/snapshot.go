package crib

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"toolcrib/internal/catalog"
)

// view is the catalog as this process last built it.
type view struct {
	building sync.Mutex
	// changes counts invalidations; a snapshot is current while it has seen them all.
	changes atomic.Int64
	current atomic.Pointer[builtSnapshot]
}

type builtSnapshot struct {
	*catalog.Snapshot
	changes int64
}

type sourceCache struct {
	fresh   atomic.Bool
	listing catalog.Listing // guarded by view.building
}

// invalidate makes the next Snapshot list these sources anew. With none, only
// the amendments and the derived edges are redone.
func (c *Crib) invalidate(sources ...*source) {
	for _, s := range sources {
		s.cache.fresh.Store(false)
	}
	c.view.changes.Add(1)
	c.announce()
}

// Snapshot gives the whole catalog, whatever the policy: filter it with Visible.
// It is the same pointer until something changes.
func (c *Crib) Snapshot(ctx context.Context) (*catalog.Snapshot, error) {
	if built := c.view.current.Load(); built != nil && built.changes == c.view.changes.Load() {
		return built.Snapshot, nil
	}
	c.view.building.Lock()
	defer c.view.building.Unlock()
	changes := c.view.changes.Load()
	if built := c.view.current.Load(); built != nil && built.changes == changes {
		return built.Snapshot, nil
	}
	listing, err := c.joinSources(ctx)
	if err != nil {
		return nil, storeError(err)
	}
	snapshot := catalog.NewSnapshot(listing, c.hooks.derive...)
	c.view.current.Store(&builtSnapshot{snapshot, changes})
	return snapshot, nil
}

// Settled is Snapshot after a brief wait for servers whose tools are not known yet.
func (c *Crib) Settled(ctx context.Context) (*catalog.Snapshot, error) {
	c.settle(ctx, "")
	return c.Snapshot(ctx)
}

func (c *Crib) settle(ctx context.Context, name string) {
	for _, s := range c.hooks.sources {
		if s.settle != nil {
			s.settle(ctx, name)
		}
	}
	// What a source waited for may have been stored by another process.
	if name != "" || !c.store.Shared() {
		c.refresh(ctx)
	}
}

func (c *Crib) joinSources(ctx context.Context) (catalog.Listing, error) {
	var joined catalog.Listing
	for _, s := range c.hooks.sources {
		// Marked first, so that a change during the listing is not lost.
		if !s.cache.fresh.Swap(true) {
			listing, err := s.list(ctx)
			if err != nil {
				s.cache.fresh.Store(false)
				return joined, err
			}
			s.cache.listing = listing
		}
		joined.Entries = append(joined.Entries, s.cache.listing.Entries...)
		joined.Edges = append(joined.Edges, s.cache.listing.Edges...)
		joined.Faults = append(joined.Faults, s.cache.listing.Faults...)
	}
	for _, amend := range c.hooks.amend {
		if err := amend(ctx, &joined); err != nil {
			return joined, err
		}
	}
	return joined, nil
}

func (c *Crib) sourceOf(entry *catalog.Entry) *source {
	return c.hooks.sources[slices.IndexFunc(c.hooks.sources, func(s *source) bool { return slices.Contains(s.kinds, entry.Kind) })]
}

// Resolve finds the entry that a name means, and refuses one that the caller
// may not reach.
func (c *Crib) Resolve(ctx context.Context, caller catalog.Caller, name string) (*catalog.Entry, error) {
	entry, err := c.lookUp(ctx, caller, name)
	if err != nil {
		return nil, err
	}
	return entry, c.refuseDenied(caller, entry)
}

func (c *Crib) lookUp(ctx context.Context, caller catalog.Caller, name string) (*catalog.Entry, error) {
	if tool := c.tools[name]; tool != nil {
		return &tool.Entry, nil
	}
	resolve := func() (*catalog.Entry, error) {
		snapshot, err := c.Snapshot(ctx)
		if err != nil {
			return nil, err
		}
		return snapshot.Resolve(name, c.Visible(caller))
	}
	entry, err := resolve()
	if catalog.CodeOf(err) != catalog.NotFound {
		return entry, err
	}
	// Another process may have added it a moment ago, or its server is still starting.
	c.refresh(ctx)
	c.settle(ctx, name)
	if entry, err = resolve(); catalog.CodeOf(err) != catalog.NotFound {
		return entry, err
	}
	for _, s := range c.hooks.sources {
		if s.absent != nil {
			if why := s.absent(ctx, caller, name); why != nil {
				return nil, why
			}
		}
	}
	return nil, err
}
