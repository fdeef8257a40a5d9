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
	// recheckTime is how often the token of a request that is still open is looked up again.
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
	ctx, cancel := context.WithCancelCause(r.Context())
	defer cancel(nil)
	// A JWT runs out every few minutes, which should end a stream but not cut off a call.
	if isStream := r.Method == http.MethodGet || r.Header.Get(wire.HeaderMethod) == wire.MethodListen; isStream || !isJWT(token) {
		defer time.AfterFunc(recheckTime, func() { cancel(l.awaitRevocation(ctx, token)) }).Stop()
	}
	l.options.MCP.ServeHTTP(w, r.WithContext(ctx), access)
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

// awaitRevocation returns when ctx ends, or with the reason why an open
// request's token is no longer good. A database that is down stops new requests,
// not those that were let in.
func (l *Listener) awaitRevocation(ctx context.Context, token string) error {
	for {
		if _, err := l.authenticate(ctx, token); catalog.CodeOf(err) == catalog.Denied && ctx.Err() == nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(recheckTime):
		}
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
