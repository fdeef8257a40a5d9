package crib

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"toolcrib/internal/catalog"
	"toolcrib/internal/wire"
)

// ResolveStep is Resolve for a chain's step. It also knows mcp-tool-chainer's
// names, which start with what a server calls itself and not with its config key.
func (c *Crib) ResolveStep(ctx context.Context, caller catalog.Caller, name string) (*catalog.Entry, error) {
	entry, unresolved := c.Resolve(ctx, caller, name)
	if catalog.CodeOf(unresolved) != catalog.NotFound {
		return entry, unresolved
	}
	snapshot, err := c.Settled(ctx)
	if err != nil {
		return nil, err
	}
	var found []*catalog.Entry
	for _, e := range snapshot.Entries {
		if strings.HasSuffix(name, "_"+e.Tool) && c.chainerName(ctx, e) == name {
			found = append(found, e)
		}
	}
	if len(found) == 1 {
		return found[0], c.refuseDenied(caller, found[0])
	}
	visible := c.Visible(caller)
	switch found = slices.DeleteFunc(found, func(e *catalog.Entry) bool { return !visible(e) }); len(found) {
	case 0:
		return nil, unresolved
	case 1:
		return found[0], nil
	}
	return nil, catalog.Errorf(catalog.Invalid, "%q could mean %s", name, strings.Join(catalog.Names(found), " or ")).WithHint("Use the full name.")
}

func (c *Crib) chainerName(ctx context.Context, e *catalog.Entry) string {
	server := e.Server
	if e.Kind == catalog.KindTool {
		if facts, err := c.ServerFacts(ctx, server); err == nil {
			server = cmp.Or(wire.AsObject(facts.Info).Text("name"), server)
		}
	}
	return strings.Replace(server, "-", "_", 1) + "_" + e.Tool
}

// ChainerNames lists the tools that a caller can chain, as mcp-tool-chainer
// spells them. Where that spelling would not be one tool's alone, it gives the catalog's.
func (c *Crib) ChainerNames(ctx context.Context, caller catalog.Caller) ([]string, error) {
	snapshot, err := c.Settled(ctx)
	if err != nil {
		return nil, err
	}
	visible := c.Visible(caller)
	entries := slices.DeleteFunc(slices.Clone(snapshot.Entries), func(e *catalog.Entry) bool { return !e.Kind.Acts() || !visible(e) })
	names, uses := make([]string, len(entries)), map[string]int{}
	for i, e := range entries {
		names[i] = c.chainerName(ctx, e)
		uses[names[i]]++
	}
	for i, e := range entries {
		if uses[names[i]] > 1 || slices.ContainsFunc(snapshot.Candidates(names[i]), func(other *catalog.Entry) bool { return other != e }) {
			names[i] = e.Name
		}
	}
	return names, nil
}
