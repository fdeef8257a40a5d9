// Package oauth logs in to upstream servers with the authorization code flow,
// and keeps their tokens fresh. All its state is in the database, encrypted, so
// any process can finish a login and only one at a time refreshes.
package oauth

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"golang.org/x/oauth2"

	"toolcrib/internal/catalog"
	"toolcrib/internal/secret"
	"toolcrib/internal/store"
)

// Keeper holds the logins of all servers.
type Keeper struct {
	Store *store.Store
	Key   func(context.Context) (secret.Key, error)
	// Protect is told of each server's credentials whenever they are read, so that they can be redacted.
	Protect func(server string, values ...string)

	// refreshing is read-locked by each refresh; see Close.
	refreshing sync.RWMutex
}

// Close waits for refreshes under way: the issuer has already retired the old token.
func (k *Keeper) Close() {
	k.refreshing.Lock()
	defer k.refreshing.Unlock()
}

// grant is a login. Its JSON is stored.
type grant struct {
	// URL is the server's address. The tokens are sent to no other.
	URL           string       `json:"url"`
	Resource      string       `json:"resource"`
	Issuer        string       `json:"issuer"`
	TokenURL      string       `json:"token_url"`
	RevocationURL string       `json:"revocation_url,omitempty"`
	Client        registration `json:"client"`

	Scopes       []string  `json:"scopes,omitempty"`
	AccessToken  string    `json:"access_token,omitempty"`
	RefreshToken string    `json:"refresh_token,omitempty"`
	RefreshAt    time.Time `json:"refresh_at,omitzero"`

	stored store.Login
}

// registration is who we are to an issuer.
type registration struct {
	ID          string    `json:"id"`
	Secret      string    `json:"secret,omitempty"`
	AuthMethod  string    `json:"auth_method"`
	RedirectURL string    `json:"redirect_url"`
	ExpiresAt   time.Time `json:"expires_at,omitzero"`
}

// The ways to present a client's secret. basicWithID is not a standard one: the
// Python SDK's issuer wants client_id in the form too, which others refuse.
const (
	basicAuth   = "client_secret_basic"
	postAuth    = "client_secret_post"
	basicWithID = "client_secret_basic+id"
)

func (r registration) authStyle() oauth2.AuthStyle {
	if (r.AuthMethod == basicAuth || r.AuthMethod == basicWithID) && r.Secret != "" {
		return oauth2.AuthStyleInHeader
	}
	return oauth2.AuthStyleInParams
}

func (g *grant) take(token *oauth2.Token) {
	g.AccessToken, g.RefreshAt = token.AccessToken, token.Expiry
	if !token.Expiry.IsZero() {
		g.RefreshAt = token.Expiry.Add(-min(time.Until(token.Expiry)/10, time.Minute))
	}
	if token.RefreshToken != "" {
		g.RefreshToken = token.RefreshToken
	}
}

func (k *Keeper) protect(server string, g *grant) {
	k.Protect(server, g.AccessToken, g.RefreshToken, g.Client.Secret)
}

func loginLabel(server, issuer string) string { return fmt.Sprintf("login %q %q", server, issuer) }

func (k *Keeper) seal(ctx context.Context, label string, value any) ([]byte, error) {
	key, err := k.Key(ctx)
	if err != nil {
		return nil, err
	}
	return key.Seal(label, catalog.JSON(value)), nil
}

// open reports false for what was sealed under a key that has since been reset.
func (k *Keeper) open(ctx context.Context, label string, sealed []byte, into any) (bool, error) {
	key, err := k.Key(ctx)
	if err != nil {
		return false, err
	}
	plain, unreadable := key.Open(label, sealed)
	return unreadable == nil && json.Unmarshal(plain, into) == nil, nil
}

// grants gives a server's logins, the latest first.
func (k *Keeper) grants(ctx context.Context, server string) ([]*grant, error) {
	logins, err := k.Store.Logins(ctx, server)
	if err != nil {
		return nil, err
	}
	var grants []*grant
	for _, login := range logins {
		g := &grant{stored: login}
		if ok, err := k.open(ctx, loginLabel(server, login.Issuer), login.Sealed, g); err != nil {
			return nil, err
		} else if ok {
			k.protect(server, g)
			grants = append(grants, g)
		}
	}
	return grants, nil
}
