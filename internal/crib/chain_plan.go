package crib

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
	"toolcrib/internal/chain/plan"
	"toolcrib/internal/schema"
	"toolcrib/internal/search"
)

// PlanRequest is what plan_chain takes.
type PlanRequest struct {
	Task string `json:"task"`
	// Steps, if any, has one short phrase for each step.
	Steps []string `json:"steps"`
}

// PlanChain drafts a chain from the entries that the caller may reach.
func (c *Crib) PlanChain(ctx context.Context, caller catalog.Caller, request PlanRequest) (*plan.Plan, error) {
	snapshot, err := c.Settled(ctx)
	if err != nil {
		return nil, err
	}
	visible := c.Visible(caller)
	planner := plan.Planner{Snapshot: snapshot, Usable: func(e *catalog.Entry) bool {
		// A registration without a schema is about a server or a skill, not a call.
		return (e.Kind.Acts() || e.Kind == catalog.KindRegistered && hasParameters(e)) && !e.Unsearchable && visible(e)
	}}
	planner.Rank = func(ctx context.Context, task string, phrases []string) ([][]plan.Match, error) {
		ranking, err := c.finder.engine.Search(ctx, snapshot, search.Query{
			Text: task, Steps: phrases, Limit: 1, Visible: visible, Direct: true,
			Wanted: func(e *catalog.Entry) bool { return planner.Usable(e) || DescribesServer(e) },
		})
		if err != nil {
			return nil, err
		}
		intents := ranking.Parts
		if len(intents) == 0 {
			intents = slices.Repeat([]*search.Intent{ranking.Whole}, len(phrases))
		}
		matches := make([][]plan.Match, len(phrases))
		for i, intent := range intents {
			var servers []plan.Match
			for _, match := range intent.Matches {
				if m := (plan.Match{Entry: snapshot.Entry(match.Entry.Name), Score: float64(match.Score)}); planner.Usable(m.Entry) {
					matches[i] = append(matches[i], m)
				} else {
					servers = append(servers, m)
				}
			}
			if servers != nil {
				favour(matches[i], servers)
			}
		}
		return matches, nil
	}
	planner.Embed = func(ctx context.Context, texts []string) [][]float32 {
		vectors, _, err := c.Embed(ctx, texts)
		if err != nil {
			return nil // the planner compares words instead
		}
		return vectors
	}
	if planner.Shapes, planner.Links, err = c.chains.engine.Learned(ctx); err != nil {
		return nil, storeError(err)
	}
	return planner.Plan(ctx, request.Task, request.Steps)
}

// DescribesServer reports whether an entry is what Tool Box registers for a whole server.
func DescribesServer(e *catalog.Entry) bool {
	return e.Kind == catalog.KindRegistered && gjson.GetBytes(e.Meta, "type").Str == "MCP_Server"
}

// IsToolOf reports whether a tool is of the server that a registration describes.
func IsToolOf(tool, server *catalog.Entry) bool {
	return strings.ReplaceAll(tool.Server, "-", "_") == strings.ReplaceAll(server.Tool, "-", "_")
}

// favour raises the tools of the servers whose descriptions fit, which is all that
// tells two servers of one program apart. A tool that does not fit gains next to nothing.
func favour(tools, servers []plan.Match) {
	for _, server := range servers {
		for i, tool := range tools {
			if IsToolOf(tool.Entry, server.Entry) {
				tools[i].Score *= 1 + max(0, server.Score)
			}
		}
	}
	slices.SortStableFunc(tools, func(a, b plan.Match) int { return cmp.Compare(b.Score, a.Score) })
}

func hasParameters(e *catalog.Entry) bool {
	return len(e.OutputSchema) > 0 || len(schema.Params(e.InputSchema)) > 0
}

func (c *Crib) planTool() Tool {
	return Tool{
		Entry: catalog.Entry{
			Name: "plan_chain",
			Description: "Plan a chain: draft a multi-step pipeline or workflow for a task, as steps that run_chain takes. " +
				"Runs nothing. Fill in the inputs, which are null, and check the steps before running them.",
			InputSchema: json.RawMessage(`{"type":"object","properties":{"task":{"type":"string"},` +
				`"steps":{"type":"array","items":{"type":"string"},"description":"One short phrase for each step, in order; gives a better plan"}}}`),
			ReadOnly: true, Conduit: true,
		},
		Run: Typed(func(ctx context.Context, call catalog.Call, request PlanRequest) (catalog.Result, error) {
			drafted, err := c.PlanChain(ctx, call.Caller, request)
			if err != nil {
				return nil, err
			}
			return catalog.JSONResult(drafted), nil
		}),
	}
}
