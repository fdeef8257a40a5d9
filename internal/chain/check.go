package chain

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
	"toolcrib/internal/schema"
	"toolcrib/internal/wire"
)

// problems are the mistakes that a check found, each naming its step.
type problems []*catalog.Error

// err gives them as one error, with the first one's code and step.
func (p problems) err() error {
	const most = 8
	if len(p) == 0 {
		return nil
	}
	var lines []string
	for _, problem := range p[:min(len(p), most)] {
		lines = append(lines, strings.ReplaceAll(catalog.Explain(problem), "\n", "\n  "))
	}
	if len(p) > most {
		lines = append(lines, fmt.Sprintf("and %d more", len(p)-most))
	}
	return reword(p[0], "%s", strings.Join(lines, "\n")).WithHint("No step was run.")
}

// checker finds what can be known to go wrong without running anything.
type checker struct {
	*chain
	engine   *Engine
	problems problems
	// visited holds the height of each saved chain that was looked into.
	visited map[string]int
}

func (e *Engine) check(ctx context.Context, c *chain) problems {
	k := &checker{chain: c, engine: e}
	missing := c.missingInputs()
	for _, s := range c.steps {
		if err := k.admit(ctx, s); err != nil {
			k.fail(s, err)
		}
		k.references(s)
		for _, input := range missing {
			if input.step == s && !c.open {
				k.fail(s, invalid("$inputs has no %q", input.name).WithHint(`Give it in "inputs", or write ($inputs.%s // DEFAULT).`, input.name))
			}
		}
		if s.entry != nil {
			k.arguments(ctx, s)
		}
	}
	return k.problems
}

func (k *checker) fail(s *step, err error) { k.problems = append(k.problems, s.blame(err)) }

func (k *checker) warn(s *step, format string, args ...any) {
	k.warnings = append(k.warnings, s.String()+": "+fmt.Sprintf(format, args...))
}

// admit finds the step's entry, and asks whether the caller may reach it.
func (k *checker) admit(ctx context.Context, s *step) error {
	within := append(slices.Clip(k.call.Within), k.call.Name)
	if name := k.request.SaveAs; name != "" {
		if within = append(within, EntryName(name)); s.tool == EntryName(name) {
			return recursion(within, s.tool)
		}
	}
	entry, _, err := k.reach(ctx, s, s.tool, within)
	s.entry = entry
	return err
}

// reach admits a tool and, if it is a saved chain, every tool in that.
func (k *checker) reach(ctx context.Context, s *step, tool string, within []string) (entry *catalog.Entry, height int, err error) {
	entry, held, err := k.engine.door.Admit(ctx, s.nested(k.call, tool, nil))
	if err != nil {
		return nil, 0, err
	}
	if held && k.onlyCheck {
		k.warn(s, "%s will wait for a person's approval", entry.Name)
	}
	if entry.Kind == catalog.KindRegistered {
		if !k.onlyCheck {
			return nil, 0, invalid("%s is only a description, so nothing can run it", entry.Name).WithHint("Search with find_tools for a tool that does this.")
		}
		k.warn(s, "%s is only a description, so nothing can run it yet", entry.Name)
	}
	if entry.Kind != catalog.KindChain {
		return entry, 0, nil
	}
	if slices.Contains(within, entry.Name) {
		return nil, 0, recursion(within, entry.Name)
	}
	height, seen := k.visited[entry.Name]
	if len(within)+max(height, 1) > MaxDepth {
		return nil, 0, tooDeep()
	} else if seen {
		return entry, height, nil
	}
	saved, err := k.engine.Saved(ctx, entry.Ref)
	if err != nil {
		return nil, 0, err
	}
	for _, inner := range Tools(saved) {
		_, below, err := k.reach(ctx, s, inner, append(slices.Clip(within), entry.Name))
		if err != nil {
			return nil, 0, err
		}
		height = max(height, below+1)
	}
	if k.visited == nil {
		k.visited = map[string]int{}
	}
	k.visited[entry.Name] = height
	return entry, height, nil
}

