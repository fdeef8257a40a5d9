package plan

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"toolcrib/internal/catalog"
	"toolcrib/internal/jq"
	"toolcrib/internal/wire"
)

// input is an open argument.
type input struct {
	name  string
	step  *step
	param field
}

type assembler struct {
	steps  []*step
	inputs []input
	notes  []string
}

// assemble writes the steps in run_chain's form.
func assemble(steps []*step) *Plan {
	a, plan := &assembler{steps: steps}, &Plan{}
	for _, s := range steps {
		plan.Steps = append(plan.Steps, a.write(s))
	}
	var values, properties wire.Object
	required := []string{}
	for _, in := range a.inputs {
		values = values.With(in.name, json.RawMessage("null"))
		properties = properties.With(in.name, catalog.JSON(struct {
			Type        []string          `json:"type,omitempty"`
			Enum        []json.RawMessage `json:"enum,omitempty"`
			Description string            `json:"description"`
		}{in.param.Types, in.param.Enum, strings.TrimSuffix(in.param.Name+" of "+in.step.Name+": "+catalog.Clip(in.param.Description, 200), ": ")}))
		if in.param.Required {
			required = append(required, in.name)
		}
	}
	plan.Inputs, plan.Notes = values.JSON(), a.notes
	plan.InputSchema = wire.Object{}.With("type", wire.Quote("object")).With("properties", properties.JSON()).With("required", catalog.JSON(required)).JSON()
	return plan
}

func (a *assembler) id(s *step) string { return "step" + strconv.Itoa(slices.Index(a.steps, s)+1) }

func (a *assembler) write(s *step) Step {
	written := Step{ID: a.id(s), Tool: s.Name, Transform: s.transform}
	if s.Kind == catalog.KindRegistered {
		a.notes = append(a.notes, s.Name+" is only a description, so nothing can run it.")
	}
	var arguments wire.Object
	for _, param := range s.params {
		binding, expression := Binding{Param: param.Name}, ""
		if l := s.links[param.Name]; l != nil {
			binding.Source, binding.Keys = slices.Index(a.steps, l.source), l.output.keys
			binding.Plain = l.filter == "" && !l.loops && l.source.loop() == nil
			expression = a.expression(s, l, &written)
		} else if s.needs(param) {
			binding.Input = a.input(s, param)
			if expression = "$inputs." + binding.Input; !param.Required {
				expression += " // null"
			}
		} else {
			continue
		}
		written.Bindings = append(written.Bindings, binding)
		arguments = arguments.With(param.Name, wire.Object{}.With("$jq", wire.Quote(expression)).JSON())
	}
	written.Arguments = arguments.JSON()
	return written
}

func (a *assembler) expression(s *step, l *link, written *Step) string {
	path := jq.Path{Variable: a.id(l.source), Keys: l.output.keys}
	if l.loops {
		written.ForEach = (&jq.Path{Variable: path.Variable, Keys: l.list()}).String()
		path = jq.Path{Variable: "item", Keys: path.Keys[len(l.list())+1:]}
	}
	expression := path.String()
	// A source that loops gives a value for each of its items.
	if l.source.loop() != nil && l.loops {
		written.ForEach = "[$" + a.id(l.source) + "[] | " + (&jq.Path{Keys: l.list()}).String() + " | .[]]"
	} else if l.source.loop() != nil {
		expression = "$" + path.Variable + "[0] | " + (&jq.Path{Keys: path.Keys}).String()
	}
	if l.filter != "" {
		expression += " | " + l.filter
	}
	if !l.loops && (l.output.listAt() >= 0 || l.source.loop() != nil) {
		a.notes = append(a.notes, fmt.Sprintf("%s: %q takes the first of a list; use for_each for all.", written.ID, l.param.Name))
	}
	if !l.sure && !s.ReadOnly {
		a.notes = append(a.notes, fmt.Sprintf("%s: check that %q should come from %s.", written.ID, l.param.Name, a.id(l.source)))
	}
	return expression
}

// input names an open argument. Two tools of a server share one where they work
// on the same record, or the second goes on with what the first made. Otherwise
// they do not: the path that is read is not the path that is written.
func (a *assembler) input(s *step, param field) string {
	for _, in := range a.inputs {
		makes := len(in.step.terms) > 0 && oneOf(in.step.terms[0], "creat open") && oneOf(param.Name, "path filepath file_path filename")
		if in.param.Name == param.Name && in.step.Server == s.Server && in.step.tool != s.tool && slices.Equal(in.param.Types, param.Types) &&
			(makes || in.step.sharesRecord(s.tool)) {
			return in.name
		}
	}
	name := strings.Map(func(r rune) rune {
		if jq.IsName("_" + string(r)) {
			return r
		}
		return '_'
	}, strings.TrimPrefix(s.role+"_"+param.Name, "_"))
	taken := func(in input) bool { return in.name == name }
	if !jq.IsName(name) || slices.ContainsFunc(a.inputs, taken) {
		name = a.id(s) + "_" + name
	}
	for slices.ContainsFunc(a.inputs, taken) {
		name += "_"
	}
	a.inputs = append(a.inputs, input{name, s, param})
	return name
}
