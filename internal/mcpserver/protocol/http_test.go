package protocol

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"toolcrib/internal/testkit"
	"toolcrib/internal/wire"
)

func openSession(t *testing.T, url, who string) string {
	t.Helper()
	return send(t, http.MethodPost, url, request(0, wire.MethodInitialize, `"capabilities":{"elicitation":{}}`), "Who", who).header.Get(wire.HeaderSession)
}

func TestLegacySessionWorksOnAnyReplicaForItsCallerOnly(t *testing.T) {
	one, other := overHTTP(t, newScripted().server()), overHTTP(t, newScripted().server())
	session := openSession(t, one, "ann")
	ping := func(url, who, session string) int {
		return send(t, http.MethodPost, url, request(1, wire.MethodPing, ""), "Who", who, wire.HeaderSession, session).status
	}
	if ann, bob, altered := ping(other, "ann", session), ping(other, "bob", session), ping(other, "ann", "e"+session); ann != 200 || bob != 404 || altered != 404 {
		t.Errorf("owner %d, stranger %d, altered %d", ann, bob, altered)
	}
	stray := send(t, http.MethodPost, other, `{"jsonrpc":"2.0","id":"elsewhere-1","result":{}}`, "Who", "ann", wire.HeaderSession, session)
	if testkit.Contains(t, stray.body, "another replica"); stray.status != http.StatusConflict {
		t.Errorf("an answer at the wrong replica got %d", stray.status)
	}
	if ended := send(t, http.MethodDelete, one, "", "Who", "ann", wire.HeaderSession, session); ended.status != 204 || ping(one, "ann", session) != 404 {
		t.Errorf("the session outlived DELETE (%d)", ended.status)
	}
	again := send(t, http.MethodPost, one, request(0, wire.MethodInitialize, ""), "Who", "ann", wire.HeaderSession, session)
	if ping(one, "ann", again.header.Get(wire.HeaderSession)) != 200 || again.status != 200 {
		t.Errorf("cannot start again with the old id: %s", again.body)
	}
}

func TestSameIDInTwoSessions(t *testing.T) {
	service := newScripted()
	server := service.server()
	url := overHTTP(t, server)
	first, second := openSession(t, url, ""), openSession(t, url, "")
	replies := map[string]chan reply{first: make(chan reply), second: make(chan reply)}
	for session, into := range replies {
		go func() {
			into <- send(t, http.MethodPost, url, request(1, wire.MethodCallTool, `"name":"wait"`), wire.HeaderSession, session)
		}()
		<-service.started
	}
	send(t, http.MethodPost, url, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`, wire.HeaderSession, first)
	testkit.Lacks(t, (<-replies[first]).body, "jsonrpc")
	close(service.release)
	testkit.Contains(t, (<-replies[second]).body, "released")
	testkit.Eventually(t, "idle sessions take no memory", func() bool {
		server.sessions.mu.Lock()
		defer server.sessions.mu.Unlock()
		return len(server.sessions.byName) == 0
	})
}

func TestRequestStateIsBoundAndGoodOnce(t *testing.T) {
	service := newScripted()
	url, replica := overHTTP(t, service.server()), overHTTP(t, service.server())
	retry := func(url, tool, who, state, answers string) reply {
		return callModern(t, url, tool, `"requestState":"`+state+`","inputResponses":{`+answers+`},`, "Who", who)
	}
	const first, second = `"first":{"content":{"a":"1"}}`, `"second":{"content":{"a":"2"}}`
	state := callModern(t, url, "ask", "", "Who", "ann").get("result.requestState")
	testkit.Contains(t, retry(url, "ask", "bob", state, first).body, "another call or caller")
	testkit.Contains(t, retry(url, "meta", "ann", state, first).body, "another call or caller")
	testkit.Contains(t, retry(url, "ask", "ann", state+"x", first).body, "altered")
	testkit.Contains(t, retry(replica, "ask", "ann", state, first).body, "another replica")

	again := retry(url, "ask", "ann", state, `"first":7`)
	testkit.Contains(t, again.get("result.inputRequests"), `"first"`)
	testkit.Contains(t, retry(url, "ask", "ann", state, first).body, "used already")
	next := retry(url, "ask", "ann", again.get("result.requestState"), first)
	if got := retry(url, "ask", "ann", next.get("result.requestState"), second).get("result.content.0.text"); got != "12" || service.runs.Load() != 1 {
		t.Errorf("got %q after %d runs", got, service.runs.Load())
	}
}

func TestBadHTTPRequestsRunNothing(t *testing.T) {
	service := newScripted()
	url := overHTTP(t, service.server())
	call := request(1, wire.MethodCallTool, `"name":"meta"`)
	for _, c := range []struct {
		got    reply
		status int
		says   string
	}{
		{send(t, http.MethodGet, url, ""), 405, "POST"},
		{send(t, http.MethodPost, url, call, "Content-Type", "text/plain"), 415, "application/json"},
		{send(t, http.MethodPost, url, call+strings.Repeat(" ", 1<<16)), 413, "http.maxBodyBytes"},
		{send(t, http.MethodPost, url, call[1:]), 400, "-32700"},
		{send(t, http.MethodPost, url, call, wire.HeaderVersion, "2030-01-01"), 400, `"supported":["2026-07-28"`},
		{send(t, http.MethodPost, url, call, wire.HeaderVersion, wire.Modern), 400, "_meta lacks"},
		{callModern(t, url, "meta", "", wire.HeaderVersion, wire.LatestLegacy), 400, "-32020"},
		{callModern(t, url, "meta", "", wire.HeaderName, "echo"), 400, "Mcp-Name header does not match"},
		{callModern(t, url, "meta", `"arguments":{"region":"eu"},`), 400, "Mcp-Param-Region header is missing"},
		{callModern(t, url, "meta", `"arguments":{"region":"eu"},`, "Mcp-Param-Region", "us"), 400, "does not match"},
	} {
		if c.got.status != c.status || !strings.Contains(c.got.body, c.says) {
			t.Errorf("want %d and %q, got %d %s", c.status, c.says, c.got.status, c.got.body)
		}
	}
	if service.runs.Load() != 0 {
		t.Errorf("%d calls ran", service.runs.Load())
	}
}

func TestTraceHeadersBecomeMeta(t *testing.T) {
	const parent = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"
	url := overHTTP(t, newScripted().server())
	for _, c := range []struct{ params, header, want string }{
		{``, parent, `{"traceparent":"` + parent + `","tracestate":"a=1"}`},
		{`,"_meta":{"traceparent":"own"}`, parent, `{"traceparent":"own"}`},
		{``, "00-not-a-trace", ``},
	} {
		got := send(t, http.MethodPost, url, request(1, wire.MethodCallTool, `"name":"meta"`+c.params), "traceparent", c.header, "tracestate", "a=1")
		if text := got.get("result.content.0.text"); text != c.want {
			t.Errorf("got %s, want %s", got.body, c.want)
		}
	}
}

func TestShutdownDrains(t *testing.T) {
	service := newScripted()
	server := service.server()
	url := overHTTP(t, server)
	running, down := make(chan reply), make(chan bool)
	go func() { running <- callModern(t, url, "wait", "") }()
	<-service.started
	go func() {
		server.Shutdown(context.Background())
		close(down)
	}()
	testkit.Eventually(t, "new calls are refused", func() bool { return callModern(t, url, "meta", "").status == http.StatusServiceUnavailable })
	close(service.release)
	testkit.Contains(t, (<-running).body, "released")
	<-down
}
