package mcpbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"toolcrib/internal/authored"
	"toolcrib/internal/catalog"
	"toolcrib/internal/crib"
	"toolcrib/internal/schema"
)

const codeGuide = "Python with `async def main(...)`. Its typed parameters and docstring give the input schema, and what it returns is the result, as JSON. " +
	"Globals: `http` (httpx-style: `await http.get(url)`; hosts need mcpbox_request_network_access), `secrets[\"KEY\"]`, " +
	"`await tools.call(name, **args)` for declared_tools, `json`, `datetime`, `arguments`, `print`. " +
	"Imports beyond mcpbox_get_server_modules need mcpbox_request_module. It cannot reach the user's files, start processes or open sockets."

func (a adapter) codeTools() []crib.Tool {
	description := param{"description", "string", "What the tool does, for search and for the reviewer."}
	declared := param{"declared_tools", "array", "The catalog tools that the code calls with tools.call."}
	timeout := param{"timeout_ms", "integer", "1000 to 300000; 30000 by default."}
	return []crib.Tool{
		define("list_tools", reads, a.onServer(a.listTools), "List the authored tools of one server, drafts included.", serverID),
		define("get_tool", reads, a.onTool(a.getTool), "Show an authored tool's Python code, input schema and version.", toolID),
		askedAs(define("create_tool", writes, a.createTool,
			"Write a new custom tool in Python, when no existing tool fits. It needs a server from mcpbox_create_server, "+
				"and is a draft until you call mcpbox_request_publish and a person approves it.",
			serverID, param{"name*", "string", "Lower-case letters, digits and underscores."}, param{"python_code*", "string", codeGuide},
			description, declared, timeout),
			"write a tool", "author a Python tool", "build a missing tool", "make a tool", "add a custom tool"),
		define("update_tool", writes, a.updateTool,
			"Edit an authored tool. A change of code, name, description or declared tools needs review; the approved version serves meanwhile.",
			toolID, param{"name", "string", "A new name."}, description, param{"python_code", "string", "The whole new code."},
			param{"enabled", "boolean", "False takes the tool out of the catalog."}, declared, timeout,
			param{"notes", "string", "Why it changed, for the reviewer."}),
		define("delete_tool", destroys, a.deleteTool, "Delete an authored tool, with its versions and logs.", toolID),
		define("validate_code", reads, a.validateCode, "Check the syntax of an authored tool's Python code and show its input schema, without running or saving it.",
			param{"code*", "string", "The code, as for mcpbox_create_tool."}),
		define("test_code", writes, a.testCode,
			"Test an authored tool: run its newest version in the sandbox, even if its server is stopped. That version must be approved first, unless tools are auto-approved.",
			toolID, param{"arguments", "object", "The arguments of main."}),
		define("list_tool_versions", reads, a.onTool(a.listVersions), "List the version history of an authored tool, newest first.", toolID),
		define("rollback_tool", writes, a.rollback,
			"Roll an authored tool back to an earlier version. That adds a new version, which needs review; the approved one serves meanwhile.",
			toolID, param{"version*", "integer", "The version to copy."}),
		define("get_tool_logs", reads, a.onTool(a.getLogs), "Show an authored tool's recent runs: arguments, results, errors and printed output.",
			toolID, param{"limit", "integer", "10 by default, at most 50."}),
	}
}

func toolRow(t authored.Tool) reply {
	kind := "python_code"
	if t.Current.SourceID != "" {
		kind = "mcp_passthrough"
	}
	return reply{
		"id": t.ID, "name": t.Current.Name, "description": orNull(t.Current.Description), "enabled": t.Current.Enabled,
		"tool_type": kind, "approval_status": authored.StatusText(t.Status),
	}
}

func (a adapter) listTools(ctx context.Context, _ arguments, server authored.Server) (reply, error) {
	tools, err := a.Tools(ctx, server.ID)
	return reply{"server_id": server.ID, "server_name": server.Name, "tools": rows(tools, toolRow), "total": len(tools)}, err
}

func (a adapter) getTool(_ context.Context, _ arguments, tool authored.Tool) (reply, error) {
	answer, v := toolRow(tool), tool.Current
	answer["server_id"], answer["timeout_ms"], answer["input_schema"] = tool.Server.ID, authored.TimeoutMS(tool), v.Schema
	answer["current_version"], answer["approved_version"] = v.Number, orNull(tool.ApprovedVersion)
	answer["python_code"], answer["declared_tools"] = orNull(v.Code), append([]string{}, v.Declared...)
	return answer, nil
}

