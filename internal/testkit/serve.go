package testkit

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

// Site is a running "toolcrib serve --http".
type Site struct {
	T testing.TB
	// URL has no path.
	URL string
	Cmd *exec.Cmd
	// Wait waits for the process to end, and gives its whole log.
	Wait func() (log string, err error)
}

// ServeHTTP starts "toolcrib serve --http" with these flags on a free port, until the test ends.
func (h *Home) ServeHTTP(flags ...string) *Site {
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
	listening, logged := make(chan string, 1), make(chan struct{})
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
	s := &Site{T: h.T, URL: <-listening, Cmd: cmd, Wait: sync.OnceValues(func() (string, error) {
		<-logged
		return log.String(), cmd.Wait()
	})}
	h.T.Cleanup(func() {
		if cmd.Process.Signal(os.Interrupt) != nil {
			_ = cmd.Process.Kill()
		}
		if log, _ := s.Wait(); h.T.Failed() {
			h.T.Log(log)
		}
	})
	if s.URL == "" {
		h.T.Fatal("serve ended before it listened")
	}
	return s
}

// Bearer sends HTTP requests with this token, unless it is empty.
type Bearer string

// RoundTrip implements http.RoundTripper.
func (token Bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	if r = r.Clone(r.Context()); token != "" {
		r.Header.Set("Authorization", "Bearer "+string(token))
	}
	return http.DefaultTransport.RoundTrip(r)
}

// Transport reaches /mcp with a token, or with none.
func (s *Site) Transport(token string) mcp.Transport {
	return &mcp.StreamableClientTransport{Endpoint: s.URL + "/mcp", HTTPClient: &http.Client{Transport: Bearer(token)}}
}

// Stdio is a transport that starts "toolcrib serve" with these flags.
func (h *Home) Stdio(flags ...string) mcp.Transport {
	cmd := h.Command(append([]string{"serve"}, flags...)...)
	cmd.Stderr = h.T.Output()
	return &mcp.CommandTransport{Command: cmd, TerminateDuration: Patience}
}

// ConnectAs connects with one revision of the protocol ("" for the newest), until the test ends.
func ConnectAs(t testing.TB, transport mcp.Transport, version string, options *mcp.ClientOptions) *Client {
	t.Helper()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "testkit", Version: "1"}, options).
		Connect(context.Background(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		t.Fatalf("connect: %v", err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return &Client{session, t}
}

// NodeProgram is Npm for the official test tools, which need a recent Node.
func NodeProgram(t testing.TB, program, pinned string) string {
	t.Helper()
	version, _ := exec.Command(Need(t, "node"), "--version").Output()
	major, _, _ := strings.Cut(strings.TrimPrefix(string(version), "v"), ".")
	if number, _ := strconv.Atoi(major); number < 22 {
		Missing(t, "%s needs Node 22 or newer, not %s", pinned, version)
	}
	return Npm(t, program, pinned)
}
