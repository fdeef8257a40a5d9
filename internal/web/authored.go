package web

import (
	"strconv"

	"toolcrib/internal/authored"
	"toolcrib/internal/catalog"
)

func authoredPages() []page {
	return []page{{path: "/authored/{id}", template: "authored", load: loadAuthored, actions: withSecrets(map[string]action{
		"start": startAuthored, "stop": stopAuthored, "delete": deleteAuthored,
		"enable-tool": enableTool, "disable-tool": enableTool, "delete-tool": deleteTool,
	})}}
}

type authoredPage struct {
	authored.Server
	Tools   []authoredTool
	Hosts   []string
	Sources []authored.Source
	Secrets secretList
}

type authoredTool struct {
	authored.Tool
	// Entry is its name in the catalog, or "" while it is not there.
	Entry string
}

func loadAuthored(r *request) (any, error) {
	service := r.crib.Authored()
	server, err := service.Server(r.ctx, r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	p := authoredPage{Server: server}
	if p.Tools, err = r.authoredTools(server); err != nil {
		return nil, err
	}
	requests, err := service.Requests(r.ctx)
	if p.Hosts = authored.GrantedHosts(requests, server); err != nil {
		return nil, err
	}
	if p.Sources, err = service.Sources(r.ctx, server); err != nil {
		return nil, err
	}
	p.Secrets, err = r.secretsOf(server.Name)
	return p, err
}

func (r *request) authoredTools(server authored.Server) (listed []authoredTool, err error) {
	snapshot, err := r.crib.Snapshot(r.ctx)
	if err != nil {
		return nil, err
	}
	names := map[string]string{}
	for _, entry := range snapshot.Entries {
		if entry.Kind == catalog.KindAuthored {
			names[entry.Ref] = entry.Name
		}
	}
	tools, err := r.crib.Authored().Tools(r.ctx, server.ID)
	for _, tool := range tools {
		listed = append(listed, authoredTool{tool, names[tool.ID]})
	}
	return listed, err
}

func startAuthored(r *request) (reply, error) {
	ready, err := r.crib.Authored().Start(r.ctx, r.PathValue("id"))
	return reply{notice: "Started, with " + counted(len(ready), "tool") + "."}, r.auditedServer(err, "start authored server")
}

func stopAuthored(r *request) (reply, error) {
	err := r.crib.Authored().Stop(r.ctx, r.PathValue("id"))
	return reply{notice: "Stopped. Its tools have left the catalog."}, r.auditedServer(err, "stop authored server")
}

func (r *request) auditedServer(err error, action string) error {
	if err != nil {
		return err
	}
	server, err := r.crib.Authored().Server(r.ctx, r.PathValue("id"))
	return r.audited(err, action, server.Name)
}

// deleter puts the login's name where the service takes the audit log's from.
func (r *request) deleter() catalog.Caller { return catalog.Caller{ID: r.who(), Person: true} }

func deleteAuthored(r *request) (reply, error) {
	server, err := r.crib.Authored().DeleteServer(r.ctx, r.deleter(), r.PathValue("id"))
	return reply{to: "/servers", notice: "Deleted " + server.Name + "."}, err
}

func deleteTool(r *request) (reply, error) {
	tool, err := r.crib.Authored().DeleteTool(r.ctx, r.deleter(), r.posted("tool"))
	return reply{notice: "Deleted " + tool.Current.Name + "."}, err
}

func enableTool(r *request) (reply, error) {
	verb := "disable"
	if r.posted("do") == "enable-tool" {
		verb = "enable"
	}
	tool, err := r.crib.Authored().UpdateTool(r.ctx, caller(), r.posted("tool"), authored.Change{Enabled: new(verb == "enable")})
	return reply{notice: "The tool is " + verb + "d."}, r.audited(err, verb+" authored tool", authored.FullName(tool))
}

func rollBack(r *request) (reply, error) {
	number, _ := strconv.Atoi(r.posted("version")) // there is no version 0
	tool, err := r.crib.Authored().Rollback(r.ctx, caller(), r.posted("tool"), number)
	return reply{to: pathTo("approvals", tool.ID), notice: "That version is the newest again."}, r.audited(err, "roll back authored tool", authored.FullName(tool))
}
