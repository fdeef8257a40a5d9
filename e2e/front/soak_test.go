package front_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"toolcrib/internal/testkit"
	"toolcrib/internal/testkit/rogue"
	"toolcrib/internal/wire"
)

// soak is sixteen clients of both generations on one gateway, whose upstreams keep being killed.
type soak struct {
	t       *testing.T
	gateway *testkit.Site
	servers []*rogue.Server
	clients []*testkit.Client

	sent, failed, kills atomic.Int64
}

const callsPerKill = 200

// TestSoak makes 2,000 calls, or as many as TOOLCRIB_TEST_SOAK says.
func TestSoak(t *testing.T) {
	total, err := strconv.Atoi(cmp.Or(os.Getenv("TOOLCRIB_TEST_SOAK"), "2000"))
	if err != nil {
		t.Fatal(err)
	}
	s := &soak{t: t}
	entries := object{}
	for i, options := range []rogue.Options{{}, {Modern: true}, {Version: "2025-03-26"}} {
		options.Tools = `[{"name":"write","inputSchema":{"type":"object"}}]`
		s.servers = append(s.servers, rogue.Stdio(t, options))
		entries[fmt.Sprint("s", i)] = s.servers[i].Entry
	}
	h := testkit.NewHome(t, object{"mcpServers": entries})
	h.Run("sync")
	s.gateway = h.ServeHTTP("--no-auth")
	for i := range 16 {
		s.clients = append(s.clients, testkit.ConnectAs(t, s.gateway.Transport(""), []string{wire.Modern, wire.LatestLegacy}[i%2], nil))
	}

	s.run(total / 5)
	warm := s.usage()
	s.run(total - total/5)
	var end usage
	testkit.Eventually(t, fmt.Sprintf("usage is back at %+v", warm), func() bool {
		end = s.usage()
		return end.processes <= len(s.servers) && end.goroutines <= warm.goroutines+10 && end.files <= warm.files+10
	})
	t.Logf("%d calls, %d kills, %d calls failed; warm %+v, end %+v", s.sent.Load(), s.kills.Load(), s.failed.Load(), warm, end)
	if end.heapGoalMB > warm.heapGoalMB*1.5+4 {
		t.Error("the heap grew")
	}
	// A kill can take each client's call with it, and its next one if that was sent before the death was seen.
	if s.kills.Load() == 0 || s.failed.Load() > s.kills.Load()*2*int64(len(s.clients)) {
		t.Error("more calls failed than the kills explain")
	}
}

func (s *soak) run(calls int) {
	var left atomic.Int64
	left.Store(int64(calls))
	var clients sync.WaitGroup
	for i, client := range s.clients {
		random := rand.New(rand.NewPCG(uint64(i), uint64(calls)))
		clients.Go(func() {
			for left.Add(-1) >= 0 && !s.t.Failed() {
				server, number := fmt.Sprint("s", random.IntN(len(s.servers))), s.sent.Add(1)
				// A read is tried again after a kill, and a write is not.
				s.echo(client, server, []string{"echo", "write"}[random.IntN(2)], fmt.Sprint(number, strings.Repeat(".", random.IntN(2000))))
				if number%callsPerKill == 0 {
					s.kill(client, server)
				}
			}
		})
	}
	clients.Wait()
}

func (s *soak) echo(client *testkit.Client, server, tool, mark string) {
	result, err := client.CallTool(s.t.Context(), &mcp.CallToolParams{Name: "call_tool", Arguments: object{"name": server + "__" + tool, "arguments": object{"mark": mark}}})
	switch text := shown(result, err); {
	case err != nil:
		s.t.Errorf("no answer: %v", err)
	case result.IsError:
		s.failed.Add(1)
		testkit.Contains(s.t, text, server, "unknown")
	case !strings.Contains(text, `"mark":"`+mark+`"`):
		s.t.Errorf("call %.10s got %.200s", mark, text)
	}
}

func (s *soak) kill(client *testkit.Client, server string) {
	if pid, err := strconv.Atoi(client.Try(server+"__pid", nil).Text); err == nil {
		if process, err := os.FindProcess(pid); err == nil && process.Kill() == nil {
			s.kills.Add(1)
		}
	}
}

type usage struct {
	processes                                 int
	goroutines, files, heapGoalMB, residentMB float64
}

// usage is measured with every server running. The collector's goal is twice the live heap.
func (s *soak) usage() (u usage) {
	for i, server := range s.servers {
		testkit.Eventually(s.t, "the server is back", func() bool { return !s.clients[0].Try(fmt.Sprint("s", i, "__echo"), nil).IsError })
		u.processes += len(server.Running())
	}
	metrics := fetch(s.gateway, "/metrics", "", "")
	read := func(name string) float64 {
		_, rest, _ := strings.Cut(metrics, "\n"+name+" ")
		text, _, _ := strings.Cut(rest, "\n")
		value, err := strconv.ParseFloat(text, 64)
		if err != nil && strings.HasPrefix(name, "go_") { // not every system has the process's figures
			s.t.Fatalf("no %s in\n%s", name, metrics)
		}
		return value
	}
	u.goroutines, u.files = read("go_goroutines"), read("process_open_fds")
	u.heapGoalMB, u.residentMB = read("go_memstats_next_gc_bytes")/1e6, read("process_resident_memory_bytes")/1e6
	return u
}
