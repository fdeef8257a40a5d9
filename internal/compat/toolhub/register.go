package toolhub

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"toolcrib/internal/catalog"
	"toolcrib/internal/registry"
	"toolcrib/internal/wire"
)

type registerArguments struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Type        string          `json:"type"`
	MCPCli      json.RawMessage `json:"mcpCli"`
	SkillMeta   json.RawMessage `json:"skillMeta"`
}

type change struct {
	Success bool   `json:"success"`
	Action  string `json:"action,omitempty"`
	ID      string `json:"id,omitempty"`
	Error   string `json:"error,omitempty"`
	// Joined and Hidden say that the entry has a source of its own.
	Joined bool `json:"joined,omitempty"`
	Hidden bool `json:"hidden,omitempty"`
}

func (a adapter) register(ctx context.Context, call catalog.Call, arguments registerArguments) (catalog.Result, error) {
	r := record{name: arguments.Name, description: arguments.Description, meta: wire.Object{}.
		With("type", catalog.JSON(cmp.Or(arguments.Type, typeServer))).With("mcpCli", arguments.MCPCli).With("skillMeta", arguments.SkillMeta)}
	before, err := a.Settled(ctx)
	if err != nil {
		return nil, err
	}
	// The edges are checked first, so that a refusal leaves nothing half done.
	edges := skillEdges(r.name, r.meta.JSON())
	if err := a.CheckEdges(ctx, call.Caller, edges...); err != nil {
		return nil, err
	}
	outcomes, err := a.Register(ctx, call.Caller, r.registration())
	if err != nil {
		return nil, err
	}
	if err := a.relink(ctx, call.Caller, before, before.Entry(outcomes[0].Name), edges); err != nil {
		return nil, err
	}
	done := change{Success: true, Action: "updated", ID: r.name, Joined: outcomes[0].Joined}
	if outcomes[0].Added {
		done.Action = "added"
	}
	text := fmt.Sprintf("%s was %s.", r.name, done.Action)
	if done.Joined {
		text = fmt.Sprintf("%s has a source of its own, so the text was added to it as notes. What it runs is unchanged.", outcomes[0].Name)
	}
	return catalog.Reply{Text: text, Structured: done}.Result(), nil
}

// relink replaces the edges that an entry's relatedTo stood for.
func (a adapter) relink(ctx context.Context, caller catalog.Caller, snapshot *catalog.Snapshot, old *catalog.Entry, edges []catalog.Edge) error {
	if old != nil {
		stale := registry.Without(snapshot, skillEdges(old.GivenName(), old.Meta), edges)
		stale = slices.DeleteFunc(stale, func(edge catalog.Edge) bool { return a.CheckEdges(ctx, caller, edge) != nil })
		if _, err := a.UnlinkEdges(ctx, caller, stale...); err != nil {
			return err
		}
	}
	return a.LinkEdges(ctx, caller, edges...)
}

type deleteArguments struct {
	ID string `json:"tool_id"`
}

func (a adapter) remove(ctx context.Context, call catalog.Call, arguments deleteArguments) (catalog.Result, error) {
	before, err := a.Settled(ctx)
	if err != nil {
		return nil, err
	}
	hidden, err := a.Unregister(ctx, call.Caller, arguments.ID)
	if catalog.CodeOf(err) == catalog.NotFound {
		return catalog.Reply{Text: catalog.Explain(err), Structured: change{Error: err.Error()}}.Result(), nil
	} else if err != nil {
		return nil, err
	}
	if found := before.Candidates(arguments.ID); len(found) == 1 {
		if err := a.relink(ctx, call.Caller, before, found[0], nil); err != nil {
			return nil, err
		}
	}
	text := arguments.ID + " was deleted."
	if hidden {
		text = arguments.ID + " comes from a server or a file, so it was hidden from search and nothing was deleted. Register its name to show it again."
	}
	return catalog.Reply{Text: text, Structured: change{Success: true, Action: "deleted", ID: arguments.ID, Hidden: hidden}}.Result(), nil
}
