package front_test

import (
	"bytes"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"toolcrib/internal/testkit"
	"toolcrib/internal/testkit/rogue"
	"toolcrib/internal/wire"
)

// fetch gives a request's status, headers and body as text, or its error. Without a body it is a GET.
func fetch(s *testkit.Site, path, token, body string, headers ...string) string {
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	r, _ := http.NewRequestWithContext(s.T.Context(), method, s.URL+path, strings.NewReader(body))
	r.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	response, err := testkit.Bearer(token).RoundTrip(r)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	text := bytes.NewBufferString(response.Status + "\n")
	_ = response.Header.Write(text)
	_, _ = io.Copy(text, response.Body)
	return text.String()
}

func createToken(h *testkit.Home, args ...string) string {
	return strings.TrimSpace(h.Run(append([]string{"token", "create"}, args...)...))
}

func TestTokensLimitWhatIsFoundAndCalled(t *testing.T) {
	server := rogue.Stdio(t, rogue.Options{})
	h := testkit.NewHome(t, object{"mcpServers": object{"r": server.Entry}})
	gateway := h.ServeHTTP("--toolset", "core,all")
	whole, narrow := createToken(h, "whole"), createToken(h, "narrow", "--tools", "r__echo,r__big")
	owner, guest := testkit.ConnectAs(t, gateway.Transport(whole), wire.Modern, nil), testkit.ConnectAs(t, gateway.Transport(narrow), wire.LatestLegacy, nil)

	testkit.Contains(t, toolNames(t, owner)+owner.Call("find_tools", object{"query": "counter"}).Text, `"r__count"`, "r__count(")
	guest.Call("r__echo", nil)
	testkit.Lacks(t, toolNames(t, guest)+guest.Call("find_tools", object{"query": "counter"}).Text+guest.Fail("r__coun", nil).Text+
		shown(guest.ListResources(t.Context(), nil)), "r__count", "handbook")
	for name, arguments := range map[string]string{"r__count": `{}`, "count": `{}`, "call_tool": `{"name":"r_count"}`, "run_chain": `{"steps":[{"tool":"r__count"}]}`} {
		testkit.Contains(t, guest.Fail(name, arguments).Text, "denied")
	}
	handle := owner.Call("r__big", object{"bytes": 50_000}).Structured.Get("handle").Str
	owner.Call("read_result", object{"handle": handle})
	guest.Fail("read_result", object{"handle": handle})

	h.Run("token", "revoke", "narrow")
	testkit.Contains(t, fetch(gateway, "/mcp", narrow, listLine), "401 Unauthorized", "revoked")
	listed := h.Run("token", "list")
	testkit.Contains(t, listed, "whole")
	files, _ := filepath.Glob(filepath.Join(h.Dir, "*.db*"))
	for _, file := range files {
		stored, _ := os.ReadFile(file)
		listed += string(stored)
	}
	if len(files) == 0 || strings.Contains(listed, whole) {
		t.Errorf("the token is readable in the list, or in %q", files)
	}
}

func TestMisuseOfTokens(t *testing.T) {
	h := testkit.NewHome(t, nil)
	leaked := createToken(h, "ci")
	testkit.Contains(t, h.Fail("token", "create", "ci"), "already")
	testkit.Contains(t, h.Fail("token", "create", "--tools", ""), "not a list of tool patterns")
	testkit.Contains(t, h.Fail("token", "create", "--expires", "soon"), "720h")
	testkit.Contains(t, h.Fail("token", "create", "a\x1b[2J"), "one line")
	h.Run("token", "revoke", leaked)
	testkit.Contains(t, h.Fail("token", "revoke", "ci"), "no such token")

	brief := gjson.Get(h.Run("token", "create", "--expires", "1s", "--json"), "token").Str
	gateway := h.ServeHTTP()
	testkit.Eventually(t, "the token expires", func() bool { return strings.Contains(fetch(gateway, "/mcp", brief, listLine), "has expired") })
}

func TestTraceMetricsAndDrain(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("there is no SIGTERM")
	}
	server := rogue.Stdio(t, rogue.Options{})
	h := testkit.NewHome(t, object{"mcpServers": object{"r": server.Entry}})
	gateway := h.ServeHTTP("--no-auth")
	const parent = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"
	testkit.Contains(t, fetch(gateway, "/mcp", "", callLine(1, "call_tool", `{"name":"r__seen"}`), "traceparent", parent), `"traceparent":"`+parent)
	testkit.Contains(t, fetch(gateway, "/metrics", "", ""), `toolcrib_calls_total{kind="tool",outcome="ok"} 1`)

	idle := testkit.ConnectAs(t, gateway.Transport(""), wire.LatestLegacy, nil) // its open stream must not hold the shutdown up
	until, open := gate(t)
	answer := make(chan testkit.Answer)
	go func() {
		answer <- testkit.ConnectAs(t, gateway.Transport(""), wire.Modern, nil).Try("r__sleep", object{"until": until})
	}()
	testkit.Eventually(t, "the call runs", func() bool { return server.Saw("tools/call sleep") != nil })
	idle.Call("r__echo", nil)
	if err := gateway.Cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	testkit.Eventually(t, "it is no longer ready", func() bool { return !strings.HasPrefix(fetch(gateway, "/readyz", "", ""), "200") })
	open()
	testkit.Contains(t, (<-answer).Text, "awake")
	log, err := gateway.Wait()
	if err != nil || server.Running() != nil {
		t.Errorf("ended with %v, and left %v", err, server.Running())
	}
	for line := range strings.Lines(log) {
		if !gjson.Valid(line) {
			t.Errorf("not JSON: %s", line)
		}
	}
}
