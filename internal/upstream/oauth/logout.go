package oauth

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"toolcrib/internal/store"
)

// Logout forgets a server's logins, and asks their issuers to revoke them. It
// reports whether there were any.
func (k *Keeper) Logout(ctx context.Context, server string) (bool, error) {
	grants, _ := k.grants(ctx, server) // those that cannot be read are deleted all the same
	if err := k.Store.DeleteLogins(ctx, server); errors.Is(err, store.ErrNotFound) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	for _, g := range grants {
		g.revoke(ctx)
	}
	return true, nil
}

// revoke does its best; a token that it misses expires.
func (g *grant) revoke(ctx context.Context) {
	if !strings.HasPrefix(g.RevocationURL, "https:") && !isLoopback(g.RevocationURL) {
		return
	}
	form := url.Values{"token": {cmp.Or(g.RefreshToken, g.AccessToken)}, "client_id": {g.Client.ID}}
	inHeader := g.Client.authStyle() == oauth2.AuthStyleInHeader
	if !inHeader && g.Client.Secret != "" {
		form.Set("client_secret", g.Client.Secret)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, g.RevocationURL, strings.NewReader(form.Encode()))
	if err != nil {
		return
	}
	if request.Header.Set("Content-Type", "application/x-www-form-urlencoded"); inHeader {
		request.SetBasicAuth(url.QueryEscape(g.Client.ID), url.QueryEscape(g.Client.Secret))
	}
	if response, err := clientFor(ctx, g.URL).Do(request); err == nil {
		_ = response.Body.Close()
	}
}
