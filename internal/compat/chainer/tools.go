// Package chainer speaks the tools of mcp-tool-chainer, and the chain tools of
// Tool Box, which grew out of them. It translates, and holds no logic.
package chainer

import (
	"context"
	"encoding/json"
	"strings"

	"toolcrib/internal/catalog"
	"toolcrib/internal/crib"
)

const (
	chainerToolset = "chainer"
	toolhubToolset = "toolhub"
)

// pathSchema leaves toolArgs without a type, since it takes a string or an object.
func pathSchema(moreFields string) string {
	return `"mcpPath":{"type":"array","minItems":1,"description":"The steps, in order","items":{"type":"object","properties":{` +
		`"toolName":{"type":"string"},` +
		`"toolArgs":{"description":"The arguments: a string of JSON, or an object. CHAIN_RESULT stands for the previous step's result"},` +
		`"inputPath":{"type":"string","description":"JSONPath into the previous result"},` +
		`"outputPath":{"type":"string","description":"JSONPath into this step's result"}` + moreFields + `},"required":["toolName"]}}`
}

const transformField = `,"outputTransform":{"type":"string","description":"Reshapes the result, e.g. sqlite→2d, 2d→csv, first, pick:a,b"}`

type adapter struct{ *crib.Crib }

// Tools gives the adapter's tools.
func Tools(c *crib.Crib) []crib.Tool {
	a := adapter{c}
	const none = `{"type":"object","properties":{}}`
	return []crib.Tool{
		tool(chainerToolset, "mcp_chain", "Run tools one after another, passing each result on as CHAIN_RESULT, and give the last result.",
			`{"type":"object","properties":{`+pathSchema("")+`},"required":["mcpPath"]}`, false, crib.Typed(a.mcpChain)),
		tool(chainerToolset, "chainable_tools", "List the names of the tools that mcp_chain can run.", none, true, a.chainable),
		tool(chainerToolset, "discover_tools", "Ask every server for its tools again, and list their names.", none, true, a.discover),
		tool(toolhubToolset, "toolhub_chain", "Run tools one after another, passing each result on as CHAIN_RESULT, with JSONPath and transforms between them.",
			closed(pathSchema(transformField), `"mcpPath"`), false, crib.Typed(a.toolhubChain)),
		tool(toolhubToolset, "toolhub_prepare_chain", "Check a chain without running it, and give each step's schema, related skills and a transform that fits.",
			closed(pathSchema(transformField)+`,"include_skills":{"type":"boolean","default":true},"include_schemas":{"type":"boolean","default":true},`+
				`"include_transforms":{"type":"boolean","default":true}`, `"mcpPath"`), true, crib.Typed(a.prepare)),
		tool(toolhubToolset, "toolhub_build_chain", "Plan a chain of tools for a task, as an mcpPath for toolhub_chain. Runs nothing.",
			closed(buildFields+pathSchema(transformField), ""), true, crib.Typed(a.build)),
		tool(toolhubToolset, "toolhub_execute", "Plan a chain of tools for a task. With execute, and inputs for every open argument, run it too.",
			closed(buildFields+pathSchema(transformField)+executeFields, ""), false, crib.Typed(a.build)),
	}
}

// closed is the schema of a Tool Box tool, which refuses unknown arguments.
func closed(properties, required string) string {
	if required != "" {
		required = `,"required":[` + required + `]`
	}
	return `{"type":"object","properties":{` + properties + `}` + required + `,"additionalProperties":false}`
}

func tool(toolset, name, description, schema string, readOnly bool, run crib.Runner) crib.Tool {
	return crib.Tool{Toolset: toolset, Run: run, Entry: catalog.Entry{
		Name: name, Description: description, InputSchema: json.RawMessage(schema), ReadOnly: readOnly, Conduit: true, Unsearchable: true,
	}}
}

func (a adapter) chainable(ctx context.Context, call catalog.Call) (catalog.Result, error) {
	names, err := a.ChainerNames(ctx, call.Caller)
	return catalog.TextResult(strings.Join(names, ", ")), err
}

func (a adapter) discover(ctx context.Context, call catalog.Call) (catalog.Result, error) {
	if _, err := a.Rediscover(ctx, call.Caller); err != nil {
		return nil, err
	}
	return a.chainable(ctx, call)
}
