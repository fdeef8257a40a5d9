// Package plan drafts a chain for a task without a language model. It picks a
// tool for each clause, adds the look-ups that those need, and binds results to
// parameters. It invents no value: what it cannot bind is left as an input.
package plan

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"toolcrib/internal/catalog"
	"toolcrib/internal/store"
)

// MaxParts is the most steps that a task may be given in.
const MaxParts = 20

// Match is how well an entry fits a phrase: about 0.2 is poor and 0.5 good.
type Match struct {
	Entry *catalog.Entry
	Score float64
}

// Planner holds what one plan is made from.
type Planner struct {
	Snapshot *catalog.Snapshot
	// Usable says which entries may be steps.
	Usable func(*catalog.Entry) bool
	// Rank gives each phrase's usable matches, the best first, within the whole task.
	Rank func(ctx context.Context, task string, phrases []string) ([][]Match, error)
	// Embed gives unit vectors, or nil when there is no model.
	Embed func(ctx context.Context, texts []string) [][]float32

	// Shapes and Links are what earlier calls and runs showed.
	Shapes []store.ResultShape
	Links  []store.ChainLink

	tools map[*catalog.Entry]*tool
}

// Plan is a chain in run_chain's form.
type Plan struct {
	Steps []Step `json:"steps"`
	// Inputs holds null for each open argument, and InputSchema describes them.
	Inputs      json.RawMessage `json:"inputs"`
	InputSchema json.RawMessage `json:"input_schema"`
	Notes       []string        `json:"notes,omitempty"`
}

// Step is one step of a Plan.
type Step struct {
	ID        string          `json:"id"`
	Tool      string          `json:"tool"`
	ForEach   string          `json:"for_each,omitempty"`
	Arguments json.RawMessage `json:"arguments"`
	Transform string          `json:"transform,omitempty"`

	// Bindings says the same as Arguments, for programs.
	Bindings []Binding `json:"-"`
}

// Binding is where one argument comes from: an input, or an earlier step.
type Binding struct {
	Param string
	// Input names the input, or is "" for a step's value.
	Input string
	// Source is the step's position, from 0.
	Source int
	// Keys lead to the value in that step's, and Plain says that nothing more is done to it.
	Keys  []any
	Plain bool
}

// step is a step while it is planned.
type step struct {
	*tool
	clause clause
	// links holds the bound parameters by name.
	links     map[string]*link
	transform string
	// read says that a later step uses the result, which settles the transform.
	read bool
	// role tells apart the steps that look up, say, an origin and a destination.
	role string
}

// Plan drafts a chain. With parts, each is one step; else the task is cut into clauses.
func (p *Planner) Plan(ctx context.Context, task string, parts []string) (*Plan, error) {
	const mostText = 4000
	parts = slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return strings.TrimSpace(part) == "" })
	task, given := catalog.Clip(strings.TrimSpace(task), mostText), len(parts) > 0
	known := p.catalogVerbs()
	switch {
	case task == "" && !given:
		return nil, catalog.Errorf(catalog.Invalid, "there is nothing to plan").WithHint(`Give "task", or "steps" with one short phrase for each.`)
	case len(parts) > MaxParts:
		return nil, catalog.Errorf(catalog.Invalid, "%d steps are over the limit of %d for a plan", len(parts), MaxParts).WithHint("Plan the task in parts.")
	case !given:
		if parts = known.split(task); len(parts) > MaxParts {
			parts = append(parts[:MaxParts-1], strings.Join(parts[MaxParts-1:], " "))
		}
	}
	clauses := make([]clause, len(parts))
	for i, part := range parts {
		clauses[i] = readClause(catalog.Clip(part, mostText))
		clauses[i].action = known.action(clauses[i])
	}
	p.tools = map[*catalog.Entry]*tool{}
	steps, notes, err := p.choose(ctx, task, clauses, given)
	if err != nil {
		return nil, err
	}
	if len(steps) == 0 {
		return nil, catalog.Errorf(catalog.NotFound, "no tool in the catalog fits the task").
			WithHint(`Give "steps", one short phrase for each, or look with find_tools. A missing tool can be written.`)
	}
	steps = p.addLookUps(p.order(steps), readClause(task+" "+strings.Join(parts, " ")))
	p.bind(ctx, steps)
	plan := assemble(steps)
	plan.Notes = append(notes, plan.Notes...)
	return plan, nil
}
