package crib

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/upstream"
	"toolcrib/internal/upstream/client"
	"toolcrib/internal/wire"
)

// Forward sends an upstream a request other than a tool call, and gives its own
// result. It is the door for resources and prompts in their native form: policy,
// approval, redaction and the call log apply. A refusal by the server is a
// *catalog.RPCError.
func (c *Crib) Forward(ctx context.Context, server, method string, params json.RawMessage, call catalog.Call) (json.RawMessage, error) {
	if method == wire.MethodCallTool || method == wire.MethodListTools {
		return nil, catalog.Errorf(catalog.Invalid, "%s cannot be forwarded", method)
	}
	fields := oneSubject(method, wire.AsObject(params).Without("_meta"))
	done := Finished{Call: call}
	done.Record.At = time.Now()
	done.Entry, done.Err = c.subjectOf(ctx, server, method, fields)
	if done.Err != nil {
		return nil, c.redactError(done.Err)
	}
	_, reads := wire.NameOf(method, fields)
	done.Call.Name, done.Call.Arguments = done.Entry.Name, fields.JSON()
	if done.Err = c.refuseDenied(call.Caller, done.Entry); done.Err == nil && reads {
		done.Err = c.clear(ctx, done.Entry, done.Call)
	}
	c.pass(&done, func() (catalog.Result, error) {
		call.Peer = c.redacting(call.Peer)
		result, err := c.upstreams.pool.Forward(ctx, server, method, fields, call)
		return catalog.Result(result), err
	})
	if reads {
		c.record(ctx, &done)
	}
	return json.RawMessage(done.Result), done.Err
}

// oneSubject leaves only the member that the policy judges, since a server may
// take the first of repeated keys, or match keys in any case.
func oneSubject(method string, params wire.Object) wire.Object {
	key := map[string]string{wire.MethodReadResource: "uri", wire.MethodGetPrompt: "name"}[method]
	if key == "" {
		return params
	}
	return slices.DeleteFunc(params.With(key, params.Get(key)), func(f wire.Field) bool { return f.Key != key && strings.EqualFold(f.Key, key) })
}

// subjectOf gives the entry that a request is about, for the policy to judge.
// What the server never listed gets a stand-in, which patterns for the whole server cover.
func (c *Crib) subjectOf(ctx context.Context, server, method string, params wire.Object) (*catalog.Entry, error) {
	if err := c.Ready(ctx); err != nil {
		return nil, err
	}
	if _, err := c.upstreams.pool.Facts(ctx, server); err != nil {
		return nil, err
	}
	snapshot, err := c.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	if method == wire.MethodComplete {
		params = params.Object("ref")
	}
	kind, ref := catalog.KindResource, params.Text("uri")
	if method == wire.MethodGetPrompt || method == wire.MethodComplete && params.Text("type") == "ref/prompt" {
		kind, ref = catalog.KindPrompt, params.Text("name")
	}
	var template *catalog.Entry
	for _, entry := range snapshot.Entries {
		switch {
		case entry.Server != server || entry.Kind != kind:
		case entry.Ref == ref:
			return entry, nil
		case template == nil && upstream.Expands(entry, ref):
			template = entry
		}
	}
	if template != nil {
		return template, nil
	}
	return &catalog.Entry{Name: catalog.Name(server, string(kind)), Server: server, Tool: ref, Kind: kind, ReadOnly: true}, nil
}

// ServerFacts gives what an upstream says about itself. It starts the server only if that is not known yet.
func (c *Crib) ServerFacts(ctx context.Context, server string) (client.Facts, error) {
	facts, err := c.upstreams.pool.Facts(ctx, server)
	if err != nil {
		return facts, c.redactError(err)
	}
	facts.Info, facts.Instructions = c.RedactJSON(facts.Info), c.Redact(facts.Instructions)
	return facts, nil
}

// Subscribe tells hear of a resource's updates, and keeps its server running, until cancel is called.
func (c *Crib) Subscribe(ctx context.Context, server, uri string, hear func(params json.RawMessage)) (cancel func(), err error) {
	cancel, err = c.upstreams.pool.Subscribe(ctx, server, uri, func(params json.RawMessage) { hear(c.RedactJSON(params)) })
	if err != nil {
		return nil, c.redactError(err)
	}
	return cancel, nil
}

// WatchServer tells hear of each list_changed notification of a running
// upstream, once the catalog has caught up with it.
func (c *Crib) WatchServer(server string, hear func(method string, params json.RawMessage)) (cancel func()) {
	return c.upstreams.pool.Watch(server, hear)
}

// redactingPeer keeps secrets out of what a server says during a call.
type redactingPeer struct {
	catalog.Peer
	crib *Crib
}

func (c *Crib) redacting(peer catalog.Peer) catalog.Peer {
	if peer == nil || c.Config().Settings.RedactSecretsInOutput == config.Disabled {
		return peer
	}
	return redactingPeer{peer, c}
}

func (p redactingPeer) Notify(ctx context.Context, method string, params json.RawMessage) {
	p.Peer.Notify(ctx, method, p.crib.RedactJSON(params))
}

func (p redactingPeer) Ask(ctx context.Context, questions map[string]catalog.Question) (map[string]json.RawMessage, error) {
	clean := make(map[string]catalog.Question, len(questions))
	for key, question := range questions {
		clean[key] = catalog.Question{Method: question.Method, Params: p.crib.RedactJSON(question.Params)}
	}
	return p.Peer.Ask(ctx, clean)
}

func (p redactingPeer) Connection() any { return client.ConnectionOf(p.Peer) }

func (p redactingPeer) Legacy() bool { return upstream.IsLegacy(p.Peer) }
