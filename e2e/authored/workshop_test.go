// Package authored_test writes, reviews and runs tools through the built binary.
package authored_test

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"toolcrib/internal/testkit"
)

type args = testkit.Map

// workshop is a home with an agent's client and one server, named "shop".
type workshop struct {
	*testkit.Home
	agent  *testkit.Client
	server string
}

var autoApprove = args{"settings": args{"profile": "balanced"}}

func newWorkshop(t testing.TB, cfg args) *workshop {
	t.Helper()
	testkit.Need(t, "python3")
	w := &workshop{Home: testkit.NewHome(t, maps.Clone(cfg))}
	w.agent = w.Serve("--toolset", "mcpbox")
	w.server = w.do("create_server", args{"name": "shop"}).Get("id").Str
	return w
}

// do calls a management tool that must succeed, and reads its text as MCPBox's clients do.
func (w *workshop) do(tool string, arguments args) gjson.Result {
	w.T.Helper()
	return gjson.Parse(w.agent.Call("mcpbox_"+tool, arguments).Text)
}

// refused calls a management tool that must fail, for the given reason.
func (w *workshop) refused(tool string, arguments args, reason ...string) {
	w.T.Helper()
	text := w.agent.Fail("mcpbox_"+tool, arguments).Text
	if !strings.HasPrefix(text, "Error: ") {
		w.T.Errorf("%s failed with %q", tool, text)
	}
	testkit.Contains(w.T, text, reason...)
}

func (w *workshop) draft(name, code string) string {
	w.T.Helper()
	return w.do("create_tool", args{"server_id": w.server, "name": name, "python_code": code}).Get("id").Str
}

func (w *workshop) approve(id string) {
	w.T.Helper()
	w.Run("approve", id, "--yes")
}

// publish takes a tool all the way into the catalog.
func (w *workshop) publish(name, code string) string {
	w.T.Helper()
	id := w.draft(name, code)
	if w.do("request_publish", args{"tool_id": id}).Get("status").Str != "approved" {
		w.approve(id)
	}
	if w.do("get_server", args{"server_id": w.server}).Get("status").Str != "running" {
		w.do("start_server", args{"server_id": w.server})
	}
	return id
}

func (w *workshop) grant(toolID, hostPort string) string {
	w.T.Helper()
	id := w.do("request_network_access", args{"tool_id": toolID, "host": hostPort, "justification": "a test"}).Get("request_id").Str
	w.approve(id)
	return id
}

func (w *workshop) setSecret(server, key, value string) {
	w.T.Helper()
	if out := w.Try(value, "secret", "set", server, key); out.Status != 0 {
		w.T.Fatal(out.Stderr)
	}
}

// unavailable checks that a call does not run, whether the answer is a result or a protocol error.
func (w *workshop) unavailable(name string, reason ...string) {
	w.T.Helper()
	testkit.Contains(w.T, w.agent.Fail("call_tool", args{"name": name}).Text, reason...)
}

func returning(expression string) string { return "async def main():\n    return " + expression + "\n" }

func equal(t testing.TB, got any, want string) {
	t.Helper()
	text, isText := got.(string)
	if result, ok := got.(gjson.Result); ok && !isText {
		text = gjson.Get(result.Raw, "@ugly").Raw
	}
	if text != want {
		t.Errorf("got %s, want %s", text, want)
	}
}

// serve starts a local HTTP server, and gives its host and port.
func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func allowing(cfg args, local ...string) args {
	cfg = maps.Clone(cfg)
	if cfg == nil {
		cfg = args{}
	}
	cfg["sandbox"] = args{"allowLocal": local}
	return cfg
}
