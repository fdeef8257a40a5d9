package mcpbox

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"toolcrib/internal/authored"
	"toolcrib/internal/catalog"
	"toolcrib/internal/crib"
)

func (a adapter) serverTools() []crib.Tool {
	return []crib.Tool{
		define("list_servers", reads, a.listServers, "List the servers that hold authored Python tools.",
			param{"page", "integer", "From 1."}, param{"page_size", "integer", "50 by default, at most 100."}),
		define("get_server", reads, a.onServer(a.getServer), "Show a server of authored tools: its status, tools, granted hosts and pending requests.", serverID),
		define("create_server", writes, a.createServer,
			"Create a server to hold new Python tools: the first step in writing a tool that is missing. Its tools share its secrets and granted hosts. "+
				"Then call mcpbox_create_tool, mcpbox_request_publish and, once a person has approved, mcpbox_start_server.",
			param{"name*", "string", "Lower-case letters, digits and underscores."}, param{"description", "string", "What its tools are for."}),
		define("delete_server", destroys, a.deleteServer, "Delete a server of authored tools, with its tools, secrets and granted hosts.", serverID),
		define("start_server", writes, a.onServer(a.startServer), "Start a server of authored tools, which makes its approved tools callable as server__tool.", serverID),
		define("stop_server", writes, a.onServer(a.stopServer), "Stop a server of authored tools, which takes its tools out of the catalog.", serverID),
		define("create_server_secret", writes, a.onServer(a.createSecret),
			`Name a secret, such as an API key, that an authored tool reads as secrets["KEY"]. A person sets the value; you never see it.`,
			serverID, param{"key*", "string", "Upper-case letters, digits and underscores."}, param{"description", "string", "Tells the person what to enter."}),
		define("list_server_secrets", reads, a.onServer(a.listSecrets), "List the secrets of a server of authored tools, and whether each has a value yet.", serverID),
	}
}

func serverRow(s authored.Server) reply {
	return reply{"id": s.ID, "name": s.Name, "description": orNull(s.Description), "status": s.Status, "created_at": stamp(s.CreatedAt)}
}

func (a adapter) listServers(ctx context.Context, in arguments) (reply, error) {
	servers, err := a.Servers(ctx)
	page, size := max(1, in.Page), min(max(1, cmp.Or(in.PageSize, 50)), 100)
	rest := servers[min(len(servers), min(page-1, len(servers))*size):]
	return reply{"servers": rows(rest[:min(size, len(rest))], serverRow), "total": len(servers), "page": page, "page_size": size}, err
}

func (a adapter) getServer(ctx context.Context, _ arguments, server authored.Server) (reply, error) {
	tools, err := a.Tools(ctx, server.ID)
	if err != nil {
		return nil, err
	}
	requests, err := a.Requests(ctx)
	waiting := map[catalog.ApprovalKind]int{}
	for _, r := range requests {
		if r.ServerID == server.ID && r.Status == catalog.Pending {
			waiting[r.Kind]++
		}
	}
	answer := serverRow(server)
	answer["allowed_hosts"], answer["default_timeout_ms"] = authored.GrantedHosts(requests, server), server.TimeoutMS
	answer["updated_at"], answer["tools"], answer["tool_count"] = stamp(server.UpdatedAt), rows(tools, toolRow), len(tools)
	answer["pending_requests"] = reply{"modules": waiting[catalog.ApproveModule], "network": waiting[catalog.ApproveHost]}
	return answer, err
}

func (a adapter) createServer(ctx context.Context, in arguments) (reply, error) {
	server, err := a.CreateServer(ctx, in.call.Caller, *in.Name, in.description())
	return done("Created the server "+server.Name+". Add a tool with mcpbox_create_tool.", reply{"id": server.ID, "name": server.Name}), err
}

func (a adapter) deleteServer(ctx context.Context, in arguments) (reply, error) {
	server, err := a.DeleteServer(ctx, in.call.Caller, in.ServerID)
	return done("Deleted the server "+server.Name+" and its tools.", reply{}), err
}

func (a adapter) startServer(ctx context.Context, _ arguments, server authored.Server) (reply, error) {
	tools, err := a.Start(ctx, server.ID)
	var names []string
	for _, tool := range tools {
		names = append(names, catalog.Name(server.Name, tool.Approved.Name))
	}
	return done(fmt.Sprintf("Started %s. You can now call %s.", server.Name, strings.Join(names, ", ")),
		reply{"status": authored.Running, "registered_tools": len(tools)}), err
}

func (a adapter) stopServer(ctx context.Context, _ arguments, server authored.Server) (reply, error) {
	return done("Stopped "+server.Name+".", reply{"status": authored.Stopped}), a.Stop(ctx, server.ID)
}

func (a adapter) createSecret(ctx context.Context, in arguments, server authored.Server) (reply, error) {
	message := fmt.Sprintf("The secret has no value yet. Ask the person to set it, in the admin UI or with `toolcrib secret set %s %s`, "+
		"and not to send it to you.", server.Name, in.Key)
	return done(message, reply{"server_id": server.ID, "key": in.Key, "description": in.Description, "has_value": false}),
		a.DeclareSecret(ctx, server, in.Key, in.description())
}

func (a adapter) listSecrets(ctx context.Context, _ arguments, server authored.Server) (reply, error) {
	secrets, err := a.Secrets(ctx, server)
	return reply{"server_id": server.ID, "server_name": server.Name, "secrets": secrets, "total": len(secrets)}, err
}