func recursion(within []string, name string) error {
	loop := append(slices.Clone(within[slices.Index(within, name):]), name)
	return invalid("recursion is refused: %s would call itself (%s)", name, strings.Join(loop, " → ")).WithHint("Use for_each to repeat a step.")
}

// references checks that every variable will have a value when the step starts.
func (k *checker) references(s *step) {
	for t, h := range s.expressions {
		if path := h.expr.Path(); path != nil && path.Variable == "" && s.group == 0 {
			k.fail(s, invalid("`%v` reads the previous step, and none has finished by then", h.expr).WithHint("The chain's inputs are in $inputs."))
		}
		for _, name := range h.expr.Variables() {
			switch source := k.step(name); {
			case name == inputsVariable:
			case name == itemVariable && s.forEach != nil && t != s.forEach:
			case name == itemVariable:
				k.fail(s, invalid(`$item has a value only in the arguments and the "if" of a step with "for_each"`))
			case source == nil:
				known := []string{"$inputs"}
				for _, earlier := range k.steps[:s.group] {
					known = append(known, "$"+earlier.id)
				}
				k.fail(s, invalid("$%s is no step's id", name).WithHint("This step can use %s.", strings.Join(known, ", ")))
			case source.position >= s.position:
				k.fail(s, invalid("$%s is not an earlier step", name))
			case source.position >= s.group:
				k.fail(s, invalid("$%s runs beside this step, so its value is not ready", name).WithHint(`Take "parallel" off this step.`))
			}
		}
	}
}

// arguments checks what is known of the arguments against the tool's schema.
func (k *checker) arguments(ctx context.Context, s *step) {
	if s.forEach != nil && s.forEach.whole() != nil && s.forEach.whole().Path() != nil {
		if gives := k.gives(s, s.forEach.holes[0]); len(gives) > 0 && !slices.Contains(gives, "array") {
			k.fail(s, invalid("for_each needs an array, and `%v` gives %s", s.forEach.whole(), strings.Join(gives, " or ")))
		}
	}
	var unknown []string
	sample, err := s.arguments.fill(&claim{}, func(h hole) (json.RawMessage, error) {
		if known := k.input(h); !absent(known) {
			return known, nil
		} else if known != nil {
			k.nullInput(s, h)
		}
		field := fieldName(h.at)
		unknown = append(unknown, field)
		if gives := k.gives(s, h); len(gives) > 0 {
			wanted, _ := descend(schema.Root(s.entry.InputSchema), h.at)
			// A number may well be a whole one.
			fits := func(kind string) bool { return accepts(wanted, kind) || kind == "number" && wanted.Is("integer") }
			// The outputs of a computed expression may be several, and so an array.
			if len(wanted.Types) > 0 && !slices.ContainsFunc(gives, fits) && (h.expr.Path() != nil || !wanted.Is("array")) {
				k.fail(s, invalid("%q must be %s, and `%v` gives %s", field, strings.Join(wanted.Types, " or "), h.expr, strings.Join(gives, " or ")).
					WithHint("Convert it in the expression (tostring, tojson, tonumber, [.]) or with a transform."))
			}
		}
		return json.RawMessage(`""`), nil
	})
	if err != nil {
		k.fail(s, err)
		return
	}
	if _, _, err := k.engine.door.Admit(ctx, s.nested(k.call, s.entry.Name, sample)); err != nil {
		k.fail(s, err)
	}
	var causes []string
	for _, problem := range schema.Check(s.entry.InputSchema, sample) {
		if !slices.ContainsFunc(unknown, func(field string) bool { return excuses(field, problem) }) {
			causes = append(causes, catalog.Clip(problem.String(), 300))
		}
	}
	if len(causes) > 0 {
		k.fail(s, invalid("%s", strings.Join(causes[:min(len(causes), 6)], "; ")).WithHint("Call it as %s", schema.Signature(s.entry.Name, s.entry.InputSchema)))
	}
}

