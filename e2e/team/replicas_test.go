//go:build unix

package team

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"toolcrib/internal/testkit"
)

// cluster is three replicas behind a round-robin balancer. Each has the script
// "deploy", which policy holds and which appends its argument to one ledger.
type cluster struct {
	database  *testkit.Postgres
	admin     *testkit.Home
	balancer  endpoint
	ledger    string
	processes []*exec.Cmd
	replicas  []endpoint
	alive     atomic.Int64
}

func startCluster(t *testing.T) *cluster {
	c := &cluster{database: testkit.StartPostgres(t), ledger: filepath.Join(t.TempDir(), "ledger")}
	seed := testkit.Map{
		"mcpServers": workshop(t), "policy": testkit.Map{"ask": []string{"scripts__deploy"}},
		"maxResultBytes": 2000, "settings": testkit.Map{"mcp_rate_limit_rpm": 10000},
	}
	for range 3 {
		home := member(t, c.database.URL, seed)
		home.Write("scripts/deploy.sh", "#!/bin/sh\n# Deploy a version.\n# @param version string\necho \"$ARG_VERSION\" >>'"+c.ledger+"'\n")
		home.Write("scripts/count.sh", "#!/bin/sh\n# Count to a thousand.\nseq 1000\n")
		replica, process := serveHTTP(t, home)
		c.admin, c.replicas, c.processes = home, append(c.replicas, replica), append(c.processes, process)
		seed = nil // the later replicas must get it from the database
	}
	c.alive.Store(3)
	var turn atomic.Int64
	balancer := httptest.NewServer(&httputil.ReverseProxy{
		Transport: client.Transport,
		Rewrite: func(r *httputil.ProxyRequest) {
			target, _ := url.Parse(string(c.replicas[turn.Add(1)%c.alive.Load()]))
			r.SetURL(target)
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	})
	t.Cleanup(balancer.Close)
	c.balancer = endpoint(balancer.URL)
	return c
}

func (c *cluster) deployed() []string {
	text, _ := os.ReadFile(c.ledger)
	return strings.Fields(string(text))
}

// load sends mixed requests, and keeps a check for each write that was acknowledged.
type load struct {
	*cluster
	t              *testing.T
	sent, answered atomic.Int64
	mu             sync.Mutex
	acknowledged   []func() reply
}

func (l *load) one(token string, n int64) {
	remember := func(r reply, readBack func() reply) reply {
		if r.ok() {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.acknowledged = append(l.acknowledged, readBack)
		}
		return r
	}
	var r reply
	switch name := fmt.Sprint("note_", n); {
	case n%50 == 0:
		r = remember(l.balancer.call(token, "toolhub_register", note(name)), func() reply {
			return l.balancer.call(token, "describe_tool", testkit.Map{"name": name})
		})
	case n%50 == 1:
		r = l.balancer.call(token, "scripts__count", nil)
		if handle := r.field("handle").Str; handle != "" {
			remember(r, func() reply {
				return l.balancer.call(token, "read_result", testkit.Map{"handle": handle, "offset": 3000})
			})
		}
	case n%50 == 2:
		r = l.balancer.call(token, "scripts__deploy", testkit.Map{"version": "never-approved"})
	case n%10 == 3:
		r = l.balancer.call(token, "run_chain", testkit.Map{"steps": []testkit.Map{{"tool": "workshop__current_time"}}})
	case n%3 == 0:
		r = l.balancer.call(token, "find_tools", testkit.Map{"query": "count the words"})
	default:
		r = l.balancer.call(token, "workshop__celsius_to_fahrenheit", testkit.Map{"celsius": n * 5})
		if want := fmt.Sprint(n*9 + 32); r.ok() && r.result.Text() != want {
			l.t.Errorf("request %d got %s, want %s", n, r.result.Text(), want)
		}
	}
	switch {
	case r.ok() || r.field("approval_id").Exists():
		l.answered.Add(1)
	case r.status == http.StatusBadGateway || r.status == 0: // it was on the replica that was killed
	case !strings.Contains(r.body, "database"):
		l.t.Errorf("request %d failed, and not for the database: %d %s", n, r.status, r.body)
	default:
		time.Sleep(50 * time.Millisecond) // as a client would, so that the outage does not use up the run
	}
}

func TestReplicasAreOneToolcribThroughFailures(t *testing.T) {
	c := startCluster(t)
	total := int64(size(1500, 20_000))
	l := &load{cluster: c, t: t}
	person := newToken(c.admin, "person")
	deploy := func(e endpoint, version string) reply {
		return e.call(person, "scripts__deploy", testkit.Map{"version": version})
	}
	approve := func(version string) {
		c.admin.Run("approve", "--yes", deploy(c.balancer, version).field("approval_id").Str)
	}
	race := func(version string) {
		var racers sync.WaitGroup
		for range 9 {
			racers.Go(func() { deploy(c.balancer, version) })
		}
		racers.Wait()
	}
	var clients sync.WaitGroup
	var troubleOver atomic.Bool
	for i := range 8 {
		token := newToken(c.admin, fmt.Sprint("client", i))
		clients.Go(func() {
			for n := l.sent.Add(1); (n <= total || !troubleOver.Load()) && t.Context().Err() == nil; n = l.sent.Add(1) {
				l.one(token, n)
			}
		})
	}
	t.Cleanup(clients.Wait)
	reach := func(requests int64) {
		testkit.Eventually(t, "more requests are sent", func() bool { return l.sent.Load() > requests })
	}

	approve("v1")
	race("v1")
	approve("v2")
	reach(total / 3)
	if err := c.processes[2].Process.Kill(); err != nil {
		t.Fatal(err)
	}
	c.alive.Store(2)
	reach(total * 2 / 3)

	c.database.Crash()
	time.Sleep(time.Second) // the promise is that nothing older than this is trusted
	for _, replica := range c.replicas[:2] {
		for _, r := range []reply{deploy(replica, "v2"), deploy(replica, "v3"), replica.call(person, "workshop__current_time", nil)} {
			if r.ok() || !strings.Contains(r.body, "database") {
				t.Errorf("with the database down: %d %s", r.status, r.body)
			}
		}
		if ready, alive := replica.status("/readyz"), replica.status("/healthz"); ready != http.StatusServiceUnavailable || alive != http.StatusOK {
			t.Errorf("with the database down, /readyz is %d and /healthz is %d", ready, alive)
		}
	}
	c.database.Start()
	for _, replica := range c.replicas[:2] {
		testkit.Eventually(t, "the replica is ready again", func() bool { return replica.status("/readyz") == http.StatusOK })
	}
	race("v2")
	troubleOver.Store(true)
	clients.Wait()

	if got := strings.Join(c.deployed(), " "); got != "v1 v2" {
		t.Errorf("deployed %q, want each approved version once", got)
	}
	for _, readBack := range l.acknowledged {
		if r := readBack(); !r.ok() {
			t.Errorf("an acknowledged write is lost: %s", r.body)
		}
	}
	c.admin.Run("token", "revoke", "person")
	time.Sleep(time.Second)
	for _, replica := range c.replicas[:2] {
		if r := replica.call(person, "workshop__current_time", nil); r.status != http.StatusUnauthorized {
			t.Errorf("a second after its revocation, the token got %d", r.status)
		}
	}
	if l.answered.Load() < total/2 || len(l.acknowledged) == 0 {
		t.Errorf("only %d requests succeeded", l.answered.Load())
	}
	t.Logf("%d requests, %d answered, %d acknowledged writes read back", l.sent.Load(), l.answered.Load(), len(l.acknowledged))
}

func TestConfigAndSecretsAreShared(t *testing.T) {
	database := testkit.PostgresURL(t)
	first, second := member(t, database, nil), member(t, database, testkit.Map{"policy": testkit.Map{"deny": []string{"*"}}})
	token := newToken(first, "t")
	second.Write("scripts/length.sh", "#!/bin/sh\n# Measure the secret.\n# @secret API_KEY\necho \"${#API_KEY} $API_KEY\"\n")
	replica, _ := serveHTTP(t, second)

	first.Try("hunter2-hunter2", "secret", "set", "scripts", "API_KEY")
	first.Run("server", "add", "workshop", "--", testkit.Binary(t), "demo", "server")
	testkit.Eventually(t, "the other replica has the server", func() bool { return replica.call(token, "workshop__current_time", nil).ok() })
	testkit.Contains(t, replica.call(token, "scripts__length", nil).body, "15 [REDACTED]")

	for key, want := range map[string]string{strings.Repeat("00", 32): "not the one that the database uses", "": "TOOLCRIB_KEY is not set"} {
		stranger := member(t, database, nil)
		stranger.Env = append(stranger.Env, "TOOLCRIB_KEY="+key)
		testkit.Contains(t, stranger.Fail("serve", "--http", "127.0.0.1:0"), want)
	}
}

func TestATeamsConfigIsChangedFromTheCommandLine(t *testing.T) {
	home := member(t, testkit.PostgresURL(t), nil)
	home.Run("config", "set", "policy.deny", `["record_*"]`)
	home.Run("config", "set", "mcpServers.s", `{"command":"x","disabled":true,"env":{"API_KEY":"hunter2-hunter2"}}`)
	testkit.Contains(t, home.Fail("describe", "record_usage"), "denied by policy")
	testkit.Contains(t, home.Fail("config", "set", "lerning", "false"), "lerning")
	testkit.Contains(t, home.Fail("config", "set", "policy.ask", "[oops]"), "not valid JSON")
	shown := home.Run("config", "show")
	testkit.Contains(t, shown, "record_*", "API_KEY")
	testkit.Lacks(t, shown, "hunter2", "lerning")
	home.Run("config", "unset", "policy.deny")
	home.Run("describe", "record_usage")
}
