package oauth

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"toolcrib/internal/catalog"
	"toolcrib/internal/store"
	"toolcrib/internal/upstream/client"
)

// tokens is one connection's view of a server's login.
type tokens struct {
	keeper      *Keeper
	server, url string
	// turn guards the rest. It is a channel so that waiting can be given up.
	turn   chan struct{}
	loaded bool
	grant  *grant
}

// Tokens gives the tokens of the server at a URL.
func (k *Keeper) Tokens(server, url string) client.Tokens {
	return &tokens{keeper: k, server: server, url: url, turn: make(chan struct{}, 1)}
}

func (t *tokens) Token(ctx context.Context, rejected string) (string, error) {
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
	var err error
	if !t.loaded || t.grant == nil && rejected != "" || t.due(rejected) {
		err = t.renew(ctx, rejected)
	}
	if t.grant != nil && t.grant.AccessToken != rejected {
		return t.grant.AccessToken, nil // even if renewing it early has failed, it may still work
	}
	return "", err
}

// due reports whether the token is refused or about to expire.
func (t *tokens) due(rejected string) bool {
	g := t.grant
	return g != nil && (g.AccessToken == rejected || g.RefreshToken != "" && !g.RefreshAt.IsZero() && time.Now().After(g.RefreshAt))
}

func (t *tokens) load(ctx context.Context) error {
	grants, err := t.keeper.grants(ctx, t.server)
	if err != nil {
		return err
	}
	if t.loaded, t.grant = true, nil; len(grants) > 0 && grants[0].URL == t.url && grants[0].AccessToken != "" {
		t.grant = grants[0]
	}
	return nil
}

// renew takes the token that another process got, or else refreshes under a
// lease: an issuer that sees a refresh token twice may revoke the whole login.
func (t *tokens) renew(ctx context.Context, rejected string) error {
	const term, poll = 15 * time.Second, 50 * time.Millisecond
	for leased := false; ; {
		if err := t.load(ctx); err != nil || !t.due(rejected) || t.grant.RefreshToken == "" {
			return err
		} else if leased {
			return t.refresh(ctx)
		}
		release, err := t.keeper.Store.Lease(ctx, "refresh/"+t.server, term)
		if leased = err == nil; leased {
			defer release()
		} else if !errors.Is(err, store.ErrLeased) {
			return err
		} else if !client.Sleep(ctx, poll) {
			return context.Cause(ctx)
		}
	}
}

func (t *tokens) refresh(ctx context.Context) error {
	k, g := t.keeper, *t.grant
	k.refreshing.RLock()
	defer k.refreshing.RUnlock()
	// The new token must be saved even if the call that needed it is cancelled.
	ctx = context.WithoutCancel(ctx)
	token, err := g.requestToken(ctx, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.RefreshToken}})
	if refusedAs(err, "invalid_grant", "invalid_client") {
		g = grant{URL: g.URL, Issuer: g.Issuer, Scopes: g.Scopes, stored: g.stored}
	} else if err != nil {
		return catalog.Errorf(catalog.Unavailable, "the login of server %q could not be renewed: %w", t.server, err).
			WithHint(`Try again shortly. If it lasts, run "toolcrib server login %s".`, t.server)
	} else {
		g.take(token)
		k.protect(t.server, &g)
	}
	sealed, err := k.seal(ctx, loginLabel(t.server, g.Issuer), g)
	if err != nil {
		return err
	}
	if err := k.Store.RenewLogin(ctx, t.server, g.stored, sealed); err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	return t.load(ctx)
}

func refusedAs(err error, codes ...string) bool {
	refusal, ok := errors.AsType[*oauth2.RetrieveError](err)
	return ok && (slices.Contains(codes, refusal.ErrorCode) || refusal.Response.StatusCode == http.StatusUnauthorized)
}

// requestToken goes through clientcredentials because oauth2.Config cannot name the resource in a refresh.
func (g *grant) requestToken(ctx context.Context, form url.Values) (*oauth2.Token, error) {
	form.Set("resource", g.Resource)
	if g.Client.AuthMethod == basicWithID {
		form.Set("client_id", g.Client.ID)
	}
	request := clientcredentials.Config{
		ClientID: g.Client.ID, ClientSecret: g.Client.Secret, AuthStyle: g.Client.authStyle(), TokenURL: g.TokenURL, EndpointParams: form,
	}
	return request.Token(context.WithValue(ctx, oauth2.HTTPClient, clientFor(ctx, g.URL)))
}
