package mcpbox

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"toolcrib/internal/authored"
	"toolcrib/internal/catalog"
	"toolcrib/internal/crib"
	"toolcrib/internal/sandbox/netguard"
	"toolcrib/internal/store"
)

func (a adapter) reviewTools() []crib.Tool {
	justification := param{"justification*", "string", "Why it is needed, for the reviewer."}
	return []crib.Tool{
		define("get_server_modules", reads, a.getModules, "List the Python modules that authored tools may import."),
		define("request_publish", writes, a.requestPublish, "Submit a draft or rejected authored tool for a person's review and approval.",
			toolID, param{"notes", "string", "For the reviewer."}),
		define("request_module", writes, a.onTool(a.requestModule),
			"Ask a person to let authored tools import a Python module. A third-party package is installed from PyPI once it is approved.",
			toolID, param{"module_name*", "string", "The name that the code imports."}, justification,
			param{"package", "string", "The PyPI package, if its name differs."}),
		define("request_network_access", writes, a.requestNetwork, "Ask a person to let an authored tool, and the others of its server, send HTTP requests to a host.",
			param{"tool_id", "string", "The tool that needs it. Give this, tool_ids or server_id."},
			param{"host*", "string", "One exact host name or IP address."}, justification, param{"port", "integer", "Without it, any port."},
			param{"tool_ids", "array", "Several tools of one server."}, param{"server_id", "string", "For a server with no tool yet."}),
		define("get_tool_status", reads, a.onTool(a.getStatus),
			"Check whether an authored tool and its module and network requests were approved or rejected, and why.", toolID),
		define("list_pending_requests", reads, a.listPending, "List the authored tools, modules and hosts that wait for a person's approval."),
	}
}

func (a adapter) getModules(ctx context.Context, _ arguments) (reply, error) {
	allowed, err := a.Modules(ctx)
	defaults := authored.DefaultModules()
	return reply{
		"is_custom_config": !slices.Equal(allowed, defaults), "allowed_modules": append([]string{}, allowed...), "default_modules": defaults,
		"total_allowed": len(allowed),
		"description":   "Every authored tool may import these modules and their submodules. Ask for another with mcpbox_request_module.",
	}, err
}

func (a adapter) requestPublish(ctx context.Context, in arguments) (reply, error) {
	tool, err := a.Publish(ctx, in.call.Caller, in.ToolID, in.Notes)
	return a.saved(ctx, "Submitted", tool, err)
}

// requestRow has a request's id, status and what it asks for.
func requestRow(r authored.Request, idKey string) reply {
	row := reply{idKey: r.ID, "status": r.Status}
	if r.Kind == catalog.ApproveModule {
		row["module_name"] = r.Subject
	} else if target, err := netguard.ParseTarget(r.Subject); err == nil && r.Kind == catalog.ApproveHost {
		row["host"], row["port"] = target.Host, orNull(target.Port)
	}
	return row
}

func (a adapter) requestModule(ctx context.Context, in arguments, tool authored.Tool) (reply, error) {
	request, err := a.RequestModule(ctx, in.call.Caller, tool, in.Module, in.Package, in.Justification)
	if err != nil {
		return nil, err
	}
	return done("Requested the module "+request.Subject+". "+a.Standing(ctx, request), requestRow(request, "request_id")), nil
}

func (a adapter) requestNetwork(ctx context.Context, in arguments) (reply, error) {
	server, tools, err := a.askers(ctx, in)
	if err != nil {
		return nil, err
	}
	asker := append(tools, authored.Tool{})[0]
	request, err := a.RequestHost(ctx, in.call.Caller, server, asker.ID, in.Host, in.Port, in.Justification)
	if err != nil {
		return nil, err
	}
	answer := requestRow(request, "request_id")
	answer["tools"] = rows(tools, func(t authored.Tool) reply { return reply{"id": t.ID, "name": t.Current.Name} })
	return done(joinSentences("Requested access to "+request.Subject+".", a.HostCaveat(request.Subject), a.Standing(ctx, request)), answer), nil
}

