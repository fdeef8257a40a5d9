package mcpbox

import (
	"context"
	"encoding/json"
	"fmt"

	"toolcrib/internal/authored"
	"toolcrib/internal/crib"
)

func (a adapter) sourceTools() []crib.Tool {
	sourceID := param{"source_id*", "string", "The source's id."}
	return []crib.Tool{
		define("add_external_source", writes, a.onServer(a.addSource),
			"Connect a remote MCP server, by URL, as an external source of tools for an authored server. A person must approve its host, and any secret that is sent to it.",
			serverID, param{"name*", "string", "Starts the names of its tools."}, param{"url*", "string", "Its http or https address."},
			param{"auth_type", "string", "none (the default), bearer or header."},
			param{"auth_secret_name", "string", "The key of the server's secret to send."},
			param{"auth_header_name", "string", "For header; Authorization by default."},
			param{"transport_type", "string", "streamable_http (the default) or sse."}),
		define("list_external_sources", reads, a.onServer(a.listSources), "List the external MCP sources of an authored server.", serverID),
		define("discover_external_tools", writes, a.discover, "Ask an external MCP source which tools it has.", sourceID),
		define("import_external_tools", writes, a.importTools,
			"Take discovered tools of an external MCP source in as drafts, which need mcpbox_request_publish like any authored tool.",
			sourceID, param{"tool_names*", "array", "Names from mcpbox_discover_external_tools."}),
	}
}

func sourceRow(s authored.Source) reply {
	return reply{
		"id": s.ID, "name": s.Name, "url": s.URL, "auth_type": s.AuthType, "transport_type": s.Transport,
		"status": s.Status, "tool_count": len(s.Tools), "last_discovered_at": stamp(s.DiscoveredAt),
	}
}

func (a adapter) addSource(ctx context.Context, in arguments, server authored.Server) (reply, error) {
	var spec authored.SourceSpec
	if err := json.Unmarshal(in.call.Arguments, &spec); err != nil {
		return nil, err
	}
	source, waiting, err := a.AddSource(ctx, in.call.Caller, server, spec)
	if err != nil {
		return nil, err
	}
	sentences := []string{"Added the source " + source.Name + ". mcpbox_discover_external_tools lists its tools."}
	answer := sourceRow(source)
	answer["source_id"] = source.ID
	answer["requests"] = rows(waiting, func(r authored.Request) reply {
		sentences = append(sentences, fmt.Sprintf("First, its %s request must be approved.", r.Kind), a.Standing(ctx, r))
		row := requestRow(r, "request_id")
		row["kind"] = r.Kind
		return row
	})
	return done(joinSentences(sentences...), answer), nil
}

func (a adapter) listSources(ctx context.Context, _ arguments, server authored.Server) (reply, error) {
	sources, err := a.Sources(ctx, server)
	return reply{"server_id": server.ID, "server_name": server.Name, "sources": rows(sources, sourceRow), "total": len(sources)}, err
}

func (a adapter) discover(ctx context.Context, in arguments) (reply, error) {
	source, err := a.Discover(ctx, in.SourceID)
	tools := authored.RemoteTools(source)
	return done("Choose among these with mcpbox_import_external_tools.",
		reply{"source_id": source.ID, "source_name": source.Name, "tools": tools, "total": len(tools)}), err
}

func (a adapter) importTools(ctx context.Context, in arguments) (reply, error) {
	drafts, skipped, err := a.Adopt(ctx, in.call.Caller, in.SourceID, in.ToolNames)
	answer := reply{"imported_tools": rows(drafts, toolRow), "count": len(drafts)}
	if skipped != nil {
		answer["skipped_tools"], answer["skipped_count"] = skipped, len(skipped)
	}
	return done(fmt.Sprintf("Drafts made: %d. Submit each with mcpbox_request_publish.", len(drafts)), answer), err
}