// nullInput catches an input that is still null, as a plan leaves it.
func (k *checker) nullInput(s *step, h hole) {
	param, _ := descend(schema.Root(s.entry.InputSchema), h.at)
	uses := h.expr.Uses(inputsVariable)
	if !param.Required || h.param() == "" || s.condition != nil || len(uses) == 0 || k.inputs.Get(uses[0].Key) == nil ||
		len(param.Types) > 0 && s.takesNull(h.param()) {
		return
	}
	if k.onlyCheck && len(h.expr.Path().Keys) == 1 {
		k.warn(s, "`%v` is null, and needs a value before the chain runs", h.expr)
	} else {
		k.fail(s, invalid("`%v` is null, and %q needs a value", h.expr, h.param()).WithHint(`Give one in "inputs".`))
	}
}

// excuses reports whether a problem may come from the stand-in for a field's value.
func excuses(field string, problem schema.Problem) bool {
	under := func(inner, outer string) bool { return outer == "" || strings.HasPrefix(inner, outer+".") }
	if field == problem.Field {
		return !strings.HasSuffix(problem.Cause, "known field")
	}
	return under(problem.Field, field) || under(field, problem.Field) && !strings.HasPrefix(problem.Cause, "must be")
}

func fieldName(keys []any) string {
	parts := make([]string, len(keys))
	for i, key := range keys {
		parts[i] = fmt.Sprint(key)
	}
	return strings.Join(parts, ".")
}

// input gives the value of a plain path into the inputs, or nil.
func (c *chain) input(h hole) json.RawMessage {
	if h.expr == nil || h.expr.Path() == nil || h.expr.Path().Variable != inputsVariable || c.inputs == nil {
		return nil
	}
	known, _ := h.expr.Path().Select(c.request.Inputs)
	return known
}

// source gives the step that a plain path reads, or nil.
func (c *chain) source(s *step, h hole) *step {
	switch {
	case h.expr == nil || h.expr.Path() == nil:
		return nil
	case h.expr.Path().Variable != "":
		return c.step(h.expr.Path().Variable)
	case s.group > 0:
		return c.steps[s.group-1]
	}
	return nil
}

// gives names the types that a hole is sure to be filled with, if they are
// known. It goes by declared schemas only: a learned shape is no promise.
func (k *checker) gives(s *step, h hole) []string {
	if known := k.input(h); !absent(known) {
		return []string{typeOf(known)}
	}
	if h.expr != nil && h.expr.Gives() != "" {
		return []string{h.expr.Gives()}
	}
	source := k.source(s, h)
	if source == nil || source.entry == nil {
		return nil
	}
	keys, shape := h.expr.Path().Keys, source.entry.OutputSchema
	if source.transform != nil {
		shape = wire.Object{}.With("type", wire.Quote(source.transform.Gives)).JSON()
	}
	if source.forEach != nil {
		if len(keys) == 0 {
			return []string{"array"}
		}
		if _, byIndex := keys[0].(int); !byIndex {
			k.fail(s, invalid("`%v` reads a field, and %v gives an array with a value for each item", h.expr, source))
			return nil
		}
		keys = keys[1:]
	}
	if len(shape) == 0 {
		return nil
	}
	root := schema.Root(shape)
	found, declared := descend(root, keys)
	if _, known := descend(root, keys[:min(1, len(keys))]); !known && len(root.Fields()) > 0 {
		if gjson.GetBytes(shape, "additionalProperties").Type == gjson.False {
			k.fail(s, invalid("`%v` reads a field that %v does not give", h.expr, source).WithHint("It gives %s.", root.TypeText()))
			return nil
		}
	}
	if !declared && len(root.Fields()) > 0 && k.onlyCheck {
		k.warn(s, "`%v` reads a field that %v does not declare; it gives %s", h.expr, source, root.TypeText())
	}
	return found.Types
}
