package web

import (
	"net/url"
	"slices"

	"toolcrib/internal/authored"
	"toolcrib/internal/catalog"
	"toolcrib/internal/store"
	"toolcrib/internal/upstream"
)

const oauthCallback = "/oauth/callback"

func serverPages() []page {
	return []page{
		{path: "/servers", template: "servers", load: loadServers, actions: map[string]action{"add": addServers}},
		{path: "/servers/{name}", template: "server", load: loadServer, actions: withSecrets(map[string]action{
			"enable": enableServer, "disable": enableServer, "restart": restartServer, "sync": syncServer, "remove": removeServer,
			"oauth-login": startOAuth, "oauth-logout": endOAuth,
		})},
		{path: "/servers/{name}/edit", template: "server_entry", load: loadServerEntry, actions: map[string]action{"save": editServer}},
		{path: oauthCallback, serve: finishOAuth},
	}
}

func loadServers(r *request) (any, error) {
	upstreams, err := r.crib.Servers(r.ctx)
	if err != nil {
		return nil, err
	}
	upstreams = slices.Concat(troubled(upstreams), slices.DeleteFunc(slices.Clone(upstreams), needsAPerson))
	written, err := r.crib.Authored().Servers(r.ctx)
	// A server's own fault is in its row.
	faults := slices.DeleteFunc(slices.Clone(r.crib.Faults(r.ctx)), func(f catalog.Fault) bool {
		return slices.ContainsFunc(upstreams, func(s upstream.Status) bool {
			return s.Name == f.Subject && (s.Reason == f.Cause || s.State == upstream.Unlisted && s.Hint == f.Hint)
		})
	})
	return struct {
		Upstreams []upstream.Status
		Authored  []authored.Server
		Faults    []catalog.Fault
	}{upstreams, written, faults}, err
}

func needsAPerson(s upstream.Status) bool {
	return s.State == upstream.Failing || s.State == upstream.NeedsLogin
}

func troubled(servers []upstream.Status) []upstream.Status {
	return slices.DeleteFunc(slices.Clone(servers), func(s upstream.Status) bool { return !needsAPerson(s) })
}

type serverPage struct {
	upstream.Status
	Remote  bool
	Log     []store.LogLine
	Secrets secretList
}

func loadServer(r *request) (any, error) {
	const logLines = 200
	name := r.PathValue("name")
	status, err := r.crib.Server(r.ctx, name)
	if err != nil {
		return nil, err
	}
	p := serverPage{Status: status, Remote: r.crib.Config().Servers[name].URL != ""}
	if p.Log, err = r.crib.ServerLog(r.ctx, name, 0, logLines); err != nil {
		return nil, err
	}
	p.Secrets, err = r.secretsOf(name)
	return p, err
}

func loadServerEntry(r *request) (any, error) {
	name := r.PathValue("name")
	entry, err := r.crib.ServerEntry(r.ctx, name)
	text := verbatim(escapeHidden(entry.Text))
	if r.PostForm.Has("entry") {
		text, entry.Version = verbatim(r.posted("entry")), r.posted("version")
	}
	return struct {
		Name          string
		Text, Version verbatim
	}{name, text, verbatim(entry.Version)}, err
}

func editServer(r *request) (reply, error) {
	name := r.PathValue("name")
	return reply{to: pathTo("servers", name), notice: "The entry is saved."}, r.crib.EditServer(r.ctx, r.who(), name, r.posted("version"), r.posted("entry"))
}

func enableServer(r *request) (reply, error) {
	verb := r.posted("do")
	return reply{notice: "The server is " + verb + "d."}, r.crib.EnableServer(r.ctx, r.who(), r.PathValue("name"), verb == "enable")
}

func restartServer(r *request) (reply, error) {
	if err := r.crib.RestartServer(r.ctx, r.who(), r.PathValue("name")); err != nil {
		return reply{}, err
	}
	return reply{notice: "The server has restarted."}, r.crib.SyncServer(r.ctx, r.PathValue("name"))
}

func syncServer(r *request) (reply, error) {
	return reply{notice: "The server's lists are up to date."}, r.crib.SyncServer(r.ctx, r.PathValue("name"))
}

func removeServer(r *request) (reply, error) {
	name := r.PathValue("name")
	return reply{to: "/servers", notice: "Removed " + name + ". Its secrets are kept."}, r.crib.RemoveServer(r.ctx, r.who(), name)
}

// startOAuth answers with a link. The person sees where it leads, and forms stay confined to this site.
func startOAuth(r *request) (reply, error) {
	address, err := r.crib.StartLogin(r.ctx, r.PathValue("name"), r.origin()+oauthCallback)
	if err != nil {
		return reply{}, err
	}
	parsed, err := url.Parse(address)
	if err != nil {
		return reply{}, err
	}
	return reply{outcome: link{Label: parsed.Host, Address: verbatim(address)}}, nil
}

// finishOAuth needs no form token: the answer's state ties it to a login that was begun here.
func finishOAuth(r *request) error {
	name, err := r.crib.FinishLogin(r.ctx, r.who(), r.URL.Query())
	if err != nil {
		return err
	}
	_ = r.crib.SyncServer(r.ctx, name) // the server's page says why, if it fails
	r.redirect(reply{to: pathTo("servers", name), notice: "Logged in to " + name + "."})
	return nil
}

func endOAuth(r *request) (reply, error) {
	had, err := r.crib.Logout(r.ctx, r.who(), r.PathValue("name"))
	if !had {
		return reply{notice: "There was no login to forget."}, err
	}
	return reply{notice: "The login is forgotten."}, err
}
