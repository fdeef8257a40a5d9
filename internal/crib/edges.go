package crib

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"toolcrib/internal/catalog"
	overlay "toolcrib/internal/registry"
)

// LinkEdges declares edges, which keep their order: all of them, or none. An end
// need not be in the catalog yet.
func (c *Crib) LinkEdges(ctx context.Context, caller catalog.Caller, edges ...catalog.Edge) error {
	_, edges, err := c.cleanEdges(ctx, caller, edges)
	if err != nil || len(edges) == 0 {
		return err
	}
	return c.editRegistry(ctx, catalog.Registry{}, catalog.Registry{Edges: edges})
}

// UnlinkEdges removes edges, and counts those that were there. One that is inferred,
// or that a file declares, stays out until it is linked again.
func (c *Crib) UnlinkEdges(ctx context.Context, caller catalog.Caller, edges ...catalog.Edge) (removed int, err error) {
	snapshot, edges, err := c.cleanEdges(ctx, caller, edges)
	if err != nil || len(edges) == 0 {
		return 0, err
	}
	stored, _ := overlay.Split(snapshot, c.registry.loaded.Load().Edges, edges)
	present, _ := overlay.Split(snapshot, edges, slices.Concat(stored, snapshot.Edges()))
	return len(present), c.editRegistry(ctx, catalog.Registry{Edges: stored}, catalog.Registry{Struck: present})
}

// CheckEdges gives the refusal that LinkEdges would, and changes nothing.
func (c *Crib) CheckEdges(ctx context.Context, caller catalog.Caller, edges ...catalog.Edge) error {
	_, _, err := c.cleanEdges(ctx, caller, edges)
	return err
}

func (c *Crib) cleanEdges(ctx context.Context, caller catalog.Caller, edges []catalog.Edge) (*catalog.Snapshot, []catalog.Edge, error) {
	snapshot, err := c.Settled(ctx)
	if err != nil {
		return nil, nil, err
	}
	clean, err := overlay.CleanAll(snapshot, catalog.Registry{Edges: edges})
	if err != nil {
		return nil, nil, err
	}
	for _, edge := range clean.Edges {
		if err := c.refuseAnyDenied(caller, slices.Concat(snapshot.Candidates(edge.From), snapshot.Candidates(edge.To))...); err != nil {
			return nil, nil, err
		}
	}
	return snapshot, clean.Edges, nil
}

// LinkRequest is one edge as a person or an agent spells it.
type LinkRequest struct {
	From     string `json:"from"`
	To       string `json:"to"`
	Relation string `json:"relation"`
	Remove   bool   `json:"remove"`
}

// LinkOutcome says what EditLink did.
type LinkOutcome struct {
	catalog.Edge
	Removed bool `json:"removed,omitempty"`
	// Warnings name the ends that are not in the catalog.
	Warnings []string `json:"warnings,omitempty"`
}

func (o LinkOutcome) String() string {
	verb := "Linked"
	if o.Removed {
		verb = "Unlinked"
	}
	return strings.Join(append([]string{fmt.Sprintf("%s: %s %s %s", verb, o.From, o.Relation, o.To)}, o.Warnings...), "\n")
}

// EditLink is LinkEdges or UnlinkEdges for one edge, with the checks that catch a slip.
func (c *Crib) EditLink(ctx context.Context, caller catalog.Caller, request LinkRequest) (LinkOutcome, error) {
	outcome := LinkOutcome{Removed: request.Remove}
	for _, name := range []string{request.From, request.To} {
		if _, err := c.lookUp(ctx, caller, name); catalog.CodeOf(err) == catalog.NotFound && !request.Remove {
			outcome.Warnings = append(outcome.Warnings, fmt.Sprintf("Nothing is named %q yet; the edge counts once something is. %s", name, catalog.HintOf(err)))
		} else if err != nil && !request.Remove {
			return outcome, err
		}
	}
	_, edges, err := c.cleanEdges(ctx, caller, []catalog.Edge{{From: request.From, To: request.To, Relation: request.Relation}})
	if err != nil {
		return outcome, err
	}
	if outcome.Edge = edges[0]; outcome.From == outcome.To {
		return outcome, catalog.Errorf(catalog.Invalid, "both ends are %s", outcome.From).WithHint("An edge joins two different entries.")
	}
	if !request.Remove {
		return outcome, c.LinkEdges(ctx, caller, outcome.Edge)
	}
	removed, err := c.UnlinkEdges(ctx, caller, outcome.Edge)
	if err == nil && removed == 0 {
		err = catalog.Errorf(catalog.NotFound, "there is no edge %s %s %s", outcome.From, outcome.Relation, outcome.To).
			WithHint("describe_tool lists an entry's edges.")
	}
	return outcome, err
}

func (c *Crib) linkTool() Tool {
	return Tool{
		Entry: catalog.Entry{
			Name: "link_tools",
			Description: "Declare or remove a relation between two catalog entries in the knowledge graph, " +
				"such as that one tool is a prerequisite of another. Search then brings them together.",
			InputSchema: json.RawMessage(`{"type":"object","properties":{"from":{"type":"string"},"to":{"type":"string"},` +
				`"relation":{"type":"string","description":"REQUIRES (to runs before from), OUTPUTS_TO, WORKS_WITH, EXECUTABLE_VIA, BENEFITS_FROM or any other label"},` +
				`"remove":{"type":"boolean"}},"required":["from","to","relation"],"additionalProperties":false}`),
		},
		Run: Typed(func(ctx context.Context, call catalog.Call, request LinkRequest) (catalog.Result, error) {
			outcome, err := c.EditLink(ctx, call.Caller, request)
			if err != nil {
				return nil, err
			}
			return catalog.Reply{Text: outcome.String(), Structured: outcome}.Result(), nil
		}),
	}
}
