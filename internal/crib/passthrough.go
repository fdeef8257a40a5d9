package crib

import (
	"context"
	"encoding/json"

	"toolcrib/internal/catalog"
	"toolcrib/internal/wire"
)

// EntriesOf gives what a caller may see of one upstream, in the server's own
// order. It waits for a server whose lists are not known yet.
func (c *Crib) EntriesOf(ctx context.Context, caller catalog.Caller, server string) ([]*catalog.Entry, error) {
	if _, err := c.ServerFacts(ctx, server); err != nil {
		return nil, err
	}
	snapshot, err := c.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	sent, err := c.upstreams.pool.Listing(ctx)
	if err != nil {
		return nil, storeError(err)
	}
	type identity struct {
		kind catalog.Kind
		ref  string
	}
	visible, shown := c.Visible(caller), map[identity]*catalog.Entry{}
	for _, entry := range snapshot.Entries {
		if entry.Server == server && visible(entry) {
			shown[identity{entry.Kind, entry.Ref}] = entry
		}
	}
	var entries []*catalog.Entry
	for _, as := range sent.Entries {
		if entry := shown[identity{as.Kind, as.Ref}]; entry != nil && as.Server == server {
			entries = append(entries, entry)
		}
	}
	return entries, nil
}

// SubscribeAs is Subscribe for a caller, who must be allowed to reach the resource.
func (c *Crib) SubscribeAs(ctx context.Context, caller catalog.Caller, server, uri string, hear func(params json.RawMessage)) (cancel func(), err error) {
	entry, err := c.subjectOf(ctx, server, wire.MethodSubscribe, wire.Object{{Key: "uri", Value: wire.Quote(uri)}})
	if err == nil {
		err = c.refuseDenied(caller, entry)
	}
	if err != nil {
		return nil, c.redactError(err)
	}
	return c.Subscribe(ctx, server, uri, func(params json.RawMessage) {
		if c.Rule(caller, entry) != Deny { // the policy may have changed since
			hear(params)
		}
	})
}
