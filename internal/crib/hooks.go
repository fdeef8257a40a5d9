package crib

import (
	"context"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/store"
)

// hooks is how the parts join the door. Each part appends to it while the Crib
// opens, and it is read-only afterwards.
type hooks struct {
	sources []*source
	// amend edits the joined listing before it becomes a snapshot.
	amend []func(context.Context, *catalog.Listing) error
	// derive adds inferred and learned edges to a snapshot.
	derive    []func(*catalog.Snapshot) []catalog.Edge
	reviewers []reviewer

	// config and topic run one at a time after a change, whichever process made
	// it. They must be quick, and must not call refresh.
	config []func(before, after *config.Config)
	topic  map[store.Topic][]func()
	// finished runs on the call's path, before the call is logged.
	finished []func(*Finished)

	// start runs in a serving process only, and tidy once an hour there.
	start    []func()
	tidy     []func(context.Context) error
	sync     []func(context.Context, func(Progress)) ([]catalog.Fault, error)
	diagnose []func(context.Context) []Finding
	close    []func() error
}

func (c *Crib) onTopic(topic store.Topic, changed func()) {
	if c.hooks.topic == nil {
		c.hooks.topic = map[store.Topic][]func(){}
	}
	c.hooks.topic[topic] = append(c.hooks.topic[topic], changed)
}

// source supplies the entries of some kinds, and runs them.
type source struct {
	kinds []catalog.Kind
	// list is called when a snapshot is needed, and again only after invalidate.
	// It must not wait for a server, nor call Snapshot.
	list func(context.Context) (catalog.Listing, error)
	run  func(context.Context, *catalog.Entry, catalog.Call) (catalog.Result, error)

	// text, if set, gives the body that describe_tool shows.
	text func(context.Context, *catalog.Entry) (string, error)
	// settle, if set, waits briefly for entries that are still on their way.
	// name is the one that did not resolve, or "" before a search or a listing.
	settle func(ctx context.Context, name string)
	// absent, if set, may say why a name that it knows is not in the catalog.
	absent func(ctx context.Context, caller catalog.Caller, name string) error

	cache sourceCache
}

// addSource registers a source, which is listed anew when one of the topics changes.
func (c *Crib) addSource(s *source, topics ...store.Topic) *source {
	c.hooks.sources = append(c.hooks.sources, s)
	for _, topic := range topics {
		c.onTopic(topic, func() { c.invalidate(s) })
	}
	return s
}
