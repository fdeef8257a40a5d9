package upstream_test

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"
)

// issuer is a strict authorization server in front of an MCP server: refresh
// tokens rotate, and one that is used twice ends the login.
type issuer struct {
	mu                         sync.Mutex
	challenge, access, refresh string
	issued                     []string
	logins, refreshes          int
	// lifetime is what it says of its tokens, in seconds. With down set it fails to refresh.
	lifetime int
	down     bool
	// knows, if set, judges how a client presents itself.
	knows func(*http.Request) bool
}

func (i *issuer) with(change func()) {
	i.mu.Lock()
	defer i.mu.Unlock()
	change()
}

func reply(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func (i *issuer) guard(mcp http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var admitted bool
		i.with(func() { admitted = i.serve(w, r, "http://"+r.Host) })
		if admitted {
			mcp.ServeHTTP(w, r)
		}
	})
}

func (i *issuer) serve(w http.ResponseWriter, r *http.Request, base string) (admitted bool) {
	switch r.URL.Path {
	case "/mcp":
		if admitted = i.access != "" && r.Header.Get("Authorization") == "Bearer "+i.access; !admitted {
			w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+base+`/about"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
	case "/about":
		reply(w, http.StatusOK, object{"resource": base, "authorization_servers": []string{base}})
	case "/.well-known/oauth-authorization-server":
		reply(w, http.StatusOK, object{
			"issuer": base, "authorization_endpoint": base + "/authorize", "token_endpoint": base + "/token",
			"registration_endpoint": base + "/register", "revocation_endpoint": base + "/revoke", "code_challenge_methods_supported": []string{"S256"},
		})
	case "/register":
		reply(w, http.StatusCreated, object{"client_id": "crib"})
	case "/authorize":
		i.logins++
		i.challenge = r.FormValue("code_challenge")
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+url.Values{"code": {"c"}, "state": {r.FormValue("state")}}.Encode(), http.StatusFound)
	case "/token":
		i.token(w, r, base)
	case "/revoke":
		if r.FormValue("token") == i.refresh {
			i.access, i.refresh = "", ""
		}
	default:
		http.NotFound(w, r)
	}
	return admitted
}

func (i *issuer) token(w http.ResponseWriter, r *http.Request, base string) {
	if i.knows != nil && !i.knows(r) {
		reply(w, http.StatusUnauthorized, object{"error": "unauthorized_client"})
		return
	}
	good := oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == i.challenge
	if strings.HasPrefix(r.FormValue("grant_type"), "refresh") {
		if i.down {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		i.refreshes++
		good = r.FormValue("refresh_token") == i.refresh
		time.Sleep(200 * time.Millisecond) // time for a rival to come with the same token
	}
	if i.access, i.refresh = "", ""; !good || r.FormValue("resource") != base {
		reply(w, http.StatusBadRequest, object{"error": "invalid_grant"})
		return
	}
	i.access, i.refresh = rand.Text(), rand.Text()
	i.issued = append(i.issued, i.access, i.refresh)
	reply(w, http.StatusOK, object{"access_token": i.access, "refresh_token": i.refresh, "token_type": "Bearer", "expires_in": i.lifetime})
}
