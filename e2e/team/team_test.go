//go:build unix

// Package team tests several toolcrib processes on one database: replicas on
// PostgreSQL, processes that are killed, and moving data between databases.
package team

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
	"toolcrib/internal/testkit"
)

var teamKey = strings.Repeat("5a", 32)

// fullSize is set to run the long tests at the size that docs/benchmarks.md reports.
var fullSize = os.Getenv("TOOLCRIB_TEST_FULL") != ""

func size(small, full int) int {
	if fullSize {
		return full
	}
	return small
}

func workshop(t *testing.T) testkit.Map {
	return testkit.Map{"workshop": testkit.Map{"command": testkit.Binary(t), "args": []string{"demo", "server"}}}
}

// member is a home that belongs to a team's database.
func member(t *testing.T, database string, cfg testkit.Map) *testkit.Home {
	home := testkit.NewHome(t, cfg)
	home.Env = append(home.Env, "TOOLCRIB_DATABASE_URL="+database, "TOOLCRIB_KEY="+teamKey)
	return home
}

// endpoint is the base URL of a replica or of a balancer.
type endpoint string

func serveHTTP(t *testing.T, home *testkit.Home) (endpoint, *exec.Cmd) {
	t.Helper()
	address := fmt.Sprint("127.0.0.1:", testkit.FreePort(t))
	cmd := home.Command("serve", "--http", address)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Signal(os.Interrupt)
		_ = cmd.Wait()
	})
	e := endpoint("http://" + address)
	testkit.Eventually(t, "the replica is ready", func() bool { return e.status("/readyz") == http.StatusOK })
	return e, cmd
}

var client = &http.Client{Timeout: testkit.Patience, Transport: &http.Transport{MaxIdleConnsPerHost: 32}}

func (e endpoint) status(path string) int {
	response, err := client.Get(string(e) + path)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

type reply struct {
	status int
	body   string
	result catalog.Result
}

func (r reply) ok() bool {
	return r.status == http.StatusOK && len(r.result) > 0 && !r.result.IsError()
}

func (r reply) field(path string) gjson.Result { return gjson.GetBytes(r.result.Structured(), path) }

// call is one sessionless MCP request, so that a test sees every failure and nothing is retried.
func (e endpoint) call(token, tool string, arguments any) reply {
	const version = "2026-07-28"
	body := catalog.JSON(testkit.Map{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": testkit.Map{
		"name": tool, "arguments": arguments,
		"_meta": testkit.Map{"io.modelcontextprotocol/protocolVersion": version, "io.modelcontextprotocol/clientCapabilities": testkit.Map{}},
	}})
	request, err := http.NewRequest(http.MethodPost, string(e)+"/mcp", bytes.NewReader(body))
	if err != nil {
		return reply{body: err.Error()}
	}
	request.Header = http.Header{
		"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
		"Mcp-Protocol-Version": {version}, "Mcp-Method": {"tools/call"}, "Mcp-Name": {tool},
	}
	response, err := client.Do(request)
	if err != nil {
		return reply{body: err.Error()}
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return reply{body: err.Error()}
	}
	message := answer
	if last := bytes.LastIndex(answer, []byte("\ndata:")); last >= 0 {
		message = answer[last+len("\ndata:"):]
	}
	return reply{response.StatusCode, string(answer), catalog.Result(gjson.GetBytes(message, "result").Raw)}
}

func newToken(home *testkit.Home, name string) string {
	return strings.TrimSpace(home.Run("token", "create", name))
}

func note(name string) testkit.Map {
	return testkit.Map{"name": name, "description": "A note that must not be lost: " + name, "type": "Tool"}
}