// saved words the outcome of a change, with what the agent should do next.
func (a adapter) saved(ctx context.Context, verb string, tool authored.Tool, err error) (reply, error) {
	if err != nil {
		return nil, err
	}
	status := authored.StatusText(tool.Status)
	sentences := []string{fmt.Sprintf("%s %s; version %d is %s.", verb, authored.FullName(tool), tool.Current.Number, status)}
	if tool.Approved != nil && tool.Status != catalog.Approved {
		sentences = append(sentences, fmt.Sprintf("Version %d stays in use until this one is approved.", tool.ApprovedVersion))
	}
	sentences = append(sentences, a.missingModules(ctx, tool.Current.Imports), a.NextStep(ctx, tool))
	return done(joinSentences(sentences...), reply{
		"id": tool.ID, "tool_id": tool.ID, "name": tool.Current.Name, "status": status, "current_version": tool.Current.Number,
	}), nil
}

func joinSentences(sentences ...string) string {
	return strings.Join(strings.Fields(strings.Join(sentences, " ")), " ")
}

// missingModules is only advice: a run refuses these imports anyway.
func (a adapter) missingModules(ctx context.Context, imports []string) string {
	allowed, err := a.Modules(ctx)
	if lacking := allowed.Lacks(imports); err == nil && lacking != nil {
		return "It imports " + strings.Join(lacking, ", ") + ", which must be allowed through mcpbox_request_module."
	}
	return ""
}

func (a adapter) createTool(ctx context.Context, in arguments) (reply, error) {
	tool, err := a.CreateTool(ctx, in.call.Caller, in.ServerID, in.Change)
	return a.saved(ctx, "Created", tool, err)
}

func (a adapter) updateTool(ctx context.Context, in arguments) (reply, error) {
	tool, err := a.UpdateTool(ctx, in.call.Caller, in.ToolID, in.Change)
	return a.saved(ctx, "Updated", tool, err)
}

func (a adapter) rollback(ctx context.Context, in arguments) (reply, error) {
	tool, err := a.Rollback(ctx, in.call.Caller, in.ToolID, in.Version)
	return a.saved(ctx, "Rolled back", tool, err)
}

func (a adapter) deleteTool(ctx context.Context, in arguments) (reply, error) {
	tool, err := a.DeleteTool(ctx, in.call.Caller, in.ToolID)
	return done("Deleted "+authored.FullName(tool)+".", reply{}), err
}

func (a adapter) validateCode(ctx context.Context, in arguments) (reply, error) {
	analysis, err := a.Analyse(ctx, in.Source)
	answer := reply{"valid": true, "has_main": err == nil, "error": nil, "parameters": rows(schema.Params(analysis.Schema), func(p schema.Param) reply {
		return reply{"name": p.Name, "type": cmp.Or(append(slices.DeleteFunc(p.Types, func(name string) bool { return name == "null" }), "any")...)}
	})}
	if errors.Is(err, authored.ErrNoMain) {
		answer["message"] = catalog.Explain(err)
		return answer, nil
	}
	answer["input_schema"] = analysis.Schema
	answer["message"] = joinSentences("The code is valid.", a.missingModules(ctx, analysis.Imports))
	return answer, err
}

func (a adapter) testCode(ctx context.Context, in arguments) (reply, error) {
	call := in.call
	call.Arguments = in.Arguments
	report, err := a.Test(ctx, in.ToolID, call)
	if err != nil {
		return nil, err
	}
	answer := reply{
		"success": report.Error == "", "result": report.Value, "error": orNull(report.Error),
		"stdout": report.Printed, "duration_ms": report.Duration.Milliseconds(),
	}
	if report.Error == "" {
		return answer, nil
	}
	answer["error_detail"] = report.Detail
	return nil, &catalog.Error{Code: catalog.Failed, Message: report.Explanation(), Data: answer}
}

func (a adapter) listVersions(ctx context.Context, _ arguments, tool authored.Tool) (reply, error) {
	versions, err := a.Versions(ctx, tool)
	return reply{
		"tool_id": tool.ID, "tool_name": tool.Current.Name, "current_version": tool.Current.Number,
		"approved_version": orNull(tool.ApprovedVersion), "total_versions": len(versions),
		"versions": rows(versions, func(v authored.Version) reply {
			return reply{"version": v.Number, "change_summary": v.Summary, "change_source": v.Origin, "created_at": stamp(v.CreatedAt)}
		}),
	}, err
}

func (a adapter) getLogs(ctx context.Context, in arguments, tool authored.Tool) (reply, error) {
	runs, err := a.Runs(ctx, in.call.Caller, tool)
	shown := runs[:min(len(runs), max(1, cmp.Or(in.Limit, 10)), 50)]
	return reply{"tool_id": tool.ID, "tool_name": tool.Current.Name, "total": len(runs), "logs": rows(shown, func(r authored.Run) reply {
		return reply{
			"id": r.ID, "success": r.Error == "", "duration_ms": r.DurationMS, "error": orNull(r.Error), "input_args": r.Arguments,
			"result": r.Result, "stdout": orNull(r.Printed), "executed_by": r.Caller, "created_at": stamp(r.At), "is_test": r.Test, "version": r.Version,
		}
	})}, err
}