// askers gives the tools that a network request names, and their one server.
func (a adapter) askers(ctx context.Context, in arguments) (server authored.Server, tools []authored.Tool, err error) {
	if in.ServerID != "" {
		if server, err = a.Server(ctx, in.ServerID); err != nil {
			return server, nil, err
		}
	}
	for _, id := range slices.DeleteFunc(append([]string{in.ToolID}, in.ToolIDs...), func(id string) bool { return id == "" }) {
		tool, err := a.Tool(ctx, id)
		if err != nil {
			return server, nil, err
		}
		if server.ID != "" && server.ID != tool.Server.ID {
			return server, nil, catalog.Errorf(catalog.Invalid, "the tools belong to different servers").WithHint("Make one request for each server.")
		}
		server, tools = tool.Server, append(tools, tool)
	}
	if server.ID == "" {
		err = catalog.Errorf(catalog.Invalid, "tool_id is missing").WithHint("Give tool_id, tool_ids or server_id.")
	}
	return server, tools, err
}

// rejection is null unless the last verdict was against: a rejection, or a revocation with its reason.
func rejection(review store.Review) any {
	if review.Status == catalog.Approved {
		return nil
	}
	return orNull(review.Reason)
}

func (a adapter) getStatus(ctx context.Context, _ arguments, tool authored.Tool) (reply, error) {
	requests, err := a.Requests(ctx)
	of := func(kind catalog.ApprovalKind) []reply {
		return rows(requests, func(r authored.Request) reply {
			// A host is granted to all the tools of a server, whichever asked.
			if r.Kind != kind || r.ToolID != tool.ID && (kind != catalog.ApproveHost || r.ServerID != tool.Server.ID) {
				return nil
			}
			row := requestRow(r, "id")
			row["rejection_reason"], row["created_at"] = rejection(r.Review), stamp(r.RequestedAt)
			return row
		})
	}
	var approval store.Review
	if tool.Status == catalog.Approved {
		approval = tool.Review
	}
	return reply{
		"tool_id": tool.ID, "name": tool.Current.Name, "approval_status": authored.StatusText(tool.Status), "created_by": tool.CreatedBy,
		"approval_requested_at": stamp(tool.RequestedAt), "approved_at": stamp(approval.DecidedAt), "approved_by": orNull(approval.DecidedBy),
		"rejection_reason": rejection(tool.Review), "publish_notes": orNull(tool.Notes),
		"module_requests": of(catalog.ApproveModule), "network_access_requests": of(catalog.ApproveHost),
		"current_version": tool.Current.Number, "approved_version": orNull(tool.ApprovedVersion), "message": a.NextStep(ctx, tool),
	}, err
}

func (a adapter) listPending(ctx context.Context, _ arguments) (reply, error) {
	servers, errServers := a.Servers(ctx)
	tools, errTools := a.Tools(ctx, "")
	requests, errRequests := a.Requests(ctx)
	names := map[string]string{}
	for _, server := range servers {
		names[server.ID] = server.Name
	}
	waitingTools := rows(tools, func(t authored.Tool) reply {
		if names[t.ID] = t.Current.Name; t.Status != catalog.Pending {
			return nil
		}
		return reply{"id": t.ID, "name": t.Current.Name, "server_name": t.Server.Name, "requested_at": stamp(t.RequestedAt)}
	})
	waiting := func(kind catalog.ApprovalKind) []reply {
		return rows(requests, func(r authored.Request) reply {
			if r.Kind != kind || r.Status != catalog.Pending {
				return nil
			}
			row := reply{"tool_name": orNull(names[r.ToolID]), "server_name": orNull(names[r.ServerID])}
			maps.Copy(row, requestRow(r, "id"))
			return row
		})
	}
	modules, hosts, secrets := waiting(catalog.ApproveModule), waiting(catalog.ApproveHost), waiting(catalog.ApproveSecretUse)
	total := len(waitingTools) + len(modules) + len(hosts) + len(secrets)
	answer := reply{
		"pending_tools": waitingTools, "pending_module_requests": modules, "pending_network_requests": hosts, "pending_secret_requests": secrets,
		"summary": reply{"tools": len(waitingTools), "modules": len(modules), "network": len(hosts), "secrets": len(secrets), "total": total},
	}
	if total > 0 {
		answer["message"] = "Tell the person that these wait for their review at " + a.crib.Link(ctx, "/approvals")
	}
	return answer, cmp.Or(errServers, errTools, errRequests)
}
