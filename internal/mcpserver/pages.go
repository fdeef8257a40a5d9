package mcpserver

import (
	"context"
	"net/http"
	"sync"

	"toolcrib/internal/crib"
	"toolcrib/internal/mcpserver/listener"
)

// ServePages starts the crib and serves only the admin UI until ctx ends. With
// no address it takes the config's, or else any free port. It tells ready the URL.
func ServePages(ctx context.Context, c *crib.Crib, pages http.Handler, address string, ready func(url string)) error {
	options, listen := listener.Options{Address: address, Pages: pages, Log: c.Log}, listener.Listen
	if address == "" {
		listen = listenSomewhere
	}
	port, err := listen(ctx, c, options)
	if err != nil {
		return err
	}
	defer c.AnnounceUI(port.URL())()
	c.SetUI(func(context.Context) string { return port.URL() })
	c.Start()
	ready(port.URL())
	return port.Serve(ctx)
}

// listenSomewhere prefers the config's address. Whoever has that may be serving
// another home, so a link never points there on trust.
func listenSomewhere(ctx context.Context, gateway listener.Gateway, options listener.Options) (*listener.Listener, error) {
	options.Address = gateway.Config().UI.Address
	if port, err := listener.Listen(ctx, gateway, options); err == nil {
		return port, nil
	}
	options.Address = "127.0.0.1:0"
	return listener.Listen(ctx, gateway, options)
}

// offerPages starts the admin UI when a link to it is needed and no process of
// this home serves one, so that the link works though nobody ran "toolcrib ui".
func offerPages(ctx context.Context, c *crib.Crib, pages http.Handler) (stop func()) {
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
		if running := c.RunningUI(); running != "" {
			return running
		}
		port, err := listenSomewhere(ctx, c, listener.Options{LoopbackOnly: true, Pages: pages, Log: c.Log})
		if err != nil {
			c.Log.Warn("cannot start the admin UI", "error", err)
			return ""
		}
		url = port.URL()
		withdraw := c.AnnounceUI(url)
		serving.Go(func() {
			defer withdraw()
			if err := port.Serve(ctx); err != nil {
				c.Log.Warn("the admin UI stopped", "error", err)
			}
		})
		return url
	})
	return func() {
		mu.Lock()
		defer mu.Unlock()
		cancel()
		serving.Wait()
	}
}
