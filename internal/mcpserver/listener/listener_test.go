package listener

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/mcpserver/protocol"
	"toolcrib/internal/testkit"
	"toolcrib/internal/wire"
)

// fakeGateway knows the tokens "ann" and "bob", and answers a request with its caller.
type fakeGateway struct {
	protocol.Service
	settings      *config.Config
	down, revoked atomic.Bool
	// The method "wait" tells waiting that it runs, and stopped that it was stopped.
	waiting, stopped, released chan bool
}

func (g *fakeGateway) Config() *config.Config { return g.settings }

func (g *fakeGateway) Ready(context.Context) error {
	if g.down.Load() {
		return errors.New("connect to db.internal: refused")
	}
	return nil
}

func (g *fakeGateway) Authenticate(ctx context.Context, token string) (catalog.Caller, error) {
	if g.revoked.Load() || token != "ann" && token != "bob" {
		return catalog.Caller{}, catalog.Errorf(catalog.Denied, "revoked")
	}
	return catalog.Caller{ID: token}, g.Ready(ctx)
}

func (g *fakeGateway) Handle(ctx context.Context, r *protocol.Request) (json.RawMessage, error) {
	if r.Method == "wait" {
		g.waiting <- true
		select {
		case <-ctx.Done():
			g.stopped <- true
		case <-g.released:
		}
	}
	if r.Method == wire.MethodCallTool {
		_, _ = r.Peer.Ask(ctx, map[string]catalog.Question{"q": {Method: wire.MethodElicit}})
		g.stopped <- true
	}
	return catalog.JSON(r.Caller), ctx.Err()
}

func (g *fakeGateway) Describe(context.Context, *protocol.Request) (protocol.Description, error) {
	return protocol.Description{Capabilities: json.RawMessage("{}")}, nil
}

func (g *fakeGateway) Watch(context.Context, catalog.Caller, func(string)) func() { return func() {} }

func (g *fakeGateway) InputSchema(context.Context, catalog.Caller, string) json.RawMessage {
	return nil
}

type site struct {
	*fakeGateway
	t   *testing.T
	url string
}

func serve(t *testing.T, noAuth bool, edit func(*config.Config)) site {
	gateway := &fakeGateway{settings: config.Default(), waiting: make(chan bool), stopped: make(chan bool, 1), released: make(chan bool)}
	if edit != nil {
		edit(gateway.settings)
	}
	port, err := Listen(t.Context(), gateway, Options{
		Address: "0", NoAuth: noAuth, MCP: protocol.NewServer(gateway, protocol.Options{}), Log: slog.New(slog.DiscardHandler),
		Pages: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "a page") }),
	})
	if err != nil {
		t.Fatal(err)
	}
	stopped := make(chan error)
	go func() { stopped <- port.Serve(t.Context()) }()
	t.Cleanup(func() {
		if err := <-stopped; err != nil {
			t.Error(err)
		}
	})
	return site{gateway, t, port.URL()}
}

