package eval

import (
	"context"
	"encoding/json"
	"slices"

	"toolcrib/internal/catalog"
	"toolcrib/internal/chain/plan"
	"toolcrib/internal/crib"
)

// Planning scores the plans made from each query's text alone. Both figures are
// means over queries, and compare sets, so the order of steps does not count.
type Planning struct {
	Queries int     `json:"queries"`
	ToolF1  float64 `json:"tool_f1"`
	// LinkF1 is over (source tool, target tool, parameter).
	LinkF1 float64 `json:"link_f1"`
}

// labelledChain is the part of a query's line that says which chain answers it.
type labelledChain struct {
	Chain []string
	Links []struct {
		Step, SourceStep int
		Param            string
	}
}

type link struct{ source, target, param string }

func (t *trial) scorePlanning(ctx context.Context, report *Report) error {
	var sums Planning
	for _, q := range t.queries {
		var labels labelledChain
		if err := json.Unmarshal(q.Line, &labels); err != nil {
			return catalog.Errorf(catalog.Invalid, "the chain of the query %q: %w", catalog.Clip(q.Query, 60), err)
		}
		if len(labels.Chain) == 0 {
			continue
		}
		tools := t.named(labels.Chain)
		var links []link
		for _, l := range labels.Links {
			if min(l.Step, l.SourceStep) < 0 || max(l.Step, l.SourceStep) >= len(tools) {
				return catalog.Errorf(catalog.Invalid, "a link of the query %q names a step that its chain lacks", catalog.Clip(q.Query, 60)).
					WithHint("Steps count from 0.")
			}
			links = append(links, link{tools[l.SourceStep], tools[l.Step], l.Param})
		}
		drafted, err := t.crib.PlanChain(ctx, agent, crib.PlanRequest{Task: q.Query})
		if catalog.CodeOf(err) == catalog.NotFound {
			drafted = &plan.Plan{}
		} else if err != nil {
			return err
		}
		plannedTools, plannedLinks := contents(drafted)
		sums.Queries++
		sums.ToolF1 += f1(plannedTools, tools)
		sums.LinkF1 += f1(plannedLinks, links)
	}
	if count := float64(sums.Queries); count > 0 {
		report.Planning = &Planning{sums.Queries, sums.ToolF1 / count, sums.LinkF1 / count}
	}
	return nil
}

func contents(drafted *plan.Plan) (tools []string, links []link) {
	for _, step := range drafted.Steps {
		tools = append(tools, step.Tool)
		for _, binding := range step.Bindings {
			if binding.Input == "" {
				links = append(links, link{drafted.Steps[binding.Source].Tool, step.Tool, binding.Param})
			}
		}
	}
	return tools, links
}

// f1 compares two lists as sets. Two empty ones agree.
func f1[T comparable](got, want []T) float64 {
	shared, sizes := 0, 0
	for side, list := range [][]T{got, want} {
		for i, item := range list {
			if slices.Index(list, item) < i {
				continue
			}
			if sizes++; side == 0 && slices.Contains(want, item) {
				shared++
			}
		}
	}
	if sizes == 0 {
		return 1
	}
	return 2 * float64(shared) / float64(sizes)
}
