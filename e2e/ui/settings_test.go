package ui_test

import (
	"bytes"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"toolcrib/internal/catalog"
	"toolcrib/internal/testkit"
	"toolcrib/internal/testkit/rogue"
)

func TestSettingsTakeEffectAndKeepTheRest(t *testing.T) {
	s := newSite(t, withDemo(t, object{"policy": object{"ask": []string{"workshop__sha256"}}}))
	v := s.loggedInVisitor()
	// This page was shown before the pattern to ask for was there.
	v.post("/settings/policy", "save", "policy.deny", "workshop__current_*\r\n\r\n@destructive", "was.policy.deny", "", "policy.ask", "", "was.policy.ask", "").
		leadsTo("/settings/policy")
	testkit.Contains(t, s.agent.Fail("workshop__current_time", nil).Text, "denied by policy")
	v.get("/settings/policy").is(http.StatusOK, "Saved.", "1 held for you and 1 denied")
	v.get("/catalog/workshop__current_time").is(http.StatusOK, "policy: deny")

	const days = "settings.log_retention_days"
	v.post("/settings", "save", days, "a week", "was."+days, "30").is(http.StatusUnprocessableEntity, "whole number", `value="a week"`)
	v.post("/settings", "save", days, "-4", "was."+days, "30").is(http.StatusUnprocessableEntity, "Days of logs: ", `value="-4"`)
	refused := v.post("/settings/policy", "save", "policy.allow", "@typo", "was.policy.allow", "")
	testkit.Lacks(t, refused.is(http.StatusUnprocessableEntity, "Allow: ", "@typo</textarea>").body, "config.json")

	token := v.post("/settings/tokens", "create", "name", "laptop", "tools", "workshop__count_*").is(http.StatusOK).find(`whole">([^<]+)<`)
	remote := testkit.Connect(t, s.ServeHTTP().Transport(token), nil)
	remote.Call("workshop__count_words", object{"text": "a"})
	listed := v.get("/settings/tokens")
	testkit.Lacks(t, listed.body, token)
	v.post("/settings/tokens", "revoke", "token", listed.field("token")).leadsTo("/settings/tokens")
	remote.Fail("workshop__count_words", object{"text": "a"})
}

func TestAnExportIsImportedElsewhere(t *testing.T) {
	export := newSite(t, withDemo(t, object{})).loggedInVisitor().get("/export/setup").is(http.StatusOK).body
	s := newSite(t, nil)
	v := s.loggedInVisitor()
	upload := func(content string) answer {
		var body bytes.Buffer
		form := multipart.NewWriter(&body)
		_, _ = form.WriteField("do", "import"), form.WriteField("csrf", v.get("/settings").field("csrf"))
		file, _ := form.CreateFormFile("file", "setup.json")
		_, _ = file.Write([]byte(content))
		_ = form.Close()
		return v.send(http.MethodPost, "/settings/data", form.FormDataContentType(), body.String())
	}
	testkit.Lacks(t, upload(`{"unknown": 1}`).is(http.StatusUnprocessableEntity, "setup.json").body, ".upload-")
	upload(export).is(http.StatusOK, "workshop")
	v.get("/activity/audit").is(http.StatusOK, "import workshop")
	s.agent.Call("workshop__current_time", nil)
}

// authorizationServer lets in whoever asks, and gives the token "granted".
func authorizationServer(t *testing.T) string {
	routes := http.NewServeMux()
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	answer := func(path string, status int, body object) {
		routes.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			_, _ = w.Write(catalog.JSON(body))
		})
	}
	answer("/.well-known/oauth-authorization-server", http.StatusOK, object{
		"issuer": server.URL, "authorization_endpoint": server.URL + "/authorize", "token_endpoint": server.URL + "/token",
		"registration_endpoint": server.URL + "/register", "code_challenge_methods_supported": []string{"S256"}, "response_types_supported": []string{"code"},
	})
	answer("/register", http.StatusCreated, object{"client_id": "toolcrib"})
	answer("/token", http.StatusOK, object{"access_token": "granted", "token_type": "Bearer"})
	routes.HandleFunc("/authorize", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=c&state="+url.QueryEscape(r.FormValue("state")), http.StatusFound)
	})
	return server.URL
}

func TestOAuthLogin(t *testing.T) {
	issuer := authorizationServer(t)
	guarded := rogue.HTTP(t, rogue.Options{}, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch {
			case strings.Contains(r.URL.Path, "oauth-protected-resource"):
				w.Header().Set("Content-Type", "application/json")
				_, _ = w.Write(catalog.JSON(object{"resource": "http://" + r.Host + "/mcp", "authorization_servers": []string{issuer}}))
			case r.Header.Get("Authorization") == "Bearer granted":
				next.ServeHTTP(w, r)
			default:
				w.Header().Set("WWW-Authenticate", "Bearer")
				w.WriteHeader(http.StatusUnauthorized)
			}
		})
	})
	s := newSite(t, object{"mcpServers": object{"guarded": guarded.Entry}})
	b := s.loggedInTab()
	b.open("/servers/guarded")
	b.await("needs login")
	b.press("oauth-login")
	b.follow("#outcome a")
	b.shows("Logged in to guarded.")
	s.agent.Call("guarded__echo", nil)
}