func (s site) request(ctx context.Context, verb, path, method, params string, headers ...string) *http.Request {
	r, _ := http.NewRequestWithContext(ctx, verb, s.url+path, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"`+method+`","params":{`+params+`}}`))
	r.Close = true
	r.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host = r.Header.Get("Host")
	return r
}

// want makes a request, checks its status, and gives its headers and body as text.
func (s site) want(status int, verb, path, method string, headers ...string) string {
	s.t.Helper()
	return s.send(status, s.request(s.t.Context(), verb, path, method, "", headers...))
}

func (s site) send(status int, r *http.Request) string {
	s.t.Helper()
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	var text strings.Builder
	_ = response.Header.Write(&text)
	_, _ = io.Copy(&text, response.Body)
	if response.StatusCode != status {
		s.t.Errorf("%s %s %q: status %d, want %d\n%s", r.Method, r.URL.Path, r.Header, response.StatusCode, status, text.String())
	}
	return text.String()
}

func (s site) call(status int, token string, headers ...string) string {
	s.t.Helper()
	return s.want(status, http.MethodPost, "/mcp", "who", append(headers, "Authorization", "Bearer "+token)...)
}

func TestNoAuthIsForLoopbackOnly(t *testing.T) {
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0"} {
		if _, err := Listen(t.Context(), nil, Options{Address: address, NoAuth: true}); err == nil || !strings.Contains(err.Error(), "loopback") {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestHostsAndOrigins(t *testing.T) {
	s := serve(t, true, func(c *config.Config) {
		c.HTTP.PublicURL, c.HTTP.AllowedHosts = "https://tools.example/", []string{"*.team.example"}
		c.HTTP.AllowedOrigins = []string{"https://chat.example"}
	})
	for host, status := range map[string]int{
		"localhost:1": 200, "[::1]:1": 200, "TOOLS.example": 200, "a.team.example:8": 200,
		"evil.example": 403, "localhost.evil.example": 403, "127.0.0.1.evil.example": 403, "192.0.2.1": 403,
	} {
		s.call(status, "", "Host", host)
		s.want(status, http.MethodGet, "/page", "", "Host", host)
	}
	for origin, status := range map[string]int{
		s.url: 200, "https://tools.example": 200, "https://chat.example": 200,
		"null": 403, "http://127.0.0.1:1": 403, "https://chat.example.evil.example": 403, "http://tools.example": 403,
	} {
		s.call(status, "", "Origin", origin)
	}
	testkit.Contains(t, s.want(204, http.MethodOptions, "/mcp", "", "Origin", "https://chat.example"), "Access-Control-Allow-Origin: https://chat.example")
	s.want(403, http.MethodPost, "/page", "", "Origin", "https://chat.example")
}

func TestTokensFailClosed(t *testing.T) {
	s := serve(t, false, nil)
	testkit.Contains(t, s.want(401, http.MethodPost, "/mcp", "who"), "Www-Authenticate: Bearer", "token create")
	testkit.Contains(t, s.call(401, "eve"), "invalid_token")
	testkit.Contains(t, s.call(200, "ann"), `"ID":"ann"`)
	s.want(200, http.MethodGet, "/readyz", "")
	s.want(404, http.MethodGet, metadataPath, "")

	s.down.Store(true)
	refusal := s.call(503, "ann")
	testkit.Contains(t, refusal, "cannot reach its database")
	testkit.Lacks(t, refusal+s.want(503, http.MethodGet, "/readyz", ""), "db.internal")
	s.want(200, http.MethodGet, "/healthz", "", "Host", "probe.example")
	testkit.Contains(t, s.want(200, http.MethodGet, "/metrics", ""), `toolcrib_http_requests_total{route="/mcp",status="401"} 2`, "go_goroutines")
}

func TestRevocationStopsAnOpenRequest(t *testing.T) {
	s := serve(t, false, nil)
	go func() { s.revoked.Store(<-s.waiting) }()
	testkit.Contains(t, s.want(200, http.MethodPost, "/mcp", "wait", "Authorization", "Bearer ann"), "revoked; the request was stopped")
}

// session gives the headers of a legacy session.
func (s site) session(token string) []string {
	_, rest, _ := strings.Cut(s.want(200, http.MethodPost, "/mcp", wire.MethodInitialize, "Authorization", "Bearer "+token), wire.HeaderSession+": ")
	return []string{"Authorization", "Bearer " + token, wire.HeaderSession, strings.Fields(rest)[0]}
}

func TestRevocationStopsACallThatHasNoRequest(t *testing.T) {
	hungUp, parked := serve(t, false, nil), serve(t, false, nil)
	ctx, hangUp := context.WithCancel(t.Context())
	go func() {
		<-hungUp.waiting
		hangUp()
	}()
	if response, err := http.DefaultClient.Do(hungUp.request(ctx, http.MethodPost, "/mcp", "wait", "", hungUp.session("ann")...)); err == nil {
		_ = response.Body.Close()
		t.Fatal("the call ended by itself")
	}
	params := `"name":"ask","_meta":{"` + wire.MetaVersion + `":"` + wire.Modern + `","` + wire.MetaCapabilities + `":{"elicitation":{}}}`
	testkit.Contains(t, parked.send(200, parked.request(t.Context(), http.MethodPost, "/mcp", wire.MethodCallTool, params,
		"Authorization", "Bearer ann", wire.HeaderVersion, wire.Modern, wire.HeaderMethod, wire.MethodCallTool, wire.HeaderName, "ask")), wire.ResultInputRequired)
	if len(hungUp.stopped)+len(parked.stopped) > 0 {
		t.Fatal("a call was stopped while its token was good")
	}
	hungUp.revoked.Store(true)
	parked.revoked.Store(true)
	testkit.Eventually(t, "both calls stop", func() bool { return len(hungUp.stopped)+len(parked.stopped) == 2 })
}

func TestRateLimitIsPerCredentialedCaller(t *testing.T) {
	once := func(c *config.Config) { c.Settings.MCPRateLimitRPM = 1 }
	s := serve(t, false, once)
	s.call(200, "ann")
	testkit.Contains(t, s.call(429, "ann"), "Retry-After", "mcp_rate_limit_rpm", `"id":1`)
	s.call(200, "bob")

	owner := serve(t, true, once)
	owner.call(200, "")
	owner.call(200, "")
}

func TestAllowanceRefills(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r rates
		if _, err := r.take("ann", 60, 60); err != nil {
			t.Fatal(err)
		}
		wait, err := r.take("ann", 2, 60)
		if err == nil || wait != 2*time.Second {
			t.Fatalf("wait %v, %v", wait, err)
		}
		time.Sleep(wait)
		if _, err := r.take("ann", 2, 60); err != nil {
			t.Fatal(err)
		}
		time.Sleep(2 * time.Minute)
		if _, _ = r.take("bob", 1, 60); len(r.byCaller) != 1 {
			t.Errorf("%d callers are remembered", len(r.byCaller))
		}
	})
}
