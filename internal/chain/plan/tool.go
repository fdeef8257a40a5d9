package plan

import (
	"slices"
	"strings"

	"toolcrib/internal/catalog"
	"toolcrib/internal/schema"
	"toolcrib/internal/store"
)

// tool is an entry with its parameters and the parts of its result.
type tool struct {
	*catalog.Entry
	terms  []string
	params []field
	// outputs starts with the whole result.
	outputs []field
	// format is how the result's text holds its data; see package shape.
	format string
	// described says that the result's shape is declared or learned.
	described bool
}

// field is a parameter, or a part of a result.
type field struct {
	schema.Param
	terms []string
	// keys lead to a part of a result, by the first element of each list.
	keys []any
	// owner names the thing that the field belongs to.
	owner []string
}

func (p *Planner) toolOf(entry *catalog.Entry) *tool {
	if known := p.tools[entry]; known != nil {
		return known
	}
	t := &tool{Entry: entry, terms: nameTerms(entry.Tool)}
	for _, param := range schema.Params(entry.InputSchema) {
		t.params = append(t.params, field{Param: param, terms: nameTerms(param.Name), owner: t.terms})
	}
	shape := entry.OutputSchema
	if i := slices.IndexFunc(p.Shapes, func(s store.ResultShape) bool { return s.Tool == entry.Name }); i >= 0 && len(shape) == 0 {
		shape, t.format = p.Shapes[i].Shape, p.Shapes[i].Format
	}
	t.described, t.outputs = len(shape) > 0, outputsOf(schema.Root(shape), t.terms)
	p.tools[entry] = t
	return t
}

// outputsOf lists a result's parts, the shallowest first.
func outputsOf(root schema.Param, owner []string) []field {
	const mostOutputs, deepest = 80, 4
	outputs := []field{{Param: root, owner: owner}}
	for i := 0; i < len(outputs) && len(outputs) < mostOutputs; i++ {
		parent := outputs[i]
		if len(parent.keys) >= deepest {
			break
		}
		holder, keys := parent.Param, parent.keys
		if parent.Is("array") {
			holder, keys = parent.Item(), append(slices.Clip(keys), 0)
			if len(holder.Types) > 0 && !holder.Is("object") && !holder.Is("array") {
				holder.Name, holder.Description = parent.Name, parent.Description
				outputs = append(outputs, field{holder, parent.terms, keys, parent.owner})
			}
		}
		owner := parent.owner
		if i > 0 && !oneOf(parent.Name, "data result results items") {
			owner = parent.terms
		}
		for _, child := range holder.Fields() {
			outputs = append(outputs, field{child, nameTerms(child.Name), append(slices.Clip(keys), child.Name), owner})
		}
	}
	return outputs[:min(len(outputs), mostOutputs)]
}

// listAt gives the position of the first index among the keys, or -1.
func (f field) listAt() int {
	return slices.IndexFunc(f.keys, func(key any) bool { _, isIndex := key.(int); return isIndex })
}

// identifies reports whether the field is a handle that people do not know by heart.
func (f field) identifies() bool {
	return slices.ContainsFunc(f.terms, func(term string) bool { return oneOf(term, "id uuid sha arn") })
}

// counts reports whether the field says how many, which is the caller's to say.
func (f field) counts() bool {
	return len(f.terms) > 0 && (oneOf(f.terms[len(f.terms)-1], "size count quantiti passeng") || len(f.terms) > 1 && f.terms[0] == "number")
}

// sameThing reports whether an output is, by its name, what a parameter asks
// for. role is what the parameter adds: "origin" for originSkyId and skyId.
func sameThing(output, param field) (role string, same bool) {
	out, in := output.terms, param.terms
	within := func(terms, owner []string) bool {
		return !slices.ContainsFunc(terms, func(term string) bool { return !slices.Contains(owner, term) })
	}
	switch extra := len(in) - len(out); {
	case len(out) == 0 || len(in) == 0:
		return "", false
	case strings.Join(out, "") == strings.Join(in, ""):
		return "", true
	case extra > 0 && slices.Equal(in[extra:], out):
		// An issue's id is an issue_id.
		if within(in[:extra], output.owner) {
			return "", true
		}
		return strings.Join(in[:extra], "_"), len(out) > 1 && output.identifies()
	case extra < 0 && slices.Equal(out[-extra:], in):
		return "", output.identifies() && within(out[:-extra], param.owner)
	}
	// username_or_id takes a username.
	first, _, offersChoice := strings.Cut(strings.ToLower(param.Name), "_or_")
	return "", offersChoice && slices.Equal(nameTerms(first), out)
}

// takes reports whether the tool is given this output itself, and so only echoes it.
func (t *tool) takes(output field) bool {
	return slices.ContainsFunc(t.params, func(param field) bool {
		_, same := sameThing(output, param)
		return same && (param.Required || !t.requiresAny() && param.Name == t.params[0].Name)
	})
}

func (t *tool) requiresAny() bool {
	return slices.ContainsFunc(t.params, func(param field) bool { return param.Required })
}

// needs reports whether a call is pointless without the parameter. A tool that
// marks nothing as required usually needs its first.
func (t *tool) needs(param field) bool {
	return param.Required || !t.requiresAny() && param.Name == t.params[0].Name && param.Default == nil && (len(param.Types) == 0 || param.Is("string"))
}

// finds reports whether the tool looks things up, as against acting on them.
func (t *tool) finds() bool {
	return t.ReadOnly || !t.Destructive && (t.searches() || slices.ContainsFunc(t.terms, func(term string) bool { return oneOf(term, "get list fetch read") }))
}

func (t *tool) searches() bool {
	first, _, _ := strings.Cut(strings.ToLower(t.Description), " ")
	return oneOf(first, "search searches find finds") || slices.ContainsFunc(t.terms, func(term string) bool { return oneOf(term, "search find lookup") })
}

// sharesRecord reports whether two tools' results describe the same sort of thing.
func (t *tool) sharesRecord(other *tool) bool {
	shared := 0
	for _, output := range t.outputs[1:] {
		if slices.ContainsFunc(other.outputs, func(o field) bool { return o.Name == output.Name }) {
			shared++
		}
	}
	return shared >= 3 && 3*shared >= 2*(max(len(t.outputs), len(other.outputs))-1)
}
