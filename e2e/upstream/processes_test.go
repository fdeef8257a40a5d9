//go:build unix

package upstream_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"toolcrib/internal/testkit"
	"toolcrib/internal/testkit/rogue"
)

func TestNoDescendantRemains(t *testing.T) {
	t.Parallel()
	for _, how := range []string{"disable", "remove", "quit", "kill"} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			server, pids := rogue.Stdio(t, rogue.Options{Stubborn: true}), filepath.Join(t.TempDir(), "pids")
			wrapper := `trap '' TERM INT HUP; sleep 900 >/dev/null & echo $$ $! >>"$PIDS"; "$@"; sleep 900`
			h := testkit.NewHome(t, object{"mcpServers": object{"r": object{
				"command": "sh", "env": object{"PIDS": pids},
				"args": append([]string{"-c", wrapper, "sh", server.Entry["command"].(string)}, server.Entry["args"].([]string)...),
			}}})
			serve := h.Command("serve")
			c := testkit.Connect(t, &mcp.CommandTransport{Command: serve, TerminateDuration: testkit.Patience}, nil)
			c.Call("r__count", nil)
			wantCount(t, "running servers", server.Running(), 1)
			switch how {
			case "quit":
				_ = c.Close()
			case "kill":
				_ = serve.Process.Kill()
			default:
				hung := begin(c, server, "sleep", object{"ms": 900_000})
				h.Run("server", how, "r")
				testkit.Contains(t, (<-hung).Text, "outcome is unknown")
			}
			noted, _ := os.ReadFile(pids)
			for _, field := range append(strings.Fields(string(noted)), server.Saw("start")...) {
				pid, _ := strconv.Atoi(field)
				testkit.Eventually(t, "process "+field+" is gone", func() bool { return !rogue.Alive(pid) })
			}
		})
	}
}

func TestBarePathAndEnvironment(t *testing.T) {
	t.Parallel()
	server, user := rogue.Stdio(t, rogue.Options{}), filepath.Join(t.TempDir(), "A User")
	bin := filepath.Join(user, ".local", "bin")
	if err := os.MkdirAll(bin, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(server.Entry["command"].(string), filepath.Join(bin, "launcher-under-test")); err != nil {
		t.Fatal(err)
	}
	h := testkit.NewHome(t, object{"mcpServers": object{
		"r":       object{"command": "launcher-under-test", "env": object{"COLOUR": "green"}},
		"missing": object{"command": "no-such-launcher"},
	}})
	h.Env = append(h.Env, "HOME="+user, "PATH=/bare", "HTTPS_PROXY=http://proxy.invalid:3128", "NODE_EXTRA_CA_CERTS=/ca.pem",
		"TOOLCRIB_KEY="+strings.Repeat("ab", 32), "OTHER_TOKEN=not-for-children")
	env := h.Run("call", "r__env")
	testkit.Contains(t, env, "HTTPS_PROXY=http://proxy.invalid:3128", "NODE_EXTRA_CA_CERTS=/ca.pem", "COLOUR=green")
	testkit.Lacks(t, env, "TOOLCRIB_KEY", "OTHER_TOKEN")
	testkit.Contains(t, h.Fail("call", "missing__anything"), `"no-such-launcher"`, "PATH (/bare")
}

func TestKilledServerIsStartedAgain(t *testing.T) {
	t.Parallel()
	server := rogue.Stdio(t, rogue.Options{})
	c := homeWith(t, server).Serve()
	for range 3 {
		pid, _ := strconv.Atoi(c.Call("r__pid", nil).Text)
		if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
			t.Fatal(err)
		}
		// Until it is reaped, a thread of it may still hold the pipe.
		testkit.Eventually(t, "it is gone", func() bool { return syscall.Kill(pid, 0) != nil })
		wantText(t, c.Call("r__count", nil).Text, "1")
	}
}
