package listener

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/mcpserver/protocol"
	"toolcrib/internal/wire"
)

const (
	// databaseTime is how long a request waits for the database before it is refused.
	databaseTime = 5 * time.Second
	// recheckTime is how often the token of a running call or an open stream is looked up again.
	recheckTime = 500 * time.Millisecond
)

func (l *Listener) serveMCP(w http.ResponseWriter, r *http.Request) {
	settings := l.gateway.Config()
	access := protocol.Access{Caller: catalog.Caller{ID: catalog.LocalID}, MaxBodyBytes: min(settings.HTTP.MaxBodyBytes, wire.MaxMessageBytes)}
	if l.options.NoAuth {
		// The rate limit shares a server out among callers. The owner has nobody to share with.
		l.options.MCP.ServeHTTP(w, r, access)
		return
	}
	token := bearer(r)
	caller, err := l.authenticate(r.Context(), token)
	if err != nil {
		l.refuse(w, r, err)
		return
	}
	access.Caller = caller
	access.Throttle = func(requests int) (time.Duration, error) {
		return l.rates.take(caller.ID, requests, settings.Settings.MCPRateLimitRPM)
	}
	// A JWT runs out every few minutes, which should end a stream but not cut off a call.
	if isStream := r.Method == http.MethodGet || r.Header.Get(wire.HeaderMethod) == wire.MethodListen; isStream || !isJWT(token) {
		access.OnRevoked = func(stop func(error)) func() { return l.watchToken(token, stop) }
	}
	l.options.MCP.ServeHTTP(w, r, access)
}

func bearer(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}

func (l *Listener) authenticate(ctx context.Context, token string) (catalog.Caller, error) {
	if token == "" {
		return catalog.Caller{}, catalog.Errorf(catalog.Denied, "this server needs a token").
			WithHint("Send the header \"Authorization: Bearer TOKEN\". The server's owner makes tokens with: toolcrib token create NAME")
	}
	ctx, cancel := context.WithTimeout(ctx, databaseTime)
	defer cancel()
	if oidc := l.gateway.Config().HTTP.OIDC; oidc != nil && isJWT(token) {
		return l.issuer.authenticate(ctx, oidc, token)
	}
	return l.gateway.Authenticate(ctx, token)
}

// watchToken calls stop once a token is no longer good. It is not tied to the
// request, which a call may outlive. A database that is down stops new requests,
// not those that were let in.
func (l *Listener) watchToken(token string, stop func(cause error)) (unwatch func()) {
	ctx, cancel := context.WithCancel(context.Background())
	timer := time.AfterFunc(recheckTime, func() {
		for ctx.Err() == nil {
			if _, err := l.authenticate(ctx, token); catalog.CodeOf(err) == catalog.Denied && ctx.Err() == nil {
				stop(err)
				return
			}
			select {
			case <-ctx.Done():
			case <-time.After(recheckTime):
			}
		}
	})
	return func() {
		timer.Stop()
		cancel()
	}
}

func (l *Listener) refuse(w http.ResponseWriter, r *http.Request, err error) {
	if catalog.CodeOf(err) != catalog.Denied {
		// The cause may name the database's host and user, so only the log has it.
		l.options.Log.Error("cannot check a token", "error", err)
		source := "its database"
		if isJWT(bearer(r)) {
			source = "the token's issuer"
		}
		w.Header().Set("Retry-After", "1")
		protocol.Refuse(w, http.StatusServiceUnavailable,
			fmt.Errorf("toolcrib cannot reach %s to check your token, so the request was not run; try again shortly", source))
		return
	}
	challenge := `Bearer realm="toolcrib"`
	if bearer(r) != "" {
		challenge += `, error="invalid_token"`
	}
	if l.gateway.Config().HTTP.OIDC != nil {
		challenge += fmt.Sprintf(`, resource_metadata=%q`, l.publicURL(r)+metadataPath+"/mcp")
	}
	w.Header().Set("WWW-Authenticate", challenge)
	protocol.Refuse(w, http.StatusUnauthorized, err)
}
