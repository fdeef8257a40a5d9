package chain

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"toolcrib/internal/catalog"
	"toolcrib/internal/chain/transform"
	"toolcrib/internal/config"
	"toolcrib/internal/jq"
	"toolcrib/internal/wire"
)

// The variables that are not steps.
const (
	inputsVariable = "inputs"
	itemVariable   = "item"
)

// chain is a parsed request.
type chain struct {
	request Request
	call    catalog.Call
	steps   []*step
	inputs  wire.Object
	// open says that the inputs are not known yet.
	open      bool
	onlyCheck bool
	warnings  []string
}

type step struct {
	position int // from 0
	id, tool string
	// relay is call_tool or call_readonly_tool, if the step names its tool through one.
	relay  string
	source json.RawMessage
	// entry is set by the check.
	entry *catalog.Entry

	arguments, forEach, condition *template
	transform                     *transform.Transform
	concurrency                   int
	timeout                       time.Duration
	tolerant, parallel            bool
	// group is the position of the first of the steps that run beside each other.
	group int
	// legacy is set for a step of an mcpPath.
	legacy *legacyStep
}

// String names the step in messages.
func (s *step) String() string {
	name := "step " + strconv.Itoa(s.position+1)
	if s.id != defaultID(s.position) {
		name += " " + strconv.Quote(s.id)
	}
	if s.tool != "" {
		name += " (" + catalog.Clip(s.tool, 80) + ")"
	}
	return name
}

func defaultID(position int) string { return "step" + strconv.Itoa(position+1) }

// blame names the step in an error, and keeps its code, hint and data.
func (s *step) blame(err error) *catalog.Error {
	return reword(err, "%v: %w", s, err).With("step", s.id)
}

func invalid(format string, args ...any) *catalog.Error {
	return catalog.Errorf(catalog.Invalid, format, args...)
}

// unquoted gives the JSON that a string holds, as models often send it.
func unquoted(value json.RawMessage) json.RawMessage {
	if held := bytes.TrimSpace([]byte(wire.Text(value))); len(held) > 0 && wire.Check(held) == nil {
		return held
	}
	return value
}

func absent(value json.RawMessage) bool { return len(value) == 0 || string(value) == "null" }

func parse(request Request) (*chain, error) {
	request.Steps, request.Inputs = unquoted(request.Steps), unquoted(request.Inputs)
	c := &chain{request: request}
	sources, err := wire.Elements(request.Steps)
	if err != nil || len(sources) == 0 {
		return nil, invalid("a chain needs an array of one or more steps").
			WithHint(`A step is {"tool": "server__name", "arguments": {…}}. To go on with a stopped run, give "resume".`)
	}
	if len(sources) > MaxSteps {
		return nil, invalid("the chain has %d steps, and the limit is %d", len(sources), MaxSteps).WithHint("Use for_each to repeat a step.")
	}
	if !absent(request.Inputs) {
		if c.inputs, err = wire.ParseObject(request.Inputs); err != nil {
			return nil, invalid(`"inputs" must be an object`)
		}
	}
	parseStep := (*step).parse
	if request.MCPPath {
		parseStep = (*step).parseLegacy
	}
	for i, source := range sources {
		s := &step{position: i, group: i, id: defaultID(i), source: source}
		fields, err := wire.ParseObject(source)
		if err != nil {
			return nil, s.blame(invalid("it must be an object"))
		}
		if err := parseStep(s, fields); err != nil {
			return nil, s.blame(cmp.Or(c.unreadableID(source), err))
		}
		if earlier := c.step(s.id); earlier != nil {
			return nil, s.blame(invalid("step %d has the same id", earlier.position+1))
		}
		if s.parallel && i > 0 {
			s.group = c.steps[i-1].group
		}
		c.steps = append(c.steps, s)
	}
	return c, nil
}

