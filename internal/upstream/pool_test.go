package upstream_test

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/store"
	"toolcrib/internal/store/storetest"
	"toolcrib/internal/testkit"
	"toolcrib/internal/testkit/rogue"
	"toolcrib/internal/upstream"
	"toolcrib/internal/upstream/client"
)

func newPool(t testing.TB, s *store.Store, servers map[string]config.Server) *upstream.Pool {
	p := upstream.NewPool(upstream.Host{
		Store:   s,
		Expand:  func(_ string, server config.Server) (config.Server, error) { return server, nil },
		Tokens:  func(string, string) client.Tokens { return nil },
		Redact:  func(text string) string { return text },
		Changed: func() {},
	})
	t.Cleanup(p.Close)
	p.Configure(&config.Config{Servers: servers})
	return p
}

func settingsOf(server *rogue.Server) config.Server {
	if server.URL != "" {
		return config.Server{URL: server.Entry["url"].(string)}
	}
	return config.Server{Command: server.Entry["command"].(string), Args: server.Entry["args"].([]string)}
}

// TestChurn calls from many goroutines while servers die, restart, forget their
// sessions and change their config. TOOLCRIB_TEST_CALLS sets the size.
func TestChurn(t *testing.T) {
	const callers = 16
	total, _ := strconv.Atoi(os.Getenv("TOOLCRIB_TEST_CALLS"))
	servers := []*rogue.Server{
		rogue.Stdio(t, rogue.Options{}), rogue.Stdio(t, rogue.Options{Modern: true}),
		rogue.HTTP(t, rogue.Options{}), rogue.HTTP(t, rogue.Options{Modern: true}), rogue.SSE(t, rogue.Options{}),
	}
	settings := func(generation int) map[string]config.Server {
		all := map[string]config.Server{}
		for i, server := range servers {
			one := settingsOf(server)
			one.Env = map[string]string{"GENERATION": strconv.Itoa(generation)}
			all[strconv.Itoa(i)] = one
		}
		return all
	}
	p := newPool(t, storetest.Open(t, filepath.Join(t.TempDir(), "db")), settings(0))
	disturb := func(random *rand.Rand) {
		switch at := random.IntN(len(servers)); random.IntN(4) {
		case 0:
			_ = p.Restart(t.Context(), strconv.Itoa(at))
		case 1:
			p.Configure(&config.Config{Servers: settings(random.Int())})
		default:
			for _, pid := range servers[at].Running() {
				if process, err := os.FindProcess(pid); err == nil {
					_ = process.Kill()
				}
			}
			if servers[at].Web != nil {
				servers[at].Web.Forget()
			}
		}
	}
	var answered, failed atomic.Int64
	var calling sync.WaitGroup
	for caller := range callers {
		calling.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(caller)))
			for i := range cmp.Or(total, 1000) / callers {
				if random.IntN(80) == 0 {
					disturb(random)
				}
				ctx, cancel := context.WithTimeout(t.Context(), testkit.Patience)
				mark := fmt.Sprintf(`{"mark":"%d/%d"}`, caller, i)
				tool := &catalog.Entry{Server: strconv.Itoa(random.IntN(len(servers))), Tool: "echo", Kind: catalog.KindTool}
				result, err := p.Run(ctx, tool, catalog.Call{Arguments: []byte(mark)})
				cancel()
				switch {
				case err == nil && string(result.Structured()) == mark:
					answered.Add(1)
				case catalog.CodeOf(err) == catalog.Unavailable:
					failed.Add(1)
				default:
					t.Errorf("call %s gave %s, %v", mark, result, err)
				}
			}
		})
	}
	calling.Wait()
	if t.Logf("%d answered, %d failed with their server", answered.Load(), failed.Load()); answered.Load() < 4*failed.Load() {
		t.Error("too many calls failed")
	}
	p.Close()
	for _, server := range servers {
		if left := server.Running(); len(left) > 0 {
			t.Errorf("processes %v outlive the pool", left)
		}
	}
	testkit.Eventually(t, "the pool's goroutines have ended", func() bool {
		stacks := make([]byte, 1<<22)
		all := string(stacks[:runtime.Stack(stacks, true)])
		return !strings.Contains(all, "internal/upstream.") && !strings.Contains(all, "upstream/client.") && !strings.Contains(all, "internal/proc.")
	})
}

func TestReplicasFetchOnce(t *testing.T) {
	storetest.EachLocation(t, func(t *testing.T, location string) {
		server := rogue.Stdio(t, rogue.Options{StartDelay: 100 * time.Millisecond})
		var pools []*upstream.Pool
		for range 3 {
			pools = append(pools, newPool(t, storetest.Open(t, location), map[string]config.Server{"r": settingsOf(server)}))
		}
		for _, p := range pools {
			p.Prefetch(t.Context())
		}
		for _, p := range pools {
			testkit.Eventually(t, "the tools are listed", func() bool {
				listing, err := p.Listing(t.Context())
				return err == nil && len(listing.Entries) > 0 && len(listing.Faults) == 0
			})
		}
		testkit.Eventually(t, "the server has stopped", func() bool { return len(server.Running()) == 0 })
		if starts := server.Saw("start"); len(starts) != 1 {
			t.Errorf("it was started as %v", starts)
		}
	})
}

// BenchmarkCall is a round trip through the pool, the server included.
func BenchmarkCall(b *testing.B) {
	settings := settingsOf(rogue.Stdio(b, rogue.Options{}))
	settings.Args = nil // no journal
	p := newPool(b, storetest.Open(b, filepath.Join(b.TempDir(), "db")), map[string]config.Server{"r": settings})
	tool := &catalog.Entry{Server: "r", Tool: "echo", Kind: catalog.KindTool}
	for _, size := range []int{20, 100_000} {
		call := catalog.Call{Arguments: catalog.JSON(map[string]string{"text": strings.Repeat("x", size)})}
		b.Run(strconv.Itoa(size), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := p.Run(b.Context(), tool, call); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// BenchmarkCachedListing is what a new process pays for 4,000 cached tools.
func BenchmarkCachedListing(b *testing.B) {
	var tools []string
	for i := range 4000 {
		tools = append(tools, fmt.Sprintf(`{"name":"t%d","description":%q,"inputSchema":{"type":"object","properties":{"a":{"type":"string","description":%[2]q}}}}`,
			i, strings.Repeat("Does one thing well. ", 12)))
	}
	file := filepath.Join(b.TempDir(), "tools")
	if err := os.WriteFile(file, []byte("["+strings.Join(tools, ",")+"]"), 0o600); err != nil {
		b.Fatal(err)
	}
	s := storetest.Open(b, filepath.Join(b.TempDir(), "db"))
	servers := map[string]config.Server{"r": settingsOf(rogue.Stdio(b, rogue.Options{ToolsFile: file, PageSize: 100}))}
	if err := newPool(b, s, servers).Sync(b.Context(), "r"); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if listing, err := newPool(b, s, servers).Listing(b.Context()); err != nil || len(listing.Entries) < len(tools) {
			b.Fatal(len(listing.Entries), err)
		}
	}
}
