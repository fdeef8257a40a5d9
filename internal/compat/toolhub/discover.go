package toolhub

import (
	"context"
	"encoding/json"
	"strings"

	"toolcrib/internal/catalog"
)

type definition struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"inputSchema,omitempty"`
}

// runnable gives the entries that a caller can use as a chain's step, under
// Tool Box's "server_tool" spelling wherever that means only one.
func (a adapter) runnable(ctx context.Context, caller catalog.Caller) ([]definition, error) {
	snapshot, entries, err := a.shown(ctx, caller)
	tools := []definition{}
	for _, e := range entries {
		if !e.Kind.Acts() {
			continue
		}
		name := strings.ReplaceAll(e.Server, "-", "_") + "_" + e.Tool
		if found := snapshot.Candidates(name); len(found) != 1 || found[0] != e {
			name = e.Name
		}
		tools = append(tools, definition{name, e.Description, e.InputSchema})
	}
	return tools, err
}

func (a adapter) chainable(ctx context.Context, call catalog.Call) (catalog.Result, error) {
	tools, err := a.runnable(ctx, call.Caller)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(tools))
	for i, tool := range tools {
		names[i] = tool.Name
	}
	return catalog.TextResult(strings.Join(names, ", ")), nil
}

func (a adapter) discover(ctx context.Context, call catalog.Call) (catalog.Result, error) {
	Follow(ctx, a.Crib)
	faults, err := a.Rediscover(ctx, call.Caller)
	if err != nil {
		return nil, err
	}
	tools, err := a.runnable(ctx, call.Caller)
	if err != nil {
		return nil, err
	}
	if call.Caller.Remote {
		faults = nil // they name servers and paths that a token may not know of
	}
	return reply(struct {
		Count  int             `json:"count"`
		Tools  []definition    `json:"tools"`
		Faults []catalog.Fault `json:"faults,omitempty"`
	}{len(tools), tools, faults}, "", nil), nil
}
