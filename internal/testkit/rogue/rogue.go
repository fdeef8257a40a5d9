// Package rogue gives tests an MCP server that misbehaves on request, and tells
// them what it saw. Its tools are listed in fake/tools.go.
package rogue

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"toolcrib/internal/testkit"
	"toolcrib/internal/testkit/rogue/fake"
)

// Options choose the misbehaviour.
type Options = fake.Options

// Server is a rogue server as a test sees it.
type Server struct {
	// Entry is its entry for mcpServers. Tests may add to it.
	Entry testkit.Map
	// Web and URL, which ends in /mcp, are set for a server over HTTP.
	Web *fake.Web
	URL string

	journal string
}

// Stdio prepares a server that toolcrib is to start.
func Stdio(t testing.TB, options Options) *Server {
	t.Helper()
	options.Journal = filepath.Join(t.TempDir(), "journal")
	encoded, err := json.Marshal(options)
	if err != nil {
		t.Fatal(err)
	}
	program := testkit.Build(t, "toolcrib/internal/testkit/rogue/rogue-server")
	return &Server{Entry: testkit.Map{"command": program, "args": []string{string(encoded)}}, journal: options.Journal}
}

// HTTP starts a Streamable HTTP server, behind the given middleware.
func HTTP(t testing.TB, options Options, middleware ...func(http.Handler) http.Handler) *Server {
	t.Helper()
	options.Journal = filepath.Join(t.TempDir(), "journal")
	web := &fake.Web{Server: &fake.Server{Options: options}}
	var handler http.Handler = web
	for _, wrap := range middleware {
		handler = wrap(handler)
	}
	listener := httptest.NewServer(handler)
	t.Cleanup(func() {
		_ = listener.Config.Close()
		listener.Close()
	})
	url := listener.URL + "/mcp"
	return &Server{Entry: testkit.Map{"url": url}, Web: web, URL: url, journal: options.Journal}
}

// SSE starts a server of the legacy HTTP+SSE transport. Its entry does not say so.
func SSE(t testing.TB, options Options) *Server {
	t.Helper()
	s := HTTP(t, options)
	s.Entry["url"] = strings.TrimSuffix(s.URL, "/mcp") + "/sse"
	return s
}

// Saw gives the rest of each journal line that begins with prefix. The lines are
// "start PID", "METHOD TOOL", "cancelled TOOL" and "GET PATH".
func (s *Server) Saw(prefix string) []string {
	journal, _ := os.ReadFile(s.journal)
	var rests []string
	for line := range strings.Lines(string(journal)) {
		if rest, ok := strings.CutPrefix(line, prefix); ok {
			rests = append(rests, strings.TrimSpace(rest))
		}
	}
	return rests
}

// Running gives the ids of its processes that still run.
func (s *Server) Running() []int {
	var pids []int
	for _, started := range s.Saw("start") {
		if pid, _ := strconv.Atoi(started); Alive(pid) {
			pids = append(pids, pid)
		}
	}
	return pids
}
