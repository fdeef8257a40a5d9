// Package toolselect speaks the tools of mcp-toolselect. It translates, and holds no logic.
package toolselect

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/crib"
)

type adapter struct{ crib *crib.Crib }

// Tools gives the adapter's tools.
func Tools(c *crib.Crib) []crib.Tool {
	a := adapter{c}
	const texts = `{"type":"array","items":{"type":"string"}}`
	tool := func(entry catalog.Entry, properties, required string, run crib.Runner) crib.Tool {
		entry.InputSchema = json.RawMessage(`{"type":"object","properties":{` + properties + `},"required":[` + required + `]}`)
		entry.Conduit = entry.ReadOnly
		return crib.Tool{Entry: entry, Toolset: "toolselect", Run: run}
	}
	return []crib.Tool{
		tool(catalog.Entry{
			Name: "recommend_tools", ReadOnly: true, Unsearchable: true,
			Description: "Recommend tools for a task, each with a confidence, a priority and a reason.",
		}, `"task":{"type":"string","minLength":1},"max_results":{"type":"integer","minimum":1,"default":5}`, `"task"`, crib.Typed(a.recommend)),
		tool(catalog.Entry{
			Name:        "register_tool",
			Description: "Describe a tool so that it can be recommended. For a tool that is in the catalog already, this adds notes.",
		}, `"name":{"type":"string"},"description":{"type":"string"},"category":{"type":"string"},"strengths":`+texts+`,"use_cases":`+texts,
			`"name","description","category","strengths","use_cases"`, crib.Typed(a.register)),
		tool(catalog.Entry{
			Name:        "record_usage",
			Description: "Report how a tool did at a task, so that recommendations improve. Calls made through toolcrib are recorded without this.",
		}, `"tool":{"type":"string"},"task":{"type":"string"},"success":{"type":"boolean"},`+
			`"duration_ms":{"type":"number","minimum":0,"maximum":1000000000},"notes":{"type":"string"}`, `"tool","task","success"`, crib.Typed(a.record)),
		tool(catalog.Entry{
			Name: "get_tool_stats", ReadOnly: true,
			Description: "Get the usage count, success rate and mean duration of one tool, or of all that were used.",
		}, `"tool":{"type":"string"}`, ``, crib.Typed(a.stats)),
		tool(catalog.Entry{
			Name: "list_tools", ReadOnly: true, Unsearchable: true,
			Description: "List the catalog's tools by category.",
		}, `"category":{"type":"string"}`, ``, crib.Typed(a.list)),
	}
}

// profile is what toolselect knows of a tool beyond its description. It is kept as the entry's Meta.
type profile struct {
	Category  string   `json:"category"`
	Strengths []string `json:"strengths"`
	UseCases  []string `json:"useCases"`
}

func profileOf(entry *catalog.Entry) (p profile) {
	_ = json.Unmarshal(entry.Meta, &p) // other systems' fields, or none, leave it blank
	p.Category = cmp.Or(p.Category, entry.Server, string(entry.Kind))
	return p
}

func (p profile) registration(name, description string) catalog.Registration {
	return catalog.Registration{
		Name: name, Description: description, Meta: catalog.JSON(p), Owns: []string{"category", "strengths", "useCases"},
		Keywords: slices.Concat(p.Strengths, p.UseCases, []string{p.Category}),
	}
}

func (a adapter) register(ctx context.Context, call catalog.Call, args struct {
	Name, Description, Category string
	Strengths                   []string
	UseCases                    []string `json:"use_cases"`
},
) (catalog.Result, error) {
	registered, err := a.crib.Register(ctx, call.Caller, profile{args.Category, args.Strengths, args.UseCases}.registration(args.Name, args.Description))
	if err != nil {
		return nil, err
	}
	action := "updated"
	if registered[0].Added {
		action = "added"
	} else if registered[0].Joined {
		action = "notes added"
	}
	entry, err := a.crib.Resolve(ctx, call.Caller, registered[0].Name)
	name := args.Name // notes on a bare name may be about several tools
	if err == nil {
		name = entry.GivenName()
	}
	return catalog.JSONResult(map[string]any{"success": true, "tool": name, "action": action}), nil
}

func (a adapter) record(ctx context.Context, call catalog.Call, args struct {
	Tool, Task, Notes string
	Success           bool
	DurationMS        float64 `json:"duration_ms"`
},
) (catalog.Result, error) {
	report := crib.Report{Tool: args.Tool, Task: args.Task, Success: args.Success, Duration: duration(args.DurationMS), Notes: args.Notes}
	if _, err := a.crib.Record(ctx, call.Caller, report); err != nil {
		return nil, err
	}
	stats, err := a.statsOf(ctx, call.Caller, args.Tool)
	if err != nil {
		return nil, err
	}
	return catalog.JSONResult(struct {
		Success bool `json:"success"`
		toolStats
	}{true, stats}), nil
}

func duration(ms float64) time.Duration { return time.Duration(ms * float64(time.Millisecond)) }
