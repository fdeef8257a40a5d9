package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/store"
)

// AttemptLife is how long a person has to finish a login.
const AttemptLife = 15 * time.Minute

// Request asks for a login.
type Request struct {
	Name string
	// Server has its references expanded.
	Server config.Server
	// Challenge is the server's WWW-Authenticate header, if it has sent one.
	Challenge string
	// RedirectURL is where the person's browser is sent back to.
	RedirectURL string
}

// attempt is a login that waits for a person. Its JSON is stored.
type attempt struct {
	Server   string `json:"server"`
	Grant    grant  `json:"grant"`
	Verifier string `json:"verifier"`
	// NamesIssuer is set if the issuer has promised to name itself in its answer.
	NamesIssuer bool `json:"names_issuer"`
}

// ErrNoAttempt refuses an answer that belongs to no login.
var ErrNoAttempt = &catalog.Error{Code: catalog.NotFound, Message: "this login is unknown, finished or expired", Hint: "Start the login again."}

// Start begins a login, and gives the address that the person must visit.
func (k *Keeper) Start(ctx context.Context, r Request) (string, error) {
	own := *cmp.Or(r.Server.OAuth, &config.OAuth{})
	server, err := url.Parse(r.Server.URL)
	if err != nil || server.Host == "" {
		return "", catalog.Errorf(catalog.Invalid, "server %q has no url to log in to", r.Name).
			WithHint(`A server that runs as a command takes its keys from "env"; see "toolcrib secret set --help".`)
	}
	web := clientFor(ctx, r.Server.URL)
	resource, err := describeResource(ctx, web, server, r.Challenge)
	var issuer *oauthex.AuthServerMeta
	if err == nil {
		issuer, err = describeIssuer(ctx, web, resource.AuthorizationServers[0])
	}
	if err != nil {
		return "", catalog.Errorf(catalog.Unavailable, "cannot log in to server %q: %w", r.Name, err).
			WithHint(`Check its "url". If it takes a key instead of a login, put that in its "headers".`)
	}
	earlier, err := k.earlier(ctx, r, issuer.Issuer)
	if err != nil {
		return "", err
	}
	a := attempt{Server: r.Name, Verifier: oauth2.GenerateVerifier(), NamesIssuer: issuer.AuthorizationResponseIssParameterSupported, Grant: grant{
		URL: r.Server.URL, Resource: resource.Resource, Issuer: issuer.Issuer, TokenURL: issuer.TokenEndpoint, RevocationURL: issuer.RevocationEndpoint,
		Scopes: chooseScopes(own.Scopes, r.Challenge, resource, issuer, earlier.Scopes),
	}}
	if a.Grant.Client, err = register(ctx, web, own, r.RedirectURL, issuer, earlier.Client); err != nil {
		return "", catalog.Errorf(catalog.Unavailable, "cannot register with the issuer of server %q: %w", r.Name, err).
			WithHint(`Register a client with %s yourself, and put "clientId", any "clientSecret" and "callbackPort" under "oauth" in the server's config.`, issuer.Issuer)
	}
	state := rand.Text()
	sealed, err := k.seal(ctx, attemptLabel(state), a)
	if err == nil {
		err = k.Store.SaveLoginAttempt(ctx, state, sealed, time.Now().Add(AttemptLife))
	}
	if err != nil {
		return "", err
	}
	flow := oauth2.Config{ClientID: a.Grant.Client.ID, RedirectURL: r.RedirectURL, Scopes: a.Grant.Scopes, Endpoint: oauth2.Endpoint{AuthURL: issuer.AuthorizationEndpoint}}
	return flow.AuthCodeURL(state, oauth2.S256ChallengeOption(a.Verifier), oauth2.SetAuthURLParam("resource", resource.Resource)), nil
}

func attemptLabel(state string) string { return "login attempt " + state }

// earlier gives what the server already has from this issuer, which may be nothing.
func (k *Keeper) earlier(ctx context.Context, r Request, issuer string) (*grant, error) {
	grants, err := k.grants(ctx, r.Name)
	for _, g := range grants {
		if g.Issuer == issuer && g.URL == r.Server.URL {
			return g, nil
		}
	}
	return &grant{}, err
}

// chooseScopes asks for the least that is known to be needed, and keeps what was granted before.
func chooseScopes(configured []string, challenge string, resource *oauthex.ProtectedResourceMetadata, issuer *oauthex.AuthServerMeta, granted []string) []string {
	if len(configured) > 0 {
		return configured
	}
	scopes := strings.Fields(challengeParameter(challenge, "scope"))
	if len(scopes) == 0 {
		scopes = resource.ScopesSupported
	}
	scopes = slices.Concat(scopes, granted)
	// Alone it would take the place of the issuer's default scopes.
	if len(scopes) > 0 && slices.Contains(issuer.ScopesSupported, "offline_access") {
		scopes = append(scopes, "offline_access")
	}
	slices.Sort(scopes)
	return slices.Compact(scopes)
}

// Finish takes the query with which the browser came back, stores the tokens, and names the server.
func (k *Keeper) Finish(ctx context.Context, answer url.Values) (server string, err error) {
	state := answer.Get("state")
	if strings.ContainsFunc(state, func(r rune) bool { return r < '0' || r > 'Z' }) {
		return "", ErrNoAttempt
	}
	sealed, err := k.Store.TakeLoginAttempt(ctx, state)
	if errors.Is(err, store.ErrNotFound) {
		return "", ErrNoAttempt
	} else if err != nil {
		return "", err
	}
	var a attempt
	if ok, err := k.open(ctx, attemptLabel(state), sealed, &a); !ok {
		return "", cmp.Or(err, error(ErrNoAttempt))
	}
	k.protect(a.Server, &a.Grant)
	if err := a.redeem(ctx, answer); err != nil {
		return a.Server, catalog.Errorf(catalog.Failed, "the login to server %q failed: %w", a.Server, err).WithHint("Start the login again.")
	}
	k.protect(a.Server, &a.Grant)
	if sealed, err = k.seal(ctx, loginLabel(a.Server, a.Grant.Issuer), a.Grant); err != nil {
		return a.Server, err
	}
	return a.Server, k.Store.SaveLogin(ctx, a.Server, store.Login{Issuer: a.Grant.Issuer, Sealed: sealed})
}

func (a *attempt) redeem(ctx context.Context, answer url.Values) error {
	g := &a.Grant
	// This comes first: not even the error text of another issuer is to be trusted.
	if (a.NamesIssuer || answer.Has("iss")) && answer.Get("iss") != g.Issuer {
		return fmt.Errorf("the answer does not come from its issuer, %s", g.Issuer)
	}
	if answer.Get("code") == "" {
		return fmt.Errorf("the issuer said %q", strings.TrimSpace(answer.Get("error")+" "+answer.Get("error_description")))
	}
	// An issuer's metadata does not say how one client must present its secret. The way that works is kept.
	methods := []string{g.Client.AuthMethod}
	if g.Client.authStyle() == oauth2.AuthStyleInHeader {
		methods = []string{basicAuth, basicWithID, postAuth}
	}
	var first error
	for _, g.Client.AuthMethod = range methods {
		token, err := g.requestToken(ctx, url.Values{
			"grant_type": {"authorization_code"}, "code": {answer.Get("code")}, "code_verifier": {a.Verifier}, "redirect_uri": {g.Client.RedirectURL},
		})
		if err == nil {
			g.take(token)
			return nil
		}
		if first = cmp.Or(first, err); !refusedAs(err, "invalid_client", "unauthorized_client", "invalid_request") {
			break
		}
	}
	return first
}
