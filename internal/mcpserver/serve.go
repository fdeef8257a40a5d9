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
	"sync"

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
	// Pages, unless nil, builds the admin UI. Its context ends when serving does.
	Pages func(context.Context, *crib.Crib) (http.Handler, error)
}

// ServeStdio starts the crib and serves one client until its input ends.
func ServeStdio(ctx context.Context, c *crib.Crib, options Options, in io.Reader, out io.Writer) error {
	service, err := newService(c, options, false)
	if err != nil {
		return err
	}
	if options.Pages != nil {
		defer offerPages(ctx, c, options)()
	}
	c.Start()
	return protocol.NewServer(service, protocol.Options{Info: serverInfo(), Log: c.Log}).ServeStdio(ctx, in, out)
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
	port, err := listen(ctx, c, options, listener.Options{Address: address, NoAuth: noAuth, MCP: server})
	if err != nil {
		return err
	}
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

func listen(ctx context.Context, c *crib.Crib, options Options, port listener.Options) (_ *listener.Listener, err error) {
	if port.Log = c.Log; options.Pages != nil {
		if port.Pages, err = options.Pages(ctx, c); err != nil {
			return nil, err
		}
	}
	return listener.Listen(ctx, c, port)
}

// offerPages starts the admin UI when a link to it is first needed, so that the
// link in a held call's answer works though nobody ran "toolcrib ui".
func offerPages(ctx context.Context, c *crib.Crib, options Options) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var mu sync.Mutex
	var url string
	var serving sync.WaitGroup
	c.SetUI(func(context.Context) string {
		mu.Lock()
		defer mu.Unlock()
		if url != "" || ctx.Err() != nil {
			return url
		}
		// Whoever has the usual port may be serving another home, so a link never points there on trust.
		port, err := listen(ctx, c, options, listener.Options{Address: c.Config().UI.Address, LoopbackOnly: true})
		if err != nil {
			port, err = listen(ctx, c, options, listener.Options{Address: "127.0.0.1:0"})
		}
		if err != nil {
			c.Log.Warn("cannot start the admin UI", "error", err)
			return ""
		}
		serving.Go(func() {
			if err := port.Serve(ctx); err != nil {
				c.Log.Warn("the admin UI stopped", "error", err)
			}
		})
		url = port.URL()
		return url
	})
	return func() {
		mu.Lock()
		defer mu.Unlock()
		cancel()
		serving.Wait()
	}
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
