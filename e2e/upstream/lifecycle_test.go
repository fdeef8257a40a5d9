package upstream_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"toolcrib/internal/testkit"
	"toolcrib/internal/testkit/rogue"
)

func TestDeadServersHideNoOther(t *testing.T) {
	t.Parallel()
	good, closed, mute := rogue.Stdio(t, rogue.Options{}), fmt.Sprintf("127.0.0.1:%d", testkit.FreePort(t)), rogue.HTTP(t, rogue.Options{Silent: true})
	forever := rogue.Stdio(t, rogue.Options{Silent: true})
	mute.Entry["startupTimeout"], forever.Entry["startupTimeout"] = "300ms", "never"
	h := testkit.NewHome(t, object{"mcpServers": object{
		"r": good.Entry, "closed": object{"url": "http://" + closed + "/mcp"}, "mute": mute.Entry, "forever": forever.Entry,
	}})
	c := h.Serve()
	wantText(t, c.Call("r__count", nil).Text, "1")
	testkit.Contains(t, c.Call("find_tools", object{"query": "counter"}).Text, "r__count")
	testkit.Contains(t, c.Fail("call_tool", object{"name": "closed__x"}).Text, "cannot be reached at "+closed)
	testkit.Eventually(t, "the mute server has a reason", func() bool { return status(h, "mute").Get("state").Str == "failed" })
	testkit.Contains(t, status(h, "mute").Get("reason").Str, `"startupTimeout"`)
	testkit.Contains(t, status(h, "closed").Raw, `"failed"`, closed)
	wantText(t, status(h, "forever").Get("state").Str, "unlisted")
	wantText(t, status(h, "r").Get("state").Str, "running")
}

func TestSearchInAFreshHomeWaitsForLists(t *testing.T) {
	t.Parallel()
	h := homeWith(t, rogue.Stdio(t, rogue.Options{StartDelay: 300 * time.Millisecond}))
	testkit.Contains(t, h.Run("find", "counter"), "r__count")
}

func TestTimeouts(t *testing.T) {
	t.Parallel()
	server := rogue.Stdio(t, rogue.Options{StartDelay: 500 * time.Millisecond})
	server.Entry["startupTimeout"], server.Entry["timeout"] = "100ms", "200ms"
	h := homeWith(t, server)
	testkit.Contains(t, h.Fail("call", "r__count"), `"startupTimeout"`, "100ms")

	server.Entry["startupTimeout"] = "3m"
	h.SetConfig(configOf(server))
	c := h.Serve()
	testkit.Contains(t, c.Fail("r__sleep", object{"ms": 900_000}).Text, `"timeout"`, "200ms")
	testkit.Eventually(t, "the server hears of it", func() bool { return len(server.Saw("cancelled sleep")) > 0 })

	starts := len(server.Saw("start"))
	server.Entry["timeout"] = "3m"
	h.SetConfig(configOf(server))
	testkit.Eventually(t, "the longer timeout holds", func() bool { return !c.Try("r__sleep", object{"ms": 400}).IsError })
	wantCount(t, "starts after a change of timeout", server.Saw("start"), starts)
}

func TestStateLastsUntilIdle(t *testing.T) {
	t.Parallel()
	kept, idle := rogue.Stdio(t, rogue.Options{}), rogue.Stdio(t, rogue.Options{})
	kept.Entry["idleTimeout"], idle.Entry["idleTimeout"] = "never", "200ms"
	h := testkit.NewHome(t, object{"mcpServers": object{"kept": kept.Entry, "r": idle.Entry}})
	h.Run("sync")
	c := h.Serve()
	wantText(t, c.Call("kept__count", nil).Text, "1")
	wantText(t, c.Call("r__sleep", object{"ms": 500}).Text, "awake") // busy is not idle
	testkit.Eventually(t, "the idle server stops", func() bool { return len(idle.Running()) == 0 })
	wantText(t, c.Call("r__count", nil).Text, "1")
	chain := c.Call("run_chain", `{"steps":[{"tool":"kept__count"},{"tool":"kept__count"}]}`)
	wantText(t, chain.Structured.Get("result").Raw, "3")
}

func TestNothingRunsWithoutCalls(t *testing.T) {
	t.Parallel()
	servers, entries := []*rogue.Server{}, object{}
	for i := range 10 {
		servers = append(servers, rogue.Stdio(t, rogue.Options{}))
		entries[fmt.Sprint("s", i)] = servers[i].Entry
	}
	h := testkit.NewHome(t, object{"mcpServers": entries})
	clients := []*testkit.Client{h.Serve(), h.Serve(), h.Serve(), h.Serve()}
	testkit.Eventually(t, "all are listed and stopped", func() bool { return strings.Count(h.Run("server", "list"), " stopped ") == len(servers) })
	for _, c := range append(clients, h.Serve()) {
		testkit.Eventually(t, "the client finds every server", func() bool {
			return len(c.Call("find_tools", object{"query": "counter", "limit": 50}).Structured.Get(`results.#(tool=="count")#`).Array()) == len(servers)
		})
	}
	for _, server := range servers {
		testkit.Eventually(t, "its process is gone", func() bool { return len(server.Running()) == 0 })
		wantCount(t, "starts", server.Saw("start"), 1)
	}
}

