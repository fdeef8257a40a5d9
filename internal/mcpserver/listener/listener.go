// Package listener is toolcrib's HTTP port. It decides who may reach /mcp and
// how often, and serves health checks, metrics and the admin pages beside it.
package listener

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/mcpserver/protocol"
)

// Gateway is what the listener needs of the crib.
type Gateway interface {
	Config() *config.Config
	// Authenticate gives the holder of an access token, or a catalog.Denied error.
	Authenticate(ctx context.Context, token string) (catalog.Caller, error)
	// Ready reports whether the database answers.
	Ready(ctx context.Context) error
}

// Options configure a Listener.
type Options struct {
	// Address is host:port. A bare port is on 127.0.0.1.
	Address string
	// NoAuth serves /mcp to anyone on this machine, as the home's owner.
	NoAuth bool
	// LoopbackOnly refuses an address that other machines can reach, as NoAuth does.
	LoopbackOnly bool
	// MCP is served at /mcp. Without it, the port has only pages and health checks.
	MCP *protocol.Server
	// Pages gets every other path, after the Host and cross-origin checks. It
	// does its own authentication. A request's context ends at shutdown.
	Pages http.Handler
	Log   *slog.Logger
}

// Listener is a bound port.
type Listener struct {
	gateway  Gateway
	options  Options
	socket   net.Listener
	loopback bool
	// host is the name that the port was bound by.
	host    string
	issuer  issuer
	rates   rates
	metrics *metrics
}

// Listen binds the port. Nothing is answered until Serve.
func Listen(ctx context.Context, gateway Gateway, options Options) (*Listener, error) {
	address := options.Address
	if _, err := strconv.ParseUint(address, 10, 16); err == nil {
		address = "127.0.0.1:" + address
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, catalog.Errorf(catalog.Invalid, "%q is not an address to listen on", address).WithHint("Give host:port, such as 127.0.0.1:7433.")
	}
	local := options.NoAuth || options.LoopbackOnly
	if local && !isLoopback(host) {
		return nil, catalog.Errorf(catalog.Invalid, "--no-auth is for loopback addresses only, and other machines can reach %s", address).
			WithHint("Listen on 127.0.0.1:%s, or leave --no-auth out and run: toolcrib token create NAME", port)
	}
	socket, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, catalog.Errorf(catalog.Unavailable, "%w", err).WithHint("Choose another address, or stop the program that has this one.")
	}
	bound, _, _ := net.SplitHostPort(socket.Addr().String())
	if local && !isLoopback(bound) {
		return nil, errors.Join(catalog.Errorf(catalog.Invalid, "--no-auth is for loopback addresses only, and %s is %s here", host, bound), socket.Close())
	}
	if options.Log == nil {
		options.Log = slog.Default()
	}
	return &Listener{gateway: gateway, options: options, socket: socket, loopback: isLoopback(bound), host: host, metrics: newMetrics()}, nil
}

// URL is the port's own address, with no path.
func (l *Listener) URL() string {
	host, port, _ := net.SplitHostPort(l.socket.Addr().String())
	if net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	return "http://" + net.JoinHostPort(host, port)
}

// Serve answers until ctx ends. It then closes the port and gives running calls
// protocol.DrainTime to finish.
func (l *Listener) Serve(ctx context.Context) error {
	server := &http.Server{
		Handler:           l.metrics.observe(l.options.Log, l.routes(ctx)),
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       time.Minute, // to the end of the body; it does not limit a response
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(l.options.Log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(l.socket) }()
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}

	patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), protocol.DrainTime)
	defer cancel()
	closed := make(chan error, 1)
	go func() { closed <- server.Shutdown(context.WithoutCancel(ctx)) }()
	wait := protocol.DrainTime
	if l.options.MCP != nil {
		l.options.MCP.Shutdown(patience)
		wait = protocol.LastWordsTime
	}
	select {
	case <-closed:
	case <-time.After(wait):
		_ = server.Close() // the port is closed already
	}
	return err
}

func (l *Listener) routes(serving context.Context) http.Handler {
	mux := http.NewServeMux()
	// Probes and scrapers come by whatever name their platform gives, and learn no names here.
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", l.serveReadiness)
	mux.Handle("GET /metrics", l.metrics.handler())
	if l.options.MCP != nil {
		endpoint := l.checkHost(l.checkOrigin(http.HandlerFunc(l.serveMCP)))
		mux.Handle("/mcp", endpoint)
		mux.Handle("/mcp/{$}", endpoint)
		metadata := l.checkHost(http.HandlerFunc(l.serveResourceMetadata))
		mux.Handle("GET "+metadataPath, metadata)
		mux.Handle("GET "+metadataPath+"/mcp", metadata)
		// A client that probes for a login must not be sent to the admin pages' one.
		mux.Handle("/.well-known/", http.NotFoundHandler())
	}
	mux.Handle("/", l.checkHost(l.pages(serving)))
	return mux
}

func (l *Listener) pages(serving context.Context) http.Handler {
	if l.options.Pages == nil {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "Nothing is here. The MCP endpoint is /mcp.", http.StatusNotFound)
		})
	}
	return http.NewCrossOriginProtection().Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(serving, cancel)()
		l.options.Pages.ServeHTTP(w, r.WithContext(ctx))
	}))
}

func (l *Listener) serveReadiness(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), databaseTime)
	defer cancel()
	if err := l.gateway.Ready(ctx); err != nil {
		l.options.Log.Warn("not ready", "error", err)
		http.Error(w, "the database does not answer", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

// publicURL is where the client believes that it is, with no slash at the end.
func (l *Listener) publicURL(r *http.Request) string {
	return cmp.Or(l.gateway.Config().HTTP.BaseURL(), "http://"+r.Host)
}
