package crib

import (
	"context"
	"strings"

	"toolcrib/internal/catalog"
)

// ResolveStep is Resolve for a chain's step.
func (c *Crib) ResolveStep(ctx context.Context, caller catalog.Caller, name string) (*catalog.Entry, error) {
	return c.Resolve(ctx, caller, name)
}

// ChainerNames lists the tools that a caller can chain, as mcp-tool-chainer spells them.
func (c *Crib) ChainerNames(ctx context.Context, caller catalog.Caller) ([]string, error) {
	snapshot, err := c.Settled(ctx)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, entry := range snapshot.Entries {
		if entry.Kind.Acts() && c.Visible(caller)(entry) {
			names = append(names, strings.Replace(entry.Server, "-", "_", 1)+"_"+entry.Tool)
		}
	}
	return names, nil
}