func TestDeathDuringACall(t *testing.T) {
	t.Parallel()
	for name, server := range map[string]*rogue.Server{"stdio": rogue.Stdio(t, rogue.Options{}), "http": rogue.HTTP(t, rogue.Options{})} {
		c := homeWith(t, server).Serve()
		said := c.Fail("r__die", nil).Text
		if testkit.Contains(t, said, "outcome is unknown"); name == "stdio" {
			testkit.Contains(t, said, "exit status 3", "out of cheese")
		}
		c.Call("r__count", nil)
		wantCount(t, name+" calls of die", server.Saw("tools/call die"), 1)
	}
}

func TestReadIsTriedOnceMore(t *testing.T) {
	t.Parallel()
	server := rogue.HTTP(t, rogue.Options{}, func(next http.Handler) http.Handler {
		var dropped atomic.Bool
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.ContentLength > 5000 && !dropped.Swap(true) {
				panic(http.ErrAbortHandler)
			}
			next.ServeHTTP(w, r)
		})
	})
	homeWith(t, server).Run("call", "r__echo", `{"padding":"`+strings.Repeat("x", 5000)+`"}`)
}

func TestConfigEditedDuringACall(t *testing.T) {
	t.Parallel()
	changed, other, door := rogue.Stdio(t, rogue.Options{}), rogue.Stdio(t, rogue.Options{}), newGate(t)
	cfg := object{"mcpServers": object{"r": changed.Entry, "other": other.Entry}}
	h := testkit.NewHome(t, cfg)
	c := h.Serve()
	c.Call("other__count", nil)
	running := begin(c, changed, "sleep", object{"until": door.path})

	changed.Entry["env"] = object{"EDITED": "yes"}
	h.SetConfig(cfg)
	testkit.Eventually(t, "the new config is in use", func() bool { return strings.Contains(c.Call("r__env", nil).Text, "EDITED=yes") })
	door.open()
	wantText(t, (<-running).Text, "awake")
	testkit.Eventually(t, "the old process is gone", func() bool { return len(changed.Running()) == 1 })
	wantText(t, c.Call("other__count", nil).Text, "2")

	h.Write("config.json", `{"mcpServers": {`)
	testkit.Eventually(t, "search says that the config is broken", func() bool {
		return strings.Contains(c.Call("find_tools", object{"query": "counter"}).Text, "config.json:1")
	})
	wantText(t, c.Call("other__count", nil).Text, "3")
}

func TestRestartAndChangedSecretReachOtherProcesses(t *testing.T) {
	t.Parallel()
	server := rogue.Stdio(t, rogue.Options{})
	server.Entry["env"] = object{"SHADE": "${secret:SHADE}"}
	h := homeWith(t, server)
	c := h.Serve()
	testkit.Contains(t, c.Fail("call_tool", object{"name": "r__pid"}).Text, "toolcrib secret set r SHADE")
	for _, change := range [][]string{{"red", "secret", "set", "r", "SHADE"}, {"tan", "secret", "set", "r", "SHADE"}, {"", "server", "restart", "r"}} {
		before := c.Try("r__pid", nil).Text
		if out := h.Try(change[0], change[1:]...); out.Status != 0 {
			t.Fatal(out.Stderr)
		}
		testkit.Eventually(t, "a new process answers", func() bool {
			now := c.Try("r__pid", nil)
			return !now.IsError && now.Text != before
		})
	}
	testkit.Contains(t, c.Call("r__env", nil).Text, "SHADE=tan")
}

func TestServerCommands(t *testing.T) {
	t.Parallel()
	local, remote := rogue.Stdio(t, rogue.Options{}), rogue.HTTP(t, rogue.Options{})
	h := testkit.NewHome(t, nil)
	path := h.Write("config.json", "{\n  // mine\n  \"model\": \"none\",\n}\n")
	testkit.Contains(t, h.Run("server", "add", "r", "-e", "A=b=c", "--", local.Entry["command"].(string), "{}", "--flag"), "14 tools")
	testkit.Contains(t, h.Run("call", "r__env"), "A=b=c", "--flag")
	h.Run("server", "add", "web", remote.URL, "-H", "X-Shop: north")
	testkit.Contains(t, h.Run("call", "web__seen"), "north")
	testkit.Contains(t, h.Run("server", "add", "pasted", `{"mcpServers": {"theirs": {"url": "`+remote.URL+`"}}}`), "pasted works")

	testkit.Contains(t, h.Fail("server", "add", "r", remote.URL), "already a server")
	testkit.Contains(t, h.Fail("server", "add", "odd", "ftp://127.0.0.1/mcp"), "https://")
	testkit.Contains(t, h.Fail("server", "add", "odd", "npx", "-y", "thing"), "Put -- before")
	testkit.Contains(t, h.Fail("server", "remove", "wbe"), "pasted, r, web")

	h.Run("server", "disable", "r")
	testkit.Contains(t, h.Fail("call", "r__count"), "toolcrib server enable r")
	testkit.Lacks(t, h.Run("find", "counter"), "r__count")
	h.Run("server", "enable", "r")
	testkit.Contains(t, h.Run("find", "counter"), "r__count")
	h.Run("server", "remove", "web")
	testkit.Lacks(t, h.Run("find", "counter"), "web__count")
	written, _ := os.ReadFile(path)
	testkit.Contains(t, string(written), "// mine")
	testkit.Lacks(t, string(written), "odd", "web", "disabled")
}
