// Package mcpserver is the MCP front: it offers a crib to clients, as one
// toolbox or as one upstream passed straight through. Package protocol speaks
// to the clients, and package listener guards the HTTP port.
package mcpserver

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"

	"toolcrib/internal/catalog"
	"toolcrib/internal/crib"
	"toolcrib/internal/mcpserver/listener"
	"toolcrib/internal/mcpserver/protocol"
	"toolcrib/internal/version"
)

// Options say what clients see.
type Options struct {
	// Toolsets are what tools/list shows.
	Toolsets []string
	// Only, if set, names the one upstream to serve instead.
	Only string
	// Pages is the admin UI.
	Pages http.Handler
}

// ServeStdio starts the crib and serves one client until its input ends.
func ServeStdio(ctx context.Context, c *crib.Crib, options Options, in io.Reader, out io.Writer) error {
	service, err := newService(c, options, false)
	if err != nil {
		return err
	}
	defer offerPages(ctx, c, options.Pages)()
	server := protocol.NewServer(service, protocol.Options{Info: serverInfo(), Log: c.Log, RootsChanged: c.ServeOneClient()})
	c.Start()
	return server.ServeStdio(ctx, in, out)
}

// ServeHTTP starts the crib and serves /mcp and the admin UI until ctx ends.
func ServeHTTP(ctx context.Context, c *crib.Crib, options Options, address string, noAuth bool) error {
	service, err := newService(c, options, true)
	if err != nil {
		return err
	}
	key, err := c.SessionKey(ctx)
	if err != nil {
		return err
	}
	server := protocol.NewServer(service, protocol.Options{Info: serverInfo(), SigningKey: key, Log: c.Log})
	port, err := listener.Listen(ctx, c, listener.Options{Address: address, NoAuth: noAuth, MCP: server, Pages: options.Pages, Log: c.Log})
	if err != nil {
		return err
	}
	defer c.AnnounceUI(port.URL())()
	c.SetUI(func(context.Context) string { return port.URL() })
	c.OnFinished(func(done *crib.Finished) {
		port.CountCall(done.Record.Kind, done.Record.Outcome, done.Record.Duration)
	})
	c.Start()
	c.Log.Info("listening", "url", port.URL()+"/mcp", "auth", !noAuth, "version", version.String())
	if tokens, err := c.Tokens(ctx); err == nil && len(tokens) == 0 && !noAuth && c.Config().HTTP.OIDC == nil {
		c.Log.Warn("no client can connect until there is a token; run: toolcrib token create NAME")
	}
	return port.Serve(ctx)
}

// newService makes the view that the options ask for. With manyClients, a
// client may have read its lists from another replica.
func newService(c *crib.Crib, options Options, manyClients bool) (protocol.Service, error) {
	if options.Only != "" {
		return newStandIn(c, options.Only)
	}
	toolsets := slices.Clone(options.Toolsets)
	for i, name := range toolsets {
		toolsets[i] = strings.TrimSpace(name)
	}
	return newToolbox(c, toolsets, manyClients), crib.CheckToolsets(toolsets)
}

func serverInfo() json.RawMessage {
	return catalog.JSON(map[string]string{"name": "toolcrib", "version": version.String()})
}
