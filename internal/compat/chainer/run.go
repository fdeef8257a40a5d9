package chainer

import (
	"context"
	"encoding/json"
	"errors"

	"toolcrib/internal/catalog"
	"toolcrib/internal/chain"
	"toolcrib/internal/wire"
)

type pathArguments struct {
	MCPPath json.RawMessage `json:"mcpPath"`
}

func (p pathArguments) request() chain.Request { return chain.Request{Steps: p.MCPPath, MCPPath: true} }

type traceLine struct {
	Step     int     `json:"step"`
	ToolName string  `json:"toolName"`
	Status   string  `json:"status"`
	MS       float64 `json:"ms"`
}

// traceLines calls a step that did not complete "starting", as Tool Box does.
func (p pathArguments) traceLines(trace []chain.Trace) []traceLine {
	steps, _ := wire.Elements(p.MCPPath)
	lines := make([]traceLine, len(trace))
	for i, step := range trace {
		lines[i] = traceLine{i + 1, step.Tool, "starting", step.MS}
		if i < len(steps) {
			lines[i].ToolName = wire.AsObject(steps[i]).Text("toolName")
		}
		if step.Status == chain.StepOK {
			lines[i].Status = "completed"
		}
	}
	return lines
}

func (a adapter) mcpChain(ctx context.Context, call catalog.Call, args pathArguments) (catalog.Result, error) {
	answer, err := a.RunChain(ctx, call, args.request())
	if err != nil {
		return nil, err
	}
	return catalog.Reply{Text: wire.Text(answer.Result), Blocks: answer.Blocks}.Result(), nil
}

func (a adapter) toolhubChain(ctx context.Context, call catalog.Call, args pathArguments) (catalog.Result, error) {
	answer, err := a.RunChain(ctx, call, args.request())
	if needs, ok := errors.AsType[*chain.NeedsTransform](err); ok {
		return args.handBack(needs), nil
	}
	if failure, ok := errors.AsType[*catalog.Error](err); ok {
		trace, _ := failure.Data["trace"].([]chain.Trace)
		return nil, failure.With("success", false).With("trace", args.traceLines(trace))
	}
	if err != nil {
		return nil, err
	}
	return catalog.Reply{Text: wire.Text(answer.Result), Blocks: answer.Blocks, Structured: struct {
		Success bool            `json:"success"`
		Result  json.RawMessage `json:"result"`
		Trace   []traceLine     `json:"trace"`
		RunID   string          `json:"run_id"`
	}{true, answer.Result, args.traceLines(answer.Trace), answer.RunID}}.Result(), nil
}

func (p pathArguments) handBack(needs *chain.NeedsTransform) catalog.Result {
	steps, _ := wire.Elements(p.MCPPath)
	return catalog.JSONResult(struct {
		Status         string            `json:"status"`
		CompletedSteps int               `json:"completedSteps"`
		TotalSteps     int               `json:"totalSteps"`
		CurrentData    json.RawMessage   `json:"currentData"`
		Hint           string            `json:"hint"`
		RemainingSteps []json.RawMessage `json:"remainingSteps"`
	}{
		"needs_ai_transform", needs.Completed, len(steps), needs.Data,
		"The chain paused: " + needs.Cause + ". Reshape currentData, put it in place of " + chain.Placeholder +
			" in the first of remainingSteps, and run those.",
		steps[needs.Completed:],
	})
}
