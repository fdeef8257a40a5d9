package front_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"toolcrib/internal/testkit"
	"toolcrib/internal/testkit/rogue"
)

const handshake = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{}}}`

func callLine(id int, tool, arguments string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, id, tool, arguments)
}

const listLine = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`

// piped sends the handshake and the lines to "serve", closes its input, and gives the answers by id.
func piped(h *testkit.Home, flags []string, lines ...string) map[int64]gjson.Result {
	h.T.Helper()
	out := h.Try(strings.Join(append([]string{handshake}, lines...), "\n"), append([]string{"serve"}, flags...)...)
	answers := map[int64]gjson.Result{}
	for line := range strings.Lines(out.Stdout) {
		if id := gjson.Get(line, "id"); id.Exists() {
			answers[id.Int()] = gjson.Parse(line)
		}
	}
	if out.Status != 0 || len(answers) != len(lines)+1 {
		h.T.Fatalf("status %d\n%s%s", out.Status, out.Stdout, out.Stderr)
	}
	return answers
}

func TestCoreIsSmallAndStartsNoServer(t *testing.T) {
	server := rogue.Stdio(t, rogue.Options{})
	h := testkit.NewHome(t, object{"mcpServers": object{"r": server.Entry}})
	h.Run("sync")
	starts := len(server.Saw("start"))
	answers := piped(h, nil, listLine, callLine(2, "find_tools", `{"query":"add one to a counter"}`), `{"jsonrpc":"2.0","id":3,"method":"resources/list"}`)
	if tools := answers[1].Get("result.tools"); len(tools.Array()) != 6 || len(tools.Raw) > 4000 {
		t.Errorf("%d tools in %d bytes", len(tools.Array()), len(tools.Raw))
	}
	testkit.Contains(t, answers[0].Get("result.instructions").Str, "Search first", "write the missing tool")
	testkit.Contains(t, answers[2].Raw+answers[3].Raw, "r__count", "rogue://handbook")
	if len(server.Saw("start")) != starts {
		t.Error("a server was started")
	}
}

func TestBytesSurviveAndNoChildOutlivesTheInput(t *testing.T) {
	const schema = `{"type":"object","$defs":{"n":{"type":"int","maximum":9007199254740993}},"properties":{"z":{"$ref":"#/$defs/n"},"a":{"pattern":"(?=x)"}}}`
	const result = `{"content":[{"type":"hologram","n":1.10},{"type":"image","data":"AA==","mimeType":"image/png"}],"later":2005000002}`
	const arguments = `{"z":9007199254740993,"b":1.10}`
	server := rogue.Stdio(t, rogue.Options{Stubborn: true, Tools: `[{"name":"odd","x-later":1.10,"inputSchema":` + schema + `}]`})
	h := testkit.NewHome(t, object{"mcpServers": object{"r": server.Entry}})
	for prefix, flags := range map[string][]string{"r__": {"--toolset", "all"}, "": {"--only", "r"}} {
		answers := piped(h, flags, listLine, callLine(2, prefix+"raw", `{"result":`+result+`}`), callLine(3, prefix+"odd", arguments), callLine(4, prefix+"sleep", `{"ms":300}`))
		testkit.Contains(t, answers[1].Raw, `{"name":"`+prefix+`odd","x-later":1.10,"inputSchema":`+schema+`}`)
		if answers[2].Get("result").Raw != result || answers[3].Get("result.structuredContent").Raw != arguments {
			t.Errorf("%q: got\n%s\n%s", flags, answers[2], answers[3])
		}
		testkit.Contains(t, answers[4].Raw, "awake")
		if running := server.Running(); running != nil {
			t.Errorf("%q: still running: %v", flags, running)
		}
	}
}

func TestOnlyShowsOneServerAsItIs(t *testing.T) {
	server, other := rogue.Stdio(t, rogue.Options{}), rogue.Stdio(t, rogue.Options{})
	h := testkit.NewHome(t, object{"mcpServers": object{"r": server.Entry, "other": other.Entry}, "policy": object{"deny": []string{"r__die"}}})
	answers := piped(h, []string{"--only", "r"}, listLine, callLine(2, "fail", `{"message":"no paper"}`), callLine(3, "die", "{}"),
		callLine(4, "other__echo", "{}"), callLine(5, "call_tool", `{"name":"other__echo"}`), callLine(6, "big", `{"bytes":100000}`))
	testkit.Contains(t, answers[0].Raw, `"name":"rogue"`, "Misbehaves on purpose.")
	testkit.Contains(t, answers[1].Get("result.tools.#.name").Raw, `["echo","raw","count"`, `"big","fail"`)
	testkit.Contains(t, answers[2].Raw, `"error":{"code":-32000,"message":"no paper"}`)
	testkit.Contains(t, answers[3].Raw, "denied by policy")
	testkit.Contains(t, answers[4].Raw, "-32602", "Nearest names: echo")
	testkit.Contains(t, answers[5].Raw, "-32602")
	if got := len(answers[6].Get("result.content.0.text").Str); got != 100000 {
		t.Errorf("got %d bytes of a large result", got)
	}
	if other.Saw("start") != nil {
		t.Error("another server was started")
	}
}

