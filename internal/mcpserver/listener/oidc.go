package listener

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/tidwall/gjson"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/wire"
)

// metadataPath is where RFC 9728 has clients look for a resource's issuer.
const metadataPath = "/.well-known/oauth-protected-resource"

func (l *Listener) serveResourceMetadata(w http.ResponseWriter, r *http.Request) {
	settings := l.gateway.Config().HTTP.OIDC
	if settings == nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Access-Control-Allow-Origin", "*")
	_, _ = w.Write(catalog.JSON(map[string]any{ // nobody is left to tell
		"resource":                 l.publicURL(r) + "/mcp",
		"resource_name":            "toolcrib",
		"authorization_servers":    []string{settings.Issuer},
		"bearer_methods_supported": []string{"header"},
	}))
}

func isJWT(token string) bool { return strings.Count(token, ".") == 2 }

// issuer checks JWTs. It asks for the issuer's keys at first use, so an issuer
// that is down does not stop toolcrib from starting or its own tokens from working.
type issuer struct {
	known     atomic.Pointer[discovered]
	discovery singleflight.Group
}

type discovered struct {
	url      string
	provider *oidc.Provider
	at       time.Time
}

// keysTime is how long a key that the issuer has withdrawn may still be trusted.
const keysTime = time.Hour

func (i *issuer) authenticate(ctx context.Context, settings *config.OIDC, token string) (catalog.Caller, error) {
	provider, err := i.provider(ctx, settings.Issuer)
	if err != nil {
		return catalog.Caller{}, err
	}
	verified, err := provider.Verifier(&oidc.Config{ClientID: settings.Audience, SupportedSigningAlgs: []string{
		oidc.RS256, oidc.RS384, oidc.RS512, oidc.PS256, oidc.PS384, oidc.PS512, oidc.ES256, oidc.ES384, oidc.ES512, oidc.EdDSA,
	}}).Verify(ctx, token)
	// The library tells an issuer that is down from a bad signature only in words.
	if err != nil && strings.Contains(err.Error(), "fetching keys") && !strings.Contains(err.Error(), errTooOften.Error()) {
		return catalog.Caller{}, err
	}
	var claims json.RawMessage
	if err == nil {
		err = verified.Claims(&claims)
	}
	if err == nil && verified.Subject == "" {
		err = errors.New("it has no subject")
	}
	if err != nil {
		return catalog.Caller{}, catalog.Errorf(catalog.Denied, "the token is not valid: %w", err).WithHint("Log in again.")
	}
	return catalog.Caller{ID: "oidc:" + catalog.Visible(verified.Subject), Patterns: patternsOf(settings, claims), Remote: true}, nil
}

// patternsOf is never nil, which would mean no limit.
func patternsOf(settings *config.OIDC, claims json.RawMessage) []string {
	if settings.Tools == nil && settings.Groups == nil {
		return []string{"*"}
	}
	// A claim's name may be a URL, with dots of its own, or a path such as realm_access.roles.
	name := cmp.Or(settings.GroupsClaim, "groups")
	groups := gjson.GetBytes(claims, name)
	if whole := wire.AsObject(claims).Get(name); whole != nil {
		groups = gjson.ParseBytes(whole)
	}
	patterns := append([]string{}, settings.Tools...)
	for _, group := range groups.Array() {
		patterns = append(patterns, settings.Groups[group.String()]...)
	}
	return patterns
}

func (i *issuer) provider(ctx context.Context, url string) (*oidc.Provider, error) {
	if known := i.known.Load(); known != nil && known.url == url && time.Since(known.at) < keysTime {
		return known.provider, nil
	}
	fresh, err, _ := i.discovery.Do(url, func() (any, error) {
		client := &http.Client{Timeout: databaseTime, Transport: sparing{rate.NewLimiter(1, 10)}}
		provider, err := oidc.NewProvider(oidc.ClientContext(context.WithoutCancel(ctx), client), url)
		if known := i.known.Load(); err != nil && known != nil && known.url == url {
			provider, err = known.provider, nil // the keys that we have outlast an outage
		}
		if err != nil {
			return nil, fmt.Errorf("discover the issuer %s: %w", url, err)
		}
		i.known.Store(&discovered{url, provider, time.Now()})
		return provider, nil
	})
	provider, _ := fresh.(*oidc.Provider)
	return provider, err
}

var errTooOften = errors.New("its key is unknown")

// sparing keeps forged tokens, each of which makes the library fetch the keys
// again, from becoming a flood at the issuer.
type sparing struct{ limit *rate.Limiter }

func (s sparing) RoundTrip(r *http.Request) (*http.Response, error) {
	if !s.limit.Allow() {
		return nil, errTooOften
	}
	return http.DefaultTransport.RoundTrip(r)
}
