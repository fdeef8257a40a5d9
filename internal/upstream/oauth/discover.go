package oauth

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"code.dny.dev/ssrf"
	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

// clientFor gives the client for the addresses that a server names. A server on
// the internet cannot point it at this machine or its network.
func clientFor(ctx context.Context, serverURL string) *http.Client {
	dialer := &net.Dialer{}
	if server, err := url.Parse(serverURL); err == nil {
		guard := ssrf.New(ssrf.WithAnyPort())
		proxy, _ := http.ProxyFromEnvironment(&http.Request{URL: server})
		addresses, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", server.Hostname())
		if proxy == nil && !slices.ContainsFunc(addresses, func(address netip.Addr) bool {
			network := "tcp6"
			if address = address.Unmap(); address.Is4() {
				network = "tcp4"
			}
			return guard.Safe(network, netip.AddrPortFrom(address, 443).String(), nil) != nil
		}) {
			dialer.Control = guard.Safe
		}
	}
	return &http.Client{
		Timeout:   20 * time.Second,
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DialContext: dialer.DialContext, DisableKeepAlives: true},
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			// A POST carries a code or a token.
			if via[0].Method != http.MethodGet && next.URL.Host != via[0].URL.Host || via[0].URL.Scheme == "https" && next.URL.Scheme != "https" || len(via) > 5 {
				return http.ErrUseLastResponse
			}
			return nil
		},
	}
}

// challengeParameter reads one parameter of a WWW-Authenticate header.
func challengeParameter(header, name string) string {
	challenges, _ := oauthex.ParseWWWAuthenticate([]string{header}) // the well-known addresses need no challenge
	for _, challenge := range challenges {
		if value := challenge.Params[name]; value != "" && challenge.Scheme == "bearer" {
			return value
		}
	}
	return ""
}

// describeResource finds who issues a server's tokens. The SDK's reader is not
// used because it refuses the many servers that name their origin as the resource.
func describeResource(ctx context.Context, web *http.Client, server *url.URL, challenge string) (*oauthex.ProtectedResourceMetadata, error) {
	const wellKnown = "/.well-known/oauth-protected-resource"
	origin := server.Scheme + "://" + server.Host
	for _, address := range slices.Compact([]string{
		challengeParameter(challenge, "resource_metadata"), origin + wellKnown + strings.TrimSuffix(server.EscapedPath(), "/"), origin + wellKnown,
	}) {
		var resource oauthex.ProtectedResourceMetadata
		if address == "" || getJSON(ctx, web, address, &resource) != nil || len(resource.AuthorizationServers) == 0 {
			continue
		}
		if !covers(resource.Resource, server) {
			return nil, fmt.Errorf("it asks for a token for %q, which is not its own address", resource.Resource)
		}
		return &resource, nil
	}
	// Revision 2025-03-26 had no such metadata: the server's origin is the issuer.
	return &oauthex.ProtectedResourceMetadata{Resource: origin + server.EscapedPath(), AuthorizationServers: []string{origin}}, nil
}

func covers(resource string, server *url.URL) bool {
	named, err := url.Parse(resource)
	return err == nil && named.Scheme == server.Scheme && strings.EqualFold(named.Host, server.Host) &&
		strings.HasPrefix(server.Path+"/", strings.TrimSuffix(named.Path, "/")+"/")
}

func getJSON(ctx context.Context, web *http.Client, address string, into any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	response, err := web.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	return json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(into)
}

func describeIssuer(ctx context.Context, web *http.Client, issuer string) (*oauthex.AuthServerMeta, error) {
	meta, err := auth.GetAuthServerMetadata(ctx, issuer, web)
	switch {
	case err != nil:
		return nil, fmt.Errorf("the metadata of its issuer, %s, cannot be used: %w", issuer, err)
	case meta == nil:
		base := strings.TrimSuffix(issuer, "/")
		return &oauthex.AuthServerMeta{
			Issuer: issuer, AuthorizationEndpoint: base + "/authorize", TokenEndpoint: base + "/token", RegistrationEndpoint: base + "/register",
		}, nil
	case !slices.Contains(meta.CodeChallengeMethodsSupported, "S256"):
		return nil, fmt.Errorf("its issuer, %s, does not support PKCE with S256, which MCP requires", issuer)
	case !strings.HasPrefix(meta.AuthorizationEndpoint, "http") || meta.TokenEndpoint == "":
		return nil, fmt.Errorf("its issuer, %s, names no web address to log in at", issuer)
	}
	return meta, nil
}
