package crib

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/secret"
	"toolcrib/internal/store"
	"toolcrib/internal/upstream"
	"toolcrib/internal/upstream/oauth"
)

type upstreams struct {
	source
	pool   *upstream.Pool
	logins *oauth.Keeper
	// unsettled is signalled when the pool has something to catch up on.
	unsettled chan struct{}
	// credentials are each server's latest OAuth credentials, oldest first. vault.loading guards them.
	credentials map[string][]string
}

func (c *Crib) openUpstreams(context.Context) error {
	u := &c.upstreams
	u.logins = &oauth.Keeper{Store: c.store, Key: c.Key, Protect: c.protectLogin}
	u.pool = upstream.NewPool(upstream.Host{
		Store: c.store, Expand: c.expandServer, Tokens: u.logins.Tokens, Redact: c.Redact, CheckPaths: c.refusePathsFromRoots,
		// Through the watcher, so that it does not report this write a second time.
		Changed: func() { c.refresh(c.life) },
	})
	u.pool.Configure(c.Config())
	u.unsettled, u.credentials = make(chan struct{}, 1), map[string][]string{}
	u.kinds = []catalog.Kind{catalog.KindTool, catalog.KindResource, catalog.KindPrompt}
	u.list, u.run, u.absent = u.pool.Listing, c.runUpstream, c.serverTrouble
	u.settle = func(ctx context.Context, name string) {
		if name == "" {
			u.pool.Await(ctx)
		} else {
			u.pool.AwaitName(ctx, name)
		}
	}
	c.onTopic(store.TopicServers, u.pool.Stale)
	c.addSource(&u.source, store.TopicServers)
	c.onTopic(store.TopicServers, u.unsettle)
	c.onTopic(store.Secrets, u.unsettle)
	c.hooks.config = append(c.hooks.config, func(_, after *config.Config) {
		u.pool.Configure(after)
		c.invalidate(&u.source)
		u.unsettle()
	})
	c.hooks.start = append(c.hooks.start, func() { c.background(u.keepUp) })
	c.hooks.sync = append(c.hooks.sync, c.syncServers)
	c.hooks.diagnose = append(c.hooks.diagnose, c.diagnoseServers)
	c.hooks.reviewers = append(c.hooks.reviewers, reviewer{[]catalog.ApprovalKind{catalog.ApproveDefinition}, u.pool.Changes, c.decideToolChange})
	c.hooks.close = append(c.hooks.close, func() error {
		u.pool.Close()
		u.logins.Close()
		return nil
	})
	return nil
}

func (u *upstreams) unsettle() { nudge(u.unsettled) }

// keepUp fetches missing lists, and obeys restarts and changed secrets, without waiting for a call.
func (u *upstreams) keepUp(ctx context.Context) {
	for {
		u.pool.Prefetch(ctx)
		u.pool.Recheck()
		select {
		case <-u.unsettled:
		case <-ctx.Done():
			return
		}
	}
}

func (c *Crib) expandServer(name string, server config.Server) (config.Server, error) {
	values, unreadable := c.secretsOf(name)
	expanded, err := server.Expand(lookUpIn(values))
	if err != nil {
		if unset, ok := errors.AsType[*catalog.Error](err); ok {
			unset.Hint = strings.Replace(unset.Hint, " SERVER ", " "+name+" ", 1)
		}
		return expanded, cmp.Or(unreadable, err)
	}
	// An envFile or a ${file:…} may have changed since the config was read.
	c.protect(secret.ToRedact(name, expanded)...)
	return expanded, nil
}

// protectLogin is protect for tokens, which rotate: a server that stays up for
// months must not keep every one that it has seen.
func (c *Crib) protectLogin(server string, values ...string) {
	const kept = 24
	c.protect(values...)
	c.vault.loading.Lock()
	defer c.vault.loading.Unlock()
	latest := append(slices.DeleteFunc(c.upstreams.credentials[server], func(v string) bool { return slices.Contains(values, v) }), values...)
	expired := max(0, len(latest)-kept)
	for _, value := range latest[:expired] {
		delete(c.vault.seen, value)
	}
	c.upstreams.credentials[server] = latest[expired:]
}

// ServeOnly is for a process that stands in for one upstream. It starts no other
// to list it, and each client reaches it in the client's own protocol generation.
func (c *Crib) ServeOnly(server string) { c.upstreams.pool.ServeOnly(server) }

// ServeOneClient is for a process that has a single client, whose roots its upstreams may then keep.
func (c *Crib) ServeOneClient() (rootsChanged func()) { return c.upstreams.pool.ServeOneClient() }

func (c *Crib) runUpstream(ctx context.Context, entry *catalog.Entry, call catalog.Call) (catalog.Result, error) {
	call.Peer = c.redacting(call.Peer)
	result, err := c.upstreams.pool.Run(ctx, entry, call)
	if held, ok := errors.AsType[*catalog.Error](err); ok && held.Code == catalog.Held {
		id := fmt.Sprint(held.Data["approval_id"])
		return nil, held.WithHint("%s", c.TellThePerson(ctx, id)).With("url", c.Link(ctx, "/approvals/"+id))
	}
	return result, err
}

// serverTrouble explains an unknown name whose server is disabled or cannot start.
func (c *Crib) serverTrouble(_ context.Context, caller catalog.Caller, name string) error {
	if !c.Visible(caller)(&catalog.Entry{Name: name, Tool: name}) {
		return nil
	}
	return c.upstreams.pool.Missing(name)
}

func (c *Crib) decideToolChange(ctx context.Context, _ catalog.Approval, d catalog.Decision) error {
	err := c.store.DecideToolChange(ctx, d)
	if errors.Is(err, store.ErrNotFound) {
		return ErrChanged
	}
	return storeError(err)
}

func (c *Crib) syncServers(ctx context.Context, report func(Progress)) (faults []catalog.Fault, err error) {
	c.upstreams.pool.SyncAll(ctx, func(name string, err error) {
		if err != nil {
			faults = append(faults, c.redactFault(faultOf(name, err)))
		} else if status, err := c.Server(ctx, name); err == nil {
			report(Progress{Text: name + ": " + status.Offers()})
		}
	})
	return faults, ctx.Err()
}

func (c *Crib) diagnoseServers(ctx context.Context) []Finding {
	c.upstreams.pool.SyncAll(ctx, func(string, error) {})
	statuses, err := c.Servers(ctx)
	if err != nil {
		return []Finding{{Broken, faultOf("servers", err)}}
	}
	var findings []Finding
	for _, status := range statuses {
		finding := Finding{Healthy, catalog.Fault{Subject: status.Name, Cause: status.Offers() + ", protocol " + status.Protocol}}
		if status.State == upstream.Disabled {
			finding.Cause = "disabled"
		} else if status.Reason != "" {
			finding = Finding{Broken, catalog.Fault{Subject: status.Name, Cause: status.Reason, Hint: status.Hint}}
		}
		findings = append(findings, finding)
	}
	return findings
}
