// Package upstream_test runs the built binary against servers that misbehave.
package upstream_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"toolcrib/internal/testkit"
	"toolcrib/internal/testkit/rogue"
)

type object = testkit.Map

// homeWith makes a home whose one server is called "r".
func homeWith(t *testing.T, server *rogue.Server) *testkit.Home {
	t.Helper()
	return testkit.NewHome(t, configOf(server))
}

func configOf(server *rogue.Server) object { return object{"mcpServers": object{"r": server.Entry}} }

func status(h *testkit.Home, server string) gjson.Result {
	h.T.Helper()
	return gjson.Get(h.Run("server", "list", "--json"), `#(name=="`+server+`")`)
}

// eachKind runs a test against a server of each transport and generation.
func eachKind(t *testing.T, test func(t *testing.T, server *rogue.Server)) {
	for name, start := range map[string]func(testing.TB) *rogue.Server{
		"stdio legacy": func(t testing.TB) *rogue.Server { return rogue.Stdio(t, rogue.Options{Version: "2024-11-05"}) },
		"stdio modern": func(t testing.TB) *rogue.Server { return rogue.Stdio(t, rogue.Options{Modern: true}) },
		"http legacy":  func(t testing.TB) *rogue.Server { return rogue.HTTP(t, rogue.Options{Version: "2025-06-18"}) },
		"http modern":  func(t testing.TB) *rogue.Server { return rogue.HTTP(t, rogue.Options{Modern: true}) },
		"sse":          func(t testing.TB) *rogue.Server { return rogue.SSE(t, rogue.Options{Version: "2025-03-26"}) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, start(t))
		})
	}
}

// gate is a file that a rogue tool waits for.
type gate struct {
	t    *testing.T
	path string
}

func newGate(t *testing.T) gate { return gate{t, filepath.Join(t.TempDir(), "open")} }

func (g gate) open() {
	if err := os.WriteFile(g.path, nil, 0o600); err != nil {
		g.t.Error(err)
	}
}

// begin starts a call, and returns once the server has it.
func begin(c *testkit.Client, server *rogue.Server, tool string, arguments object) <-chan testkit.Answer {
	c.T.Helper()
	before := len(server.Saw("tools/call " + tool))
	answer := make(chan testkit.Answer, 1)
	go func() { answer <- c.Try("r__"+tool, arguments) }()
	testkit.Eventually(c.T, "the server has the call", func() bool { return len(server.Saw("tools/call "+tool)) > before })
	return answer
}

// answering is a client whose user says who they are and what they were asked.
func answering(who string) *mcp.ClientOptions {
	return &mcp.ClientOptions{
		ElicitationHandler: func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept", Content: object{"answer": who + " was asked " + r.Params.Message}}, nil
		},
		CreateMessageHandler: func(context.Context, *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) { //nolint:staticcheck // servers still use it
			return &mcp.CreateMessageResult{Role: "assistant", Model: "none", Content: &mcp.TextContent{Text: who + " sampled"}}, nil //nolint:staticcheck // likewise
		},
	}
}

func wantCount[T any](t *testing.T, what string, got []T, want int) {
	t.Helper()
	if len(got) != want {
		t.Errorf("%s: %d %v, want %d", what, len(got), got, want)
	}
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
