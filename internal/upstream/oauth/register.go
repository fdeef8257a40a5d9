package oauth

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"toolcrib/internal/config"
)

// register settles who we are to an issuer: a configured client, a metadata document, or a new registration.
func register(ctx context.Context, web *http.Client, own config.OAuth, redirect string, issuer *oauthex.AuthServerMeta, earlier registration) (registration, error) {
	method := func(preferred ...string) string {
		at := slices.IndexFunc(preferred, func(m string) bool { return slices.Contains(issuer.TokenEndpointAuthMethodsSupported, m) })
		return preferred[max(at, 0)]
	}
	switch {
	case own.ClientID != "":
		return registration{ID: own.ClientID, Secret: own.ClientSecret, AuthMethod: method(basicAuth, postAuth), RedirectURL: redirect}, nil
	case own.ClientMetadataURL != "" && issuer.ClientIDMetadataDocumentSupported:
		return registration{ID: own.ClientMetadataURL, RedirectURL: redirect}, nil
	case earlier.RedirectURL == redirect && (earlier.ExpiresAt.IsZero() || time.Until(earlier.ExpiresAt) > AttemptLife):
		return earlier, nil
	case issuer.RegistrationEndpoint == "":
		return registration{}, errors.New("it does not register clients by itself")
	}
	asked := &oauthex.ClientRegistrationMetadata{
		ClientName: "toolcrib", RedirectURIs: []string{redirect}, ApplicationType: "web",
		GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		TokenEndpointAuthMethod: method("none", postAuth, basicAuth),
	}
	if isLoopback(redirect) {
		asked.ApplicationType = "native"
	}
	given, err := oauthex.RegisterClient(ctx, issuer.RegistrationEndpoint, asked, web)
	if err != nil {
		return registration{}, err
	}
	r := registration{ID: given.ClientID, AuthMethod: cmp.Or(given.TokenEndpointAuthMethod, asked.TokenEndpointAuthMethod), RedirectURL: redirect}
	if r.AuthMethod != "none" {
		r.Secret, r.ExpiresAt = given.ClientSecret, given.ClientSecretExpiresAt
	}
	return r, nil
}

func isLoopback(address string) bool {
	target, err := url.Parse(address)
	if err != nil {
		return false
	}
	ip, _ := netip.ParseAddr(target.Hostname())
	return ip.IsLoopback() || target.Hostname() == "localhost"
}
