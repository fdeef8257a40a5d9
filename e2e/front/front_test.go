// Package front_test uses the built binary as an MCP server, with real clients and real servers.
package front_test

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"toolcrib/internal/testkit"
	"toolcrib/internal/wire"
)

type object = testkit.Map

// everything is the official SDK's conformance server, which speaks both generations.
func everything(t testing.TB) object {
	return object{"command": testkit.Build(t, "github.com/modelcontextprotocol/go-sdk/conformance/everything-server")}
}

// site is a running "serve --http".
type site struct {
	t   testing.TB
	url string
	cmd *exec.Cmd
	// wait gives the exit status's error and the whole log.
	wait func() (string, error)
}

func serveHTTP(h *testkit.Home, flags ...string) *site {
	h.T.Helper()
	cmd := h.Command(append([]string{"serve", "--http", "127.0.0.1:0"}, flags...)...)
	stderr, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		h.T.Fatal(err)
	}
	var log strings.Builder
	listening := make(chan string, 1)
	logged := make(chan struct{})
	go func() {
		defer close(logged)
		defer close(listening)
		for lines := bufio.NewScanner(stderr); lines.Scan(); {
			fmt.Fprintln(&log, lines.Text())
			if record := gjson.Parse(lines.Text()); record.Get("msg").Str == "listening" {
				listening <- strings.TrimSuffix(record.Get("url").Str, "/mcp")
			}
		}
	}()
	s := &site{t: h.T, url: <-listening, cmd: cmd, wait: sync.OnceValues(func() (string, error) {
		<-logged
		return log.String(), cmd.Wait()
	})}
	h.T.Cleanup(func() {
		if cmd.Process.Signal(os.Interrupt) != nil {
			_ = cmd.Process.Kill()
		}
		if log, _ := s.wait(); h.T.Failed() {
			h.T.Log(log)
		}
	})
	if s.url == "" {
		h.T.Fatal("serve ended before it listened")
	}
	return s
}

type withToken string

func (token withToken) RoundTrip(r *http.Request) (*http.Response, error) {
	if r = r.Clone(r.Context()); token != "" {
		r.Header.Set("Authorization", "Bearer "+string(token))
	}
	return http.DefaultTransport.RoundTrip(r)
}

func (s *site) transport(token string) mcp.Transport {
	return &mcp.StreamableClientTransport{Endpoint: s.url + "/mcp", HTTPClient: &http.Client{Transport: withToken(token)}}
}

func stdio(h *testkit.Home, flags ...string) mcp.Transport {
	cmd := h.Command(append([]string{"serve"}, flags...)...)
	cmd.Stderr = h.T.Output()
	return &mcp.CommandTransport{Command: cmd, TerminateDuration: testkit.Patience}
}

// connect connects the official client with one revision of the protocol.
func connect(t testing.TB, transport mcp.Transport, version string, options *mcp.ClientOptions) *testkit.Client {
	t.Helper()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, options).
		Connect(context.Background(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		t.Fatalf("connect: %v", err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return &testkit.Client{ClientSession: session, T: t}
}

func bothGenerations(t *testing.T, test func(t *testing.T, version string)) {
	for _, version := range []string{wire.LatestLegacy, wire.Modern} {
		t.Run(version, func(t *testing.T) { test(t, version) })
	}
}
