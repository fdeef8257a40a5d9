package chainer

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"toolcrib/internal/catalog"
	"toolcrib/internal/chain"
	"toolcrib/internal/chain/plan"
	"toolcrib/internal/crib"
	"toolcrib/internal/schema"
	"toolcrib/internal/wire"
)

const buildFields = `"query":{"type":"string","minLength":2,"maxLength":500,"description":"The task to plan for"},` +
	`"autoChain":{"type":"boolean","default":true},"trace":{"type":"boolean","default":false},`

const executeFields = `,"execute":{"type":"boolean","default":false,"description":"Run the plan"},` +
	`"inputs":{"type":"object","description":"A value for each of the plan's open arguments"}`

type buildArguments struct {
	pathArguments
	Query   string          `json:"query"`
	Execute bool            `json:"execute"`
	Inputs  json.RawMessage `json:"inputs"`
}

type legacyStep struct {
	ToolName        string `json:"toolName"`
	ToolArgs        string `json:"toolArgs"`
	InputPath       string `json:"inputPath,omitempty"`
	OutputTransform string `json:"outputTransform,omitempty"`
}

type flow struct {
	From  string `json:"from"`
	To    string `json:"to"`
	Param string `json:"param,omitempty"`
}

type built struct {
	Success bool `json:"success"`
	Chain   struct {
		Steps          json.RawMessage `json:"steps"`
		ExecutionOrder []string        `json:"executionOrder"`
		DataFlow       []flow          `json:"dataFlow"`
	} `json:"chain"`
	ToolHints      map[string]string `json:"toolHints"`
	Message        string            `json:"message"`
	MCPChainFormat pathArguments     `json:"mcpChainFormat"`

	// Plan is the same chain for run_chain, which can also reach further back than one step.
	Plan   *plan.Plan      `json:"plan,omitempty"`
	Inputs json.RawMessage `json:"inputs,omitempty"`
	// Missing names the inputs without which the plan does not run.
	Missing  []string `json:"missingInputs,omitempty"`
	Executed bool     `json:"executed"`
	*chain.Answer
}

// build plans for a query, or echoes a path. Only toolhub_execute's schema lets Execute through.
func (a adapter) build(ctx context.Context, call catalog.Call, args buildArguments) (catalog.Result, error) {
	b, request := &built{Success: true, ToolHints: map[string]string{}, MCPChainFormat: args.pathArguments}, args.request()
	b.Chain.DataFlow = []flow{}
	var err error
	switch {
	case args.MCPPath != nil:
		b.echo()
	case args.Query == "":
		return nil, catalog.Errorf(catalog.Invalid, `give "query" or "mcpPath"`).WithHint(`"query" is the task in words.`)
	default:
		if b.Plan, err = a.PlanChain(ctx, call.Caller, crib.PlanRequest{Task: args.Query}); catalog.CodeOf(err) == catalog.NotFound {
			if err := a.outline(ctx, call.Caller, args.Query, b); err != nil {
				return nil, err
			}
			return catalog.Reply{Text: b.describeOutline(), Structured: b}.Result(), nil
		} else if err != nil {
			return nil, err
		}
		b.translate(wire.AsObject(args.Inputs))
		request = chain.Request{Steps: catalog.JSON(b.Plan.Steps), Inputs: args.Inputs}
	}
	b.Chain.Steps = b.MCPChainFormat.MCPPath
	for _, name := range b.Chain.ExecutionOrder {
		if entry, err := a.ResolveStep(ctx, call.Caller, name); err == nil {
			b.ToolHints[name] = schema.Signature(name, entry.InputSchema)
		}
	}
	if !args.Execute || len(b.Missing) > 0 {
		return catalog.Reply{Text: b.describe(), Structured: b}.Result(), nil
	}
	if b.Answer, err = a.RunChain(ctx, call, request); err != nil {
		return nil, err
	}
	result := string(b.Result)
	if b.Result[0] == '"' {
		result = wire.Text(b.Result)
	}
	b.Executed, b.Message, b.Result = true, "Ran "+strings.Join(b.Chain.ExecutionOrder, " → ")+".", wire.Quote(result)
	return catalog.Reply{Text: b.Message + "\n" + result, Structured: b, Blocks: b.Blocks}.Result(), nil
}

func (b *built) echo() {
	steps, _ := wire.Elements(b.MCPChainFormat.MCPPath)
	for i, step := range steps {
		name := wire.AsObject(step).Text("toolName")
		if i > 0 && strings.Contains(string(step), chain.Placeholder) {
			b.Chain.DataFlow = append(b.Chain.DataFlow, flow{From: b.Chain.ExecutionOrder[i-1], To: name})
		}
		b.Chain.ExecutionOrder = append(b.Chain.ExecutionOrder, name)
	}
}

// translate writes the plan as an mcpPath. There a step sees only one part of
// the step before, so any other binding is left for the model to fill.
func (b *built) translate(inputs wire.Object) {
	var path []legacyStep
	for i, step := range b.Plan.Steps {
		written := legacyStep{ToolName: step.Tool, OutputTransform: strings.ReplaceAll(step.Transform, "->", "→")}
		var arguments wire.Object
		for _, binding := range step.Bindings {
			value := wire.Quote(chain.Unfilled)
			if binding.Input == "" {
				b.Chain.DataFlow = append(b.Chain.DataFlow, flow{b.Plan.Steps[binding.Source].Tool, step.Tool, binding.Param})
			} else if given := inputs.Get(binding.Input); given != nil {
				value = given
			}
			if selects := jsonPath(binding.Keys); binding.Plain && binding.Source == i-1 && (written.InputPath == "" || written.InputPath == selects) {
				written.InputPath, value = selects, wire.Quote(chain.Placeholder)
			}
			arguments = arguments.With(binding.Param, value)
		}
		if written.ToolArgs = string(arguments.JSON()); written.InputPath == "$" {
			written.InputPath = ""
		}
		path, b.Chain.ExecutionOrder = append(path, written), append(b.Chain.ExecutionOrder, step.Tool)
	}
	b.MCPChainFormat.MCPPath, b.Inputs = catalog.JSON(path), b.Plan.Inputs
	for _, param := range schema.Params(b.Plan.InputSchema) {
		if given := string(inputs.Get(param.Name)); param.Required && (given == "" || given == "null") {
			b.Missing = append(b.Missing, param.Name)
		}
	}
}

func jsonPath(keys []any) string {
	path := "$"
	for _, key := range keys {
		path += "[" + string(catalog.JSON(key)) + "]"
	}
	return path
}

func (b *built) describe() string {
	b.Message = "Nothing was run. Give mcpPath to toolhub_chain"
	if strings.Contains(string(b.Chain.Steps), chain.Unfilled) {
		b.Message += ", with a value in place of each " + chain.Unfilled
	}
	lines := []string{b.Message + "."}
	if b.Plan != nil {
		lines[0] += fmt.Sprintf(` Or call toolhub_execute with the same query, "execute": true and "inputs": %s filled in.`, b.Inputs)
		if len(b.Missing) > 0 {
			lines[0] += " Still open: " + strings.Join(b.Missing, ", ") + "."
		}
		lines = append(lines, b.Plan.Notes...)
	}
	b.Message = lines[0]
	for i, name := range b.Chain.ExecutionOrder {
		lines = append(lines, fmt.Sprintf("%d. %s", i+1, cmp.Or(b.ToolHints[name], name)))
	}
	return strings.Join(append(lines, "mcpPath: "+string(b.Chain.Steps)), "\n")
}
