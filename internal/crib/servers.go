package crib

import (
	"context"
	"maps"
	"net/url"
	"slices"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/store"
	"toolcrib/internal/upstream"
	"toolcrib/internal/upstream/oauth"
)

// Servers describes every upstream, in order of name. It starts none. This
// file's methods are for a person's fronts; no MCP tool may reach those that change something.
func (c *Crib) Servers(ctx context.Context) ([]upstream.Status, error) {
	statuses, err := c.upstreams.pool.Statuses(ctx)
	return statuses, storeError(err)
}

// Server describes one upstream.
func (c *Crib) Server(ctx context.Context, name string) (upstream.Status, error) {
	statuses, err := c.Servers(ctx)
	if err != nil {
		return upstream.Status{}, err
	}
	if at := slices.IndexFunc(statuses, func(s upstream.Status) bool { return s.Name == name }); at >= 0 {
		return statuses[at], nil
	}
	return upstream.Status{}, c.noSuchServer(name)
}

func (c *Crib) noSuchServer(name string) error {
	return upstream.NoSuchServer(name, slices.Sorted(maps.Keys(c.Config().Servers)))
}

// SyncServer connects to an upstream and refreshes its lists.
func (c *Crib) SyncServer(ctx context.Context, name string) error {
	if err := c.upstreams.pool.Sync(ctx, name); err != nil {
		return c.redactError(err)
	}
	return nil
}

// ServerLog gives the last lines, redacted, that an upstream wrote after the one with the given id.
func (c *Crib) ServerLog(ctx context.Context, name string, after int64, limit int) ([]store.LogLine, error) {
	lines, err := c.upstreams.pool.Log(ctx, name, after, limit)
	for i := range lines {
		lines[i].Text = c.Redact(lines[i].Text) // a value may have become a secret since
	}
	return lines, storeError(err)
}

// RestartServer has every process drop its connection to an upstream. The next call opens a new one.
func (c *Crib) RestartServer(ctx context.Context, who, name string) error {
	if err := c.upstreams.pool.Restart(ctx, name); err != nil {
		return storeError(err)
	}
	return c.Audit(ctx, who, "restart server", name, "")
}

// AddServer puts an upstream into the config. Unless replace is set, the name must be new.
func (c *Crib) AddServer(ctx context.Context, who, name string, server config.Server, replace bool) error {
	return c.EditConfig(ctx, who, "add server "+name, func(doc []byte) ([]byte, error) {
		before, err := config.Parse(c.Home.ConfigFile(), doc)
		if err != nil {
			return nil, err
		}
		if _, taken := before.Servers[name]; taken && !replace {
			return nil, catalog.Errorf(catalog.Invalid, "there is already a server %q", name).WithHint("Choose another name, or replace it.")
		}
		if doc, err = config.Set(doc, server, "mcpServers", name); err != nil {
			return nil, err
		}
		after, err := config.Parse(c.Home.ConfigFile(), doc)
		if err != nil {
			return nil, err
		}
		// A faulty entry is only skipped by Parse.
		if _, accepted := after.Servers[name]; !accepted {
			for _, fault := range after.Faults {
				if !slices.Contains(before.Faults, fault) {
					return nil, catalog.Errorf(catalog.Invalid, "%s", fault.Cause).WithHint("%s", fault.Hint)
				}
			}
		}
		return doc, nil
	})
}

// RemoveServer takes an upstream out of the config, and forgets its lists, log and login. Its secrets stay.
func (c *Crib) RemoveServer(ctx context.Context, who, name string) error {
	if err := c.EditConfig(ctx, who, "remove server "+name, func(doc []byte) ([]byte, error) {
		without, err := config.Delete(doc, "mcpServers", name)
		if err == nil && slices.Equal(doc, without) {
			err = c.noSuchServer(name)
		}
		return without, err
	}); err != nil {
		return err
	}
	if _, err := c.upstreams.logins.Logout(ctx, name); err != nil {
		return storeError(err)
	}
	return storeError(c.store.ForgetServer(ctx, name))
}

// EnableServer turns an upstream on or off.
func (c *Crib) EnableServer(ctx context.Context, who, name string, enabled bool) error {
	if _, known := c.Config().Servers[name]; !known {
		return c.noSuchServer(name)
	}
	what := "disable server "
	if enabled {
		what = "enable server "
	}
	return c.EditConfig(ctx, who, what+name, func(doc []byte) ([]byte, error) {
		// Some clients' entries say "enabled" instead.
		doc, err := config.Delete(doc, "mcpServers", name, "enabled")
		if err != nil {
			return nil, err
		} else if enabled {
			return config.Delete(doc, "mcpServers", name, "disabled")
		}
		return config.Set(doc, true, "mcpServers", name, "disabled")
	})
}

// StartLogin begins an OAuth login to an upstream, and gives the address that
// the person must visit. Their browser comes back to redirectURL, whose query goes to FinishLogin.
func (c *Crib) StartLogin(ctx context.Context, name, redirectURL string) (string, error) {
	server, known := c.Config().Servers[name]
	if !known {
		return "", c.noSuchServer(name)
	}
	request := oauth.Request{Name: name, RedirectURL: redirectURL}
	var address string
	var err error
	if request.Server, err = c.expandServer(name, server); err == nil && server.URL != "" {
		request.Challenge, err = c.upstreams.pool.Challenge(ctx, name)
	}
	if err == nil {
		address, err = c.upstreams.logins.Start(ctx, request)
	}
	if err != nil {
		return "", c.redactError(err)
	}
	return address, nil
}

// FinishLogin ends a login, whichever process began it, and names its server.
// Every process uses the new tokens from its next request on.
func (c *Crib) FinishLogin(ctx context.Context, who string, answer url.Values) (string, error) {
	name, err := c.upstreams.logins.Finish(ctx, answer)
	if err == nil {
		err = c.upstreams.pool.LoginChanged(ctx, name)
	}
	if err != nil {
		return name, c.redactError(err)
	}
	return name, c.Audit(ctx, who, "log in", name, "")
}

// Logout forgets an upstream's login, and reports whether it had one.
func (c *Crib) Logout(ctx context.Context, who, name string) (bool, error) {
	had, err := c.upstreams.logins.Logout(ctx, name)
	_, known := c.Config().Servers[name]
	switch {
	case err != nil:
		return false, storeError(err)
	case !had && !known:
		return false, c.noSuchServer(name)
	case !had:
		return false, nil
	case known:
		if err := c.upstreams.pool.LoginChanged(ctx, name); err != nil {
			return true, storeError(err)
		}
	}
	return true, c.Audit(ctx, who, "log out", name, "")
}
