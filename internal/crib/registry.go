package crib

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"toolcrib/internal/catalog"
	"toolcrib/internal/graph"
	overlay "toolcrib/internal/registry"
	"toolcrib/internal/store"
)

type registry struct {
	// loaded is the registry that the newest snapshot was built with.
	loaded atomic.Pointer[catalog.Registry]
}

func (c *Crib) openRegistry(context.Context) error {
	c.addSource(&source{
		kinds: []catalog.Kind{catalog.KindRegistered},
		// Whether a registration is an entry depends on all other sources, so amend adds them.
		list: func(ctx context.Context) (catalog.Listing, error) {
			loaded, err := c.store.ReadRegistry(ctx)
			if err == nil {
				c.registry.loaded.Store(&loaded)
			}
			return catalog.Listing{}, err
		},
		run: func(_ context.Context, entry *catalog.Entry, _ catalog.Call) (catalog.Result, error) {
			return nil, catalog.Errorf(catalog.Invalid, "%s is only described here, so toolcrib cannot run it", entry.Name).
				WithHint("describe_tool says what is known of how to use it.")
		},
	}, store.Registry)
	c.hooks.amend = append(c.hooks.amend, func(_ context.Context, listing *catalog.Listing) error {
		overlay.Apply(listing, *c.registry.loaded.Load())
		return nil
	})
	c.hooks.derive = append(c.hooks.derive, func(s *catalog.Snapshot) []catalog.Edge {
		return overlay.Without(s, graph.Recall(c.finder.engine.Memo, s), c.registry.loaded.Load().Struck)
	})
	c.AddTools(c.linkTool())
	return nil
}

// Registry gives all registrations, hidden names and declared edges.
func (c *Crib) Registry(ctx context.Context) (catalog.Registry, error) {
	stored, err := c.store.ReadRegistry(ctx)
	return stored, storeError(err)
}

func (c *Crib) editRegistry(ctx context.Context, remove, add catalog.Registry) error {
	if err := c.store.EditRegistry(ctx, remove, add); err != nil {
		return storeError(err)
	}
	c.refresh(ctx)
	return nil
}

// Registered says what became of one registration.
type Registered struct {
	// Name is the entry's name in the catalog.
	Name string
	// Added says that nothing had that name before.
	Added bool
	// Joined says that it became notes on an entry with a source of its own.
	Joined bool
}

// Register adds or replaces described-only entries: all of them, or none. Given
// the name of an entry with a source of its own, it sets that entry's notes.
// A hidden entry is shown again. Text from anyone but a person is marked.
func (c *Crib) Register(ctx context.Context, caller catalog.Caller, registrations ...catalog.Registration) ([]Registered, error) {
	snapshot, err := c.Settled(ctx)
	if err != nil {
		return nil, err
	}
	about := sync.OnceValue(func() map[string][]catalog.Registration {
		return overlay.About(snapshot, c.registry.loaded.Load().Registrations)
	})
	var remove, add catalog.Registry
	outcomes := make([]Registered, len(registrations))
	for i, r := range registrations {
		if r, err = overlay.Clean(r); err != nil {
			return nil, err
		}
		subjects, name := overlay.Subjects(snapshot, r), catalog.Name(r.Server, r.Name)
		if err := c.refuseAnyDenied(caller, append(subjects, snapshot.Entry(name))...); err != nil {
			return nil, err
		}
		if len(subjects) == 1 {
			name = subjects[0].Name
			r.Server, r.Name = "", name
			remove.Registrations = append(remove.Registrations, about()[name]...)
		}
		known := snapshot.Entry(name)
		if known != nil && len(subjects) <= 1 {
			for _, earlier := range about()[name] {
				r = overlay.Amend(earlier, r)
			}
		}
		if known != nil && known.Kind == catalog.KindRegistered {
			r.Server, r.Name = known.Server, known.Tool // it may have been named by its rewritten name
		}
		if known != nil && known.Unsearchable {
			remove.Hidden = append(remove.Hidden, name)
		}
		r.AgentWritten, r.NotesOnly = r.AgentWritten || !caller.Person, r.NotesOnly || len(subjects) > 0
		outcomes[i] = Registered{Name: name, Added: len(subjects) == 0 && known == nil, Joined: len(subjects) > 0}
		add.Registrations = append(add.Registrations, r)
	}
	return outcomes, c.editRegistry(ctx, remove, add)
}

// refuseAnyDenied keeps an agent from changing what it may not even find. It passes over nil.
func (c *Crib) refuseAnyDenied(caller catalog.Caller, entries ...*catalog.Entry) error {
	for _, entry := range entries {
		if entry != nil && !caller.Person {
			if err := c.refuseDenied(caller, entry); err != nil {
				return err
			}
		}
	}
	return nil
}

// Unregister deletes a described-only entry. An entry with a source of its own
// loses its notes and is hidden from search instead; it can still be called.
// One of toolcrib's own tools only loses its notes.
func (c *Crib) Unregister(ctx context.Context, caller catalog.Caller, name string) (hidden bool, err error) {
	entry, err := c.lookUp(ctx, caller, name)
	if err != nil {
		return false, err
	}
	if err := c.refuseAnyDenied(caller, entry); err != nil {
		return false, err
	}
	snapshot, err := c.Snapshot(ctx)
	if err != nil {
		return false, err
	}
	loaded := c.registry.loaded.Load()
	remove := catalog.Registry{Registrations: overlay.About(snapshot, loaded.Registrations)[entry.Name], Hidden: []string{entry.Name}}
	own := entry.Kind == catalog.KindManagement
	if own && remove.Registrations == nil {
		return false, catalog.Errorf(catalog.Invalid, "%s is one of toolcrib's own tools", entry.Name).
			WithHint("A person can deny it in the config's policy.")
	}
	if own || entry.Kind == catalog.KindRegistered {
		return false, c.editRegistry(ctx, remove, catalog.Registry{})
	}
	if remove.Registrations == nil && slices.Contains(loaded.Hidden, entry.Name) {
		return false, catalog.Errorf(catalog.NotFound, "%s is hidden already", entry.Name).WithHint("Register its name to show it again.")
	}
	return true, c.editRegistry(ctx, remove, catalog.Registry{Hidden: remove.Hidden})
}

// SetHidden takes an entry out of search, or puts it back. It is for a person's fronts.
func (c *Crib) SetHidden(ctx context.Context, name string, hidden bool) error {
	entry, err := c.lookUp(ctx, catalog.Caller{ID: catalog.LocalID, Person: true}, name)
	if err != nil {
		return err
	}
	change := catalog.Registry{Hidden: []string{entry.Name}}
	if hidden {
		return c.editRegistry(ctx, catalog.Registry{}, change)
	}
	return c.editRegistry(ctx, change, catalog.Registry{})
}
