package listener

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/testkit"
	"toolcrib/internal/wire"
)

func TestJWTs(t *testing.T) {
	key, _ := rsa.GenerateKey(rand.Reader, 2048)
	otherKey, _ := rsa.GenerateKey(rand.Reader, 2048)
	provider := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "k", Algorithm: oidc.RS256}}}
	var up atomic.Bool
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !up.Load() {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		provider.ServeHTTP(w, r)
	}))
	defer issuer.Close()
	provider.SetIssuer(issuer.URL)
	claims := func(changes testkit.Map) string {
		all := testkit.Map{"iss": issuer.URL, "aud": "toolcrib", "sub": "ann", "exp": time.Now().Add(time.Hour).Unix()}
		maps.Copy(all, changes)
		return string(catalog.JSON(all))
	}
	jwt := func(changes testkit.Map) string { return oidctest.SignIDToken(key, "k", oidc.RS256, claims(changes)) }
	s := serve(t, false, func(c *config.Config) {
		c.HTTP.PublicURL = "https://tools.example"
		c.HTTP.OIDC = &config.OIDC{Issuer: issuer.URL, Audience: "toolcrib", GroupsClaim: "realm.roles", Groups: map[string][]string{"dev": {"git__*"}}}
	})

	testkit.Contains(t, s.call(503, jwt(nil)), "issuer")
	s.call(200, "bob")
	up.Store(true)
	testkit.Contains(t, s.call(200, jwt(nil)), `"ID":"oidc:ann"`, `"Patterns":[]`, `"Remote":true`)
	testkit.Contains(t, s.call(200, jwt(testkit.Map{"realm": testkit.Map{"roles": []string{"x", "dev"}}})), `"Patterns":["git__*"]`)
	testkit.Contains(t, s.call(200, jwt(testkit.Map{"realm.roles": "dev"})), `"Patterns":["git__*"]`)

	encode := base64.RawURLEncoding.EncodeToString
	for _, bad := range []string{
		jwt(testkit.Map{"aud": "another"}), jwt(testkit.Map{"iss": "https://other.example"}), jwt(testkit.Map{"sub": ""}),
		jwt(testkit.Map{"exp": 1}), jwt(testkit.Map{"exp": nil}), jwt(testkit.Map{"nbf": time.Now().Add(time.Hour).Unix()}),
		oidctest.SignIDToken(otherKey, "k", oidc.RS256, claims(nil)),
		encode([]byte(`{"alg":"none"}`)) + "." + encode([]byte(claims(nil))) + ".",
	} {
		testkit.Contains(t, s.call(401, bad), `resource_metadata="https://tools.example`+metadataPath+`/mcp"`)
	}
	testkit.Contains(t, s.want(200, http.MethodGet, metadataPath+"/mcp", ""), `"resource":"https://tools.example/mcp"`, issuer.URL)

	t.Run("expiry ends streams and not calls", func(t *testing.T) {
		s.t = t
		brief := jwt(testkit.Map{"exp": time.Now().Add(4 * time.Second).Unix()})
		session, call, listened := s.session(brief), make(chan string), make(chan string)
		go func() { call <- s.want(200, http.MethodPost, "/mcp", "wait", session...) }()
		<-s.waiting
		params := `"notifications":{},"_meta":{"` + wire.MetaVersion + `":"` + wire.Modern + `","` + wire.MetaCapabilities + `":{}}`
		go func() {
			listened <- s.send(200, s.request(t.Context(), http.MethodPost, "/mcp", wire.MethodListen, params,
				"Authorization", "Bearer "+brief, wire.HeaderVersion, wire.Modern, wire.HeaderMethod, wire.MethodListen))
		}()
		testkit.Contains(t, s.want(200, http.MethodGet, "/mcp", "", session...)+<-listened, ": listening", wire.NotifyListening)
		testkit.Contains(t, s.call(401, brief), "expired")
		time.Sleep(recheckTime) // a check that would stop the call has had its turn
		close(s.released)
		testkit.Contains(t, <-call, `"ID":"oidc:ann"`)
	})
}
