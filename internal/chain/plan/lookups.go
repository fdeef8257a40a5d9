package plan

import (
	"slices"

	"toolcrib/internal/catalog"
	"toolcrib/internal/jq"
	"toolcrib/internal/store"
)

// edge gives the graph's edge of a relation between two tools.
func (p *Planner) edge(from, to *tool, relation string) (catalog.Edge, bool) {
	for _, edge := range p.Snapshot.From(from.Name) {
		if edge.To == to.Name && edge.Relation == relation {
			return edge, true
		}
	}
	return catalog.Edge{}, false
}

// known reports whether the graph or an earlier run says that one tool's result feeds another.
func (p *Planner) known(from, to *tool) bool {
	_, outputs := p.edge(from, to, catalog.OutputsTo)
	_, requires := p.edge(to, from, catalog.Requires)
	return outputs || requires || slices.ContainsFunc(p.Links, func(l store.ChainLink) bool { return l.Source == from.Name && l.Target == to.Name })
}

func (p *Planner) feeds(from, to *tool) bool {
	return p.known(from, to) || from.Server == to.Server && (looksUp(from, to) || from.finds() && !to.finds() && from.sharesRecord(to))
}

func (p *Planner) mustPrecede(first, then *tool) bool {
	_, required := p.edge(then, first, catalog.Requires)
	outputs, flows := p.edge(first, then, catalog.OutputsTo)
	return required || flows && outputs.Origin == catalog.Declared || first.finds() && looksUp(first, then) && !looksUp(then, first)
}

func looksUp(from, to *tool) bool {
	return slices.ContainsFunc(to.params, func(param field) bool { _, _, ok := provides(from, to, param); return ok })
}

// provides finds the output that a tool's sibling is the way to learn: an
// identifier, or, for a tool that acts on a record, a part of that record.
func provides(from, to *tool, param field) (output field, role string, ok bool) {
	if from == to || from.Server != to.Server || !to.needs(param) || param.counts() {
		return field{}, "", false
	}
	for _, output := range from.outputs {
		if role, same := sameThing(output, param); same && !from.takes(output) {
			return output, role, param.identifies() || from.finds() && !to.finds() && from.sharesRecord(to)
		}
	}
	return field{}, "", false
}

// addLookUps puts before each step the tools that it requires, and those that
// find what it needs and the task does not give.
func (p *Planner) addLookUps(steps []*step, task clause) []*step {
	var planned []*step
	var add func(s *step, depth int)
	add = func(s *step, depth int) {
		if depth < deepestLookUp {
			for _, edge := range p.Snapshot.From(s.Name) {
				needed := p.Snapshot.Entry(edge.To)
				if edge.Relation != catalog.Requires || needed == nil || !p.Usable(needed) ||
					slices.ContainsFunc(slices.Concat(planned, steps), func(other *step) bool { return other.Entry == needed }) {
					continue
				}
				prerequisite := &step{tool: p.toolOf(needed), links: map[string]*link{}}
				steps = append(slices.Clip(steps), prerequisite)
				add(prerequisite, depth+1)
			}
		}
		p.bindAsBefore(planned, s)
		for _, param := range s.params {
			if s.links[param.Name] != nil {
				continue
			}
			source, output := reuse(planned, s, param)
			if source == nil && depth < deepestLookUp && !givesIdentifier(task, param) {
				if source, output = p.finder(s, param, task); source != nil {
					add(source, depth+1)
				}
			}
			if source != nil {
				if l := connect(source, output, s, param, true); l != nil {
					l.apply(s)
				}
			}
		}
		planned = append(planned, s)
	}
	for _, s := range steps {
		add(s, 0)
	}
	return planned[:min(len(planned), 4*MaxParts)]
}

// bindAsBefore repeats the links of earlier runs.
func (p *Planner) bindAsBefore(earlier []*step, s *step) {
	for _, before := range p.Links {
		param := slices.IndexFunc(s.params, func(f field) bool { return f.Name == before.Param })
		if before.Target != s.Name || param < 0 {
			continue
		}
		expr, err := jq.Compile(before.Path)
		for _, source := range slices.Backward(earlier) {
			if source.Name == before.Source && err == nil && expr.Path() != nil {
				l := &link{source: source, output: field{keys: expr.Path().Keys}, param: s.params[param], transform: before.Transform, sure: true}
				l.apply(s)
			}
		}
	}
}

// reuse finds the latest planned step that provides a parameter.
func reuse(planned []*step, s *step, param field) (*step, field) {
	for _, earlier := range slices.Backward(planned) {
		if output, role, ok := provides(earlier.tool, s.tool, param); ok && (role == "" || earlier.role == "" || earlier.role == role) {
			if role != "" {
				earlier.role = role
			}
			return earlier, output
		}
	}
	return nil, field{}
}

func givesIdentifier(task clause, param field) bool {
	if !param.identifies() {
		return false
	}
	if task.supplies(param.terms) || task.has("id ids uuid") && task.has("is") {
		return true
	}
	return slices.ContainsFunc(task.tokens, func(t token) bool { return len(t.lower) > 1 && t.lower[0] == '#' })
}

// finder picks the sibling that best looks a parameter up. It must change
// nothing, since the task did not ask for it.
func (p *Planner) finder(s *step, param field, task clause) (best *step, found field) {
	bestWorth := 0.0
	for _, entry := range p.Snapshot.Entries {
		if entry.Server != s.Server || entry.Destructive || !s.needs(param) || !p.Usable(entry) {
			continue
		}
		t := p.toolOf(entry)
		output, role, ok := provides(t, s.tool, param)
		// A look-up that takes nothing would decide by itself what an action is done to.
		if !ok || !t.finds() || !s.finds() && !slices.ContainsFunc(t.params, t.needs) {
			continue
		}
		worth := 2 + task.coverage(t.terms) + overlap(t.terms, s.terms) + readClause(param.Description).coverage(t.terms)
		if t.searches() {
			worth++
		}
		if slices.ContainsFunc(t.params, func(own field) bool { return t.needs(own) && own.identifies() }) {
			worth -= 1.5
		}
		if worth > bestWorth {
			best, found, bestWorth = &step{tool: t, role: role, links: map[string]*link{}}, output, worth
		}
	}
	return best, found
}

// overlap is the share of two lists' terms that both have.
func overlap(a, b []string) float64 {
	shared := 0
	for _, term := range a {
		if slices.Contains(b, term) {
			shared++
		}
	}
	return min(1, 2*float64(shared)/float64(max(1, len(a)+len(b))))
}
