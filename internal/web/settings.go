package web

import (
	"maps"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
)

func settingsPages() []page {
	onOff := []string{"true", "On", "false", "Off"}
	review := []string{config.RequireApproval, "Wait for a person", config.AutoApprove, "Approve automatically"}
	enabled := []string{config.Enabled, "On", config.Disabled, "Off"}
	return []page{
		settingsPage("/settings", "settings", nil, nil,
			setting{Key: "settings.tool_approval_mode", Label: "Tools that agents write", Help: "A new tool, and each edit of one.", options: review},
			setting{Key: "settings.module_approval_mode", Label: "Python modules", Help: "An agent's request to import a module that is not on the list.", options: review},
			setting{
				Key: "settings.network_access_policy", Label: "Network hosts", Help: "Where authored tools may send requests, and so their secrets.",
				options: []string{config.RequireApproval, "Only approved hosts", config.AllowAllPublic, "Every public host"},
			},
			setting{Key: "holdChangedTools", Label: "Hold changed tools", Help: "Refuse a server's tool whose description or schema changed, until you approve the change.", options: onOff},
			setting{Key: "settings.remote_tool_editing", Label: "Remote editing", Help: "Let callers with an access token write and edit tools.", options: enabled},
			setting{Key: "settings.redact_secrets_in_output", Label: "Redact results", Help: "Replace known secrets in what tools give to agents.", options: enabled},
			setting{Key: "learning", Label: "Learning", Help: "Let the outcomes of calls change the ranking of searches.", options: onOff},
			setting{Key: "settings.log_retention_days", Label: "Days of logs", Help: "How long calls and searches are kept. The audit log is kept for good."},
		),
		settingsPage("/settings/policy", "policy", loadRules, nil,
			setting{Key: "policy.deny", Label: "Deny", Help: "Never found and never run. Deny beats ask.", List: true},
			setting{Key: "policy.ask", Label: "Ask", Help: "Each call waits for your approval. Ask beats allow.", List: true},
			setting{Key: "policy.allow", Label: "Allow", Help: "Runs at once, whatever the default.", List: true},
			setting{Key: "policy.default", Label: "Everything else", Help: "For what no pattern covers.", options: []string{"allow", "Allow", "ask", "Ask", "deny", "Deny"}},
		),
		settingsPage("/settings/modules", "modules", loadModules, nil,
			setting{Key: modulesKey, Label: "Allowed modules", Help: "What every authored tool may import, one a line. A module covers those below it, and * covers all.", List: true},
			setting{Key: "sandbox.allowLocal", Label: "Local addresses", Help: "Exact host:port pairs on this machine that a tool may be granted, one a line.", List: true},
		),
		settingsPage("/settings/login", "password", loadLogin, map[string]action{"set-password": setPassword},
			setting{
				Key: onlyHereKey, Label: "Approve only here", options: onOff,
				Help: "For when your agent has a shell. The command line can no longer approve, and a login by one-time link can only look, try tools, reject and revoke.",
			},
		),
		{path: "/settings/tokens", template: "tokens", load: loadTokens, actions: map[string]action{"create": createToken, "revoke": revokeToken}},
		{path: "/settings/secrets", template: "all_secrets", load: loadAllSecrets, actions: withSecrets(map[string]action{})},
		{path: "/settings/data", template: "data", load: func(*request) (any, error) { return nil, nil }, actions: map[string]action{"import": importFile, "forget": forget}},
		{path: "/export/{what}", serve: serveExport},
	}
}

// settingsPage is a form of settings, with whatever more and actions add to it.
func settingsPage(path, template string, more func(*request) (any, error), actions map[string]action, settings ...setting) page {
	p := page{path: path, template: template, actions: map[string]action{"save": func(r *request) (reply, error) { return saveSettings(r, settings) }}}
	maps.Copy(p.actions, actions)
	p.load = func(r *request) (_ any, err error) {
		data := struct {
			Settings []setting
			More     any
		}{Settings: r.filledIn(settings)}
		if more != nil {
			data.More, err = more(r)
		}
		return data, err
	}
	return p
}

// loadRules counts the entries under each rule, which shows whether a pattern took.
func loadRules(r *request) (any, error) {
	snapshot, err := r.crib.Snapshot(r.ctx)
	if err != nil {
		return nil, err
	}
	counts := map[string]int{}
	for _, entry := range snapshot.Entries {
		if entry.Kind != catalog.KindManagement {
			counts[string(r.crib.Rule(caller(), entry))]++
		}
	}
	return counts, nil
}

func loadModules(r *request) (any, error) {
	requests, err := r.crib.Approvals(r.ctx)
	var approved []catalog.Approval
	for _, request := range requests {
		if request.Kind == catalog.ApproveModule && request.Status == catalog.Approved {
			approved = append(approved, request)
		}
	}
	return approved, err
}

func loadLogin(r *request) (any, error) {
	isSet, err := r.crib.HasPassword(r.ctx)
	return struct{ IsSet, NeedsOld bool }{isSet, r.session.WithPassword}, err
}
