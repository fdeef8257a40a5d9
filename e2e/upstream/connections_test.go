package upstream_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"toolcrib/internal/testkit"
	"toolcrib/internal/testkit/rogue"
	"toolcrib/internal/wire"
)

func TestOlderServersAndTheProbe(t *testing.T) {
	t.Parallel()
	for _, reaction := range []string{"", "ignore", "exit", "hang"} {
		t.Run("on discover "+reaction, func(t *testing.T) {
			t.Parallel()
			server := rogue.Stdio(t, rogue.Options{OnDiscover: reaction})
			h := homeWith(t, server)
			for range 2 {
				wantText(t, h.Run("call", "r__count"), "1\n")
			}
			wantCount(t, "probes over two processes", server.Saw("server/discover"), 1)
		})
	}
}

func TestRememberedHandshakeGivesWayToAnUpgrade(t *testing.T) {
	t.Parallel()
	upgraded := rogue.HTTP(t, rogue.Options{Modern: true})
	var switched atomic.Bool
	h := homeWith(t, rogue.HTTP(t, rogue.Options{}, func(old http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			map[bool]http.Handler{false: old, true: upgraded.Web}[switched.Load()].ServeHTTP(w, r)
		})
	}))
	h.Run("call", "r__count")
	switched.Store(true)
	h.Run("call", "r__count")
	wantText(t, status(h, "r").Get("protocol").Str, wire.Modern)
}

func TestServerOfBothGenerationsKeepsOneState(t *testing.T) {
	t.Parallel()
	server := rogue.Stdio(t, rogue.Options{Both: true})
	site := homeWith(t, server).ServeHTTP("--no-auth")
	for i, version := range []string{wire.LatestLegacy, wire.Modern, wire.LatestLegacy} {
		c := testkit.ConnectAs(t, site.Transport(""), version, answering("anyone"))
		wantText(t, c.Call("r__count", nil).Text, fmt.Sprint(i+1))
		if version == wire.LatestLegacy {
			testkit.Lacks(t, c.Call("r__seen", nil).Structured.Raw, wire.Modern)
		}
	}
}

func TestHTTPServerRestarts(t *testing.T) {
	t.Parallel()
	for _, server := range []*rogue.Server{rogue.HTTP(t, rogue.Options{}), rogue.SSE(t, rogue.Options{})} {
		c := homeWith(t, server).Serve()
		for i := range 3 {
			wantText(t, c.Call("r__count", nil).Text, fmt.Sprint(i+1))
			server.Web.Forget()
		}
	}
}

func TestKeptConnectionDiesDuringTheHandshake(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	h := homeWith(t, rogue.HTTP(t, rogue.Options{Modern: true}, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch requests.Add(1) {
			case 1: // an answer that leaves the connection open, and asks for the probe again
				reply(w, http.StatusBadRequest, object{"jsonrpc": "2.0", "id": 1, "error": object{
					"code": wire.CodeUnsupportedVersion, "message": "again", "data": object{"supported": []string{wire.Modern}},
				}})
			case 2:
				panic(http.ErrAbortHandler)
			default:
				next.ServeHTTP(w, r)
			}
		})
	}))
	h.Run("sync", "--strict")
}

func TestRefusedStreamIsNotAskedForAgain(t *testing.T) {
	t.Parallel()
	server := rogue.HTTP(t, rogue.Options{})
	h := homeWith(t, server)
	h.Run("sync")
	before := len(server.Saw("GET"))
	var notices atomic.Int32
	c := testkit.ConnectAs(t, h.Stdio("--toolset", "all"), wire.LatestLegacy, &mcp.ClientOptions{
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { notices.Add(1) },
	})
	if _, err := c.ListTools(t.Context(), nil); err != nil {
		t.Fatal(err)
	}
	c.Call("r__sleep", object{"ms": 1500}) // longer than the first pause between retries
	wantCount(t, "GET requests", server.Saw("GET")[before:], 1)
	if notices.Load() != 0 {
		t.Errorf("%d notices of a changed list", notices.Load())
	}
}

func TestNoiseGoesToTheLog(t *testing.T) {
	t.Parallel()
	h := homeWith(t, rogue.Stdio(t, rogue.Options{Noisy: true}))
	wantText(t, h.Run("call", "r__count"), "1\n")
	testkit.Contains(t, h.Run("server", "logs", "r", "-n", "2000"), "*** Rogue server 1.0 ***", "a flood on stderr", "lines left out")
}

