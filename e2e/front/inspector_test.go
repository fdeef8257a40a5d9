package front_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
	"toolcrib/internal/testkit"
	"toolcrib/internal/testkit/rogue"
)

// inspector runs the official Inspector's CLI against "toolcrib serve", as a client's config would name it.
func inspector(t *testing.T, h *testkit.Home, flags ...string) func(args ...string) gjson.Result {
	program := testkit.NodeProgram(t, "mcp-inspector", "@modelcontextprotocol/inspector@2.12.0")
	env := map[string]string{}
	for _, pair := range h.Env {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = value
	}
	entry := object{"command": testkit.Binary(t), "args": append([]string{"serve"}, flags...), "env": env}
	config := h.Write("client.json", string(catalog.JSON(object{"mcpServers": object{"toolcrib": entry}})))
	return func(args ...string) gjson.Result {
		t.Helper()
		run := exec.CommandContext(t.Context(), program, append([]string{"--cli", "--config", config, "--server", "toolcrib"}, args...)...)
		run.Env, run.Stderr = append(os.Environ(), "HOME="+t.TempDir(), "MCP_INSPECTOR_SECRET_STORE=memory"), t.Output()
		out, err := run.Output()
		if err != nil {
			t.Fatalf("inspector %q: %v\n%s", args, err, out)
		}
		return gjson.ParseBytes(out)
	}
}

func texts(found gjson.Result) (all []string) {
	for _, item := range found.Array() {
		all = append(all, item.Str)
	}
	return all
}

func TestInspectorFindsAndCallsARealTool(t *testing.T) {
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "minutes of May.txt"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	npm := func(name string, args ...string) object {
		return object{"command": testkit.Npm(t, "mcp-server-"+name, "@modelcontextprotocol/server-"+name+"@2026.8.31"), "args": args}
	}
	pypi := func(name string) object {
		return object{"command": testkit.PyPI(t, "mcp-server-"+name, "mcp-server-"+name+"==2026.10.19")}
	}
	h := testkit.NewHome(t, object{"model": "", "mcpServers": object{
		"filesystem": npm("filesystem", folder), "memory": npm("memory"), "everything": npm("everything"),
		"time": pypi("time"), "git": pypi("git"),
	}})
	h.Env = append(h.Env, "TOOLCRIB_MODELS="+testkit.Models(t))
	inspect := inspector(t, h)
	h.Run("sync")

	listed := texts(inspect("--method", "tools/list").Get("tools.#.name"))
	if want := []string{"call_readonly_tool", "call_tool", "describe_tool", "find_tools", "read_result", "run_chain"}; !slices.Equal(slices.Sorted(slices.Values(listed)), want) {
		t.Errorf("listed %q", listed)
	}
	const wanted = "filesystem__list_directory"
	found := texts(inspect("--method", "tools/call", "--tool-name", "find_tools", "--tool-arg", "query=what's in this folder").Get("structuredContent.results.#.name"))
	if rank := slices.Index(found, wanted); rank < 0 || rank > 2 {
		t.Errorf("found %q", found)
	}
	called := inspect("--method", "tools/call", "--tool-name", "call_tool", "--tool-arg", "name="+wanted,
		"--tool-arg", "arguments="+string(catalog.JSON(object{"path": folder})))
	testkit.Contains(t, called.Get("content.0.text").Str, "minutes of May.txt")
}

func TestBadToolsHideNoOthersFromAStrictClient(t *testing.T) {
	server := rogue.Stdio(t, rogue.Options{Tools: `[
		{"name":"no_schema","description":null},
		{"name":"one_of","inputSchema":{"oneOf":[{"required":["a"]}],"properties":{"a":true},"required":true}},
		{"name":"array_out","inputSchema":{"type":"object"},"outputSchema":{"type":"array"},"annotations":{"readOnlyHint":"yes"}},
		{"name":"int_out","inputSchema":{"type":"int"},"outputSchema":{"type":"object","properties":{"n":{"type":"int"},"r":{"$ref":"#/$defs/gone"}}}}]`})
	h := testkit.NewHome(t, object{"mcpServers": object{"r": server.Entry}})
	inspect := inspector(t, h, "--toolset", "all")
	h.Run("sync")
	testkit.Contains(t, inspect("--method", "tools/list").Get("tools.#.name").Raw, "r__echo", "r__no_schema", "r__one_of", "r__array_out", "r__int_out")
}