func TestPinnedToolWithAnOutputSchemaIsNeitherPagedNorMisreported(t *testing.T) {
	const typed = `"inputSchema":{"type":"object"},"outputSchema":{"type":"object","required":["text"]}`
	server := rogue.Stdio(t, rogue.Options{Tools: `[{"name":"typed",` + typed + `},{"name":"typed_held",` + typed + `}]`})
	h := testkit.NewHome(t, object{"mcpServers": object{"r": server.Entry}, "pinned": []string{"r__typed*"}, "policy": object{"ask": []string{"r__typed_held"}}})
	large := `{"text":"` + strings.Repeat("x", 50_000) + `"}`
	answers := piped(h, nil, listLine, callLine(2, "r__typed", large), callLine(3, "r__big", `{"bytes":50000}`), callLine(4, "r__typed_held", "{}"))
	if names := texts(answers[1].Get("result.tools.#.name")); len(names) != 8 || names[6] != "r__typed" {
		t.Errorf("listed %q", names)
	}
	testkit.Contains(t, answers[3].Raw, "read_result")
	if held := answers[4].Get("result"); answers[2].Get("result.structuredContent").Raw != large || held.Get("structuredContent").Exists() || held.Get("_meta.approval_id").Str == "" {
		t.Errorf("got %.200s\nand %s", answers[2], held)
	}
}

func TestListChangedOnlyWhenTheListDoes(t *testing.T) {
	bothGenerations(t, func(t *testing.T, version string) {
		servers := object{"r": rogue.Stdio(t, rogue.Options{}).Entry}
		h := testkit.NewHome(t, object{"mcpServers": servers})
		h.Run("sync")
		counting := func(notices *atomic.Int64, flags ...string) *testkit.Client {
			client := testkit.ConnectAs(t, h.Stdio(flags...), version, &mcp.ClientOptions{
				ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { notices.Add(1) },
			})
			toolNames(t, client)
			return client
		}
		var ofAll, ofCore atomic.Int64
		all, core := counting(&ofAll, "--toolset", "all"), counting(&ofCore)

		all.Call("r__add_tool", object{"name": "fresh"})
		testkit.Eventually(t, "the new tool is announced", func() bool { return ofAll.Load() > 0 })
		testkit.Contains(t, toolNames(t, all), "r__fresh")
		testkit.Contains(t, core.Call("find_tools", object{"query": "counter"}).Text, "r__count")
		all.Call("r__add_tool", object{"name": "fresh"})
		all.Call("call_tool", object{"name": "r__fresh"})

		h.SetConfig(object{"mcpServers": servers, "pinned": []string{"r__count"}})
		testkit.Eventually(t, "the pin is announced", func() bool { return ofCore.Load() > 0 })
		testkit.Contains(t, toolNames(t, core), "r__count")
		if ofAll.Load() != 1 || ofCore.Load() != 1 {
			t.Errorf("%d notices for all, and %d for core", ofAll.Load(), ofCore.Load())
		}
	})
}

func TestMisuseOfServe(t *testing.T) {
	h := testkit.NewHome(t, object{"mcpServers": object{"off": object{"command": "x", "disabled": true}}})
	for flags, says := range map[string]string{
		"--toolset core,al": "Choose from core", "--toolset=": "is empty", "--only nobody": "off", "--only off": "server enable off",
		"--no-auth": "needs --http", "--http 0.0.0.0:0 --no-auth": "loopback", "--http here": "host:port", "--log-format xml": "text or json",
	} {
		testkit.Contains(t, h.Fail(append([]string{"serve"}, strings.Fields(flags)...)...), says)
	}
}

// gate is a file whose creation lets a rogue server's sleep end.
func gate(t *testing.T) (path string, open func()) {
	path = filepath.Join(t.TempDir(), "gate")
	return path, func() {
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Error(err)
		}
	}
}