func TestLargeResults(t *testing.T) {
	t.Parallel()
	for _, server := range []*rogue.Server{rogue.Stdio(t, rogue.Options{}), rogue.HTTP(t, rogue.Options{})} {
		h := homeWith(t, server)
		if got := strings.Count(h.Run("call", "r__big", `{"bytes": 8000000}`), "x"); got != 8_000_000 {
			t.Errorf("%d bytes arrived", got)
		}
		c := h.Serve()
		before := c.Call("r__pid", nil).Text
		testkit.Contains(t, c.Fail("r__big", object{"bytes": wire.MaxMessageBytes}).Text, "too large", fmt.Sprint(wire.MaxMessageBytes))
		wantText(t, c.Call("r__pid", nil).Text, before)
	}
}

func TestKeysAppearNowhere(t *testing.T) {
	t.Parallel()
	keys := []string{"env-Zq81kP0w7Lm2", "argv-Hh27vN4xQ9", "header-Tt55bC1yR8", "url-Ww93dF6uJ3", "closed-Aa19sG2oK7"}
	local, remote := rogue.Stdio(t, rogue.Options{}), rogue.HTTP(t, rogue.Options{})
	local.Entry["env"], local.Entry["args"] = object{"API_KEY": keys[0]}, append(local.Entry["args"].([]string), "--token", keys[1])
	remote.Entry["headers"], remote.Entry["url"] = object{"Authorization": "Bearer " + keys[2]}, remote.URL+"?api_key="+keys[3]
	h := testkit.NewHome(t, object{"mcpServers": object{
		"r": local.Entry, "web": remote.Entry, "closed": object{"url": fmt.Sprintf("http://127.0.0.1:%d/mcp?token=%s", testkit.FreePort(t), keys[4])},
	}})
	var shown strings.Builder
	for _, args := range [][]string{
		{"sync"}, {"call", "r__env"}, {"call", "web__seen"}, {"call", "closed__x"}, {"call", "web__fail", `{"message": "bad key ` + keys[3] + `"}`},
		{"server", "list"}, {"server", "list", "--json"}, {"server", "logs", "r"}, {"server", "logs", "closed"},
	} {
		out := h.Try("", args...)
		shown.WriteString(out.Stdout + out.Stderr)
	}
	heard := make(chan string, 8)
	c := testkit.ConnectAs(t, h.Stdio(), wire.LatestLegacy, listening(heard))
	report(t, c, keys[0])
	shown.WriteString(<-heard)
	testkit.Contains(t, shown.String(), "API_KEY=", "Authorization", "bad key")
	testkit.Lacks(t, shown.String(), keys...)
}

func TestRedirectKeepsCredentialsAtHome(t *testing.T) {
	t.Parallel()
	elsewhere := rogue.HTTP(t, rogue.Options{})
	server := rogue.HTTP(t, rogue.Options{}, func(next http.Handler) http.Handler {
		routes := http.NewServeMux()
		routes.Handle("/mcp", next)
		routes.Handle("/moved", http.RedirectHandler("/mcp", http.StatusTemporaryRedirect))
		routes.Handle("/away", http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
		return routes
	})
	base := strings.TrimSuffix(server.URL, "/mcp")
	h := testkit.NewHome(t, object{"mcpServers": object{"moved": object{"url": base + "/moved"}, "away": object{"url": base + "/away"}}})
	h.Run("call", "moved__count")
	testkit.Contains(t, h.Fail("call", "away__count"), "redirects to")
	wantCount(t, "requests elsewhere", elsewhere.Saw(""), 0)
}

func TestStreamThatNamesNoEndpoint(t *testing.T) {
	t.Parallel()
	// A Streamable HTTP server that sends pings on its own stream, in an entry that calls it SSE.
	server := rogue.HTTP(t, rogue.Options{}, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method != http.MethodGet {
				next.ServeHTTP(w, r)
				return
			}
			w.Header().Set("Content-Type", "text/event-stream")
			_, _ = w.Write([]byte(`data: {"jsonrpc":"2.0","id":"beat","method":"ping"}` + "\n\n"))
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		})
	})
	server.Entry["type"], server.Entry["startupTimeout"] = "sse", "6s"
	testkit.Contains(t, homeWith(t, server).Run("call", "r__count"), "1")
}