// unreadableID explains $get-rows, which jq takes for a subtraction.
func (c *chain) unreadableID(source json.RawMessage) error {
	for _, earlier := range c.steps {
		if !jq.IsName(earlier.id) && bytes.Contains(source, []byte("$"+earlier.id)) {
			return invalid("jq cannot read $%s as a name", earlier.id).WithHint("Give that step an id of letters, digits and underscores.")
		}
	}
	return nil
}

// step finds a step by id.
func (c *chain) step(id string) *step {
	if i := slices.IndexFunc(c.steps, func(s *step) bool { return s.id == id }); i >= 0 {
		return c.steps[i]
	}
	return nil
}

func (s *step) parse(fields wire.Object) error {
	s.tool, s.arguments = fields.Text("tool"), &template{tail: []byte("{}")}
	if id := fields.Get("id"); !absent(id) {
		name := wire.Text(id)
		if name == "" || len(name) > 64 || strings.ContainsFunc(name, unicode.IsControl) ||
			slices.Contains([]string{inputsVariable, itemVariable, "ENV", "__loc__"}, name) {
			return invalid("%s cannot be an id", catalog.Clip(string(id), 80)).WithHint(`Use a name such as "rows", other than "inputs" and "item".`)
		}
		s.id = name
	}
	for _, field := range fields {
		if absent(field.Value) {
			continue
		}
		if err := s.set(field.Key, field.Value); err != nil {
			return err
		}
	}
	if s.tool == "" {
		return invalid(`it names no "tool"`)
	}
	return nil
}

func (s *step) set(key string, value json.RawMessage) (err error) {
	mustBe := func(what string) error {
		return invalid("%q must be %s, not %s", key, what, catalog.Clip(string(value), 60))
	}
	switch text := wire.Text(value); key {
	case "id", "tool":
	case "arguments":
		if value = unquoted(value); value[0] != '{' {
			return mustBe("an object")
		}
		if value, err = s.lookThrough(value); err == nil {
			s.arguments, err = parseTemplate(value, jqHole)
		}
	case "transform":
		if value[0] != '"' {
			return mustBe("a transform's name")
		}
		s.transform, err = transform.Parse(text)
	case "for_each":
		s.forEach, err = parseExpression(value)
	case "if":
		s.condition, err = parseExpression(value)
	case "concurrency":
		var most float64 // some clients send 2 as 2.0
		if json.Unmarshal(value, &most) != nil || most < 1 || most > MaxConcurrency || most != math.Trunc(most) {
			return mustBe(fmt.Sprintf("a whole number from 1 to the limit of %d", MaxConcurrency))
		}
		s.concurrency = int(most)
	case "parallel":
		if json.Unmarshal(value, &s.parallel) != nil {
			return mustBe("true or false")
		}
	case "timeout":
		timeout, err := config.ParseDuration(strings.Trim(string(value), `"`))
		if err != nil {
			return mustBe(`a time such as "30s", or a number of milliseconds`)
		}
		if value[0] != '"' && timeout.CanOnlyBeSeconds() {
			timeout = config.SecondsFromMillis(timeout)
		}
		s.timeout = time.Duration(timeout)
	case "on_error":
		if s.tolerant = text == "continue"; !s.tolerant && text != "stop" {
			return mustBe(`"stop" or "continue"`)
		}
	default:
		return invalid("%q is not a field of a step", catalog.Clip(key, 60)).
			WithHint("The fields are id, tool, arguments, transform, for_each, concurrency, if, parallel, timeout and on_error.")
	}
	return err
}

// parseExpression takes a string as jq, and anything else as arguments are taken.
func parseExpression(value json.RawMessage) (*template, error) {
	if value[0] != '"' {
		return parseTemplate(value, jqHole)
	}
	expr, err := jq.Compile(wire.Text(value))
	return &template{holes: []hole{{expr: expr}}}, err
}

// expressions yields every jq expression of the step, with the template that holds it.
func (s *step) expressions(yield func(*template, hole) bool) {
	for _, t := range []*template{s.condition, s.forEach, s.arguments} {
		if t == nil {
			continue
		}
		for _, h := range t.holes {
			if h.expr != nil && !yield(t, h) {
				return
			}
		}
	}
}
