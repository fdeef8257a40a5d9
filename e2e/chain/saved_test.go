package chain_test

import (
	"testing"

	"github.com/tidwall/gjson"

	"toolcrib/internal/testkit"
)

func TestSavedChain(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	client := f.Serve()
	client.Call("run_chain", `{"save_as":"greet","description":"Welcome a visitor with a salutation.","inputs":{"who":"Ann","n":1},"steps":[
		{"tool":"say","arguments":{"text":{"$jq":"$inputs.who"},"times":{"$jq":"$inputs.n + ($inputs.more // 0)"}}}]}`)
	want(t, "schema", gjson.Get(f.Run("chain", "show", "greet"), "inputSchema|@ugly").Raw,
		`{"type":"object","properties":{"who":{"type":"string","description":"What to say"},"n":{"type":"number"},"more":{}},"required":["who","n"]}`)
	want(t, "search", client.Call("find_tools", testkit.Map{"query": "welcome a visitor"}).Structured.Get("results.0.name").Str, "chains__greet")
	want(t, "call", client.Call("chains__greet", `{"who":"Bob","n":2}`).Structured.Raw, `{"text":"Bob","times":2}`)
	testkit.Contains(t, client.Fail("chains__greet", `{"n":2}`).Text, `"who" is required`)
	testkit.Contains(t, client.Fail("call_readonly_tool", `{"name":"chains__greet","arguments":{"who":"x","n":1}}`).Text, "read-only")

	// Without inputs it is saved and not run.
	client.Call("run_chain", `{"save_as":"all","steps":[{"tool":"chains__greet","for_each":"$inputs.names","arguments":{"who":{"$jq":"$item"},"n":1},"transform":"values"}]}`)
	f.wantCalls("say", 2)
	want(t, "nested", gjson.Get(f.Run("chain", "run", "all", "--inputs", `{"names":["x","y"]}`, "--json"), "result|@ugly").Raw, `[["x",1],["y",1]]`)
	for name, tool := range map[string]string{"greet": "chains__all", "self": "chains__self"} {
		testkit.Contains(t, client.Fail("run_chain", `{"save_as":"`+name+`","steps":[{"tool":"`+tool+`","arguments":{"names":[]}}]}`).Text, "recursion")
	}
	testkit.Contains(t, client.Fail("run_chain", `{"save_as":"a b","steps":[{"tool":"r__count"}]}`).Text, "cannot be a chain's name")

	other := testkit.NewHome(t, nil)
	export := other.Write("export.json", f.Run("export"))
	other.Run("import", export)
	other.Run("import", export)
	want(t, "imported", other.Run("chain", "list"), f.Run("chain", "list"))

	testkit.Contains(t, f.Try("", "chain", "delete", "chains__greet").Stderr, "chains__all uses it")
	testkit.Contains(t, f.Fail("chain", "run", "all", "--inputs", `{"names":[]}`), "chains__greet")
	testkit.Contains(t, f.Fail("chain", "delete", "greet"), "no chain is saved")
}

func TestPolicyReachesIntoSavedChains(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	f.Run("chain", "run", f.Write("w.json", `[{"tool":"r__wipe"}]`), "--dry-run", "--save-as", "w")
	f.SetConfig(testkit.Map{"mcpServers": testkit.Map{"r": f.server.Entry}, "policy": testkit.Map{"deny": []string{"r__wipe"}}})
	testkit.Contains(t, f.Fail("chain", "run", f.Write("o.json", `[{"tool":"r__count"},{"tool":"chains__w"}]`)), "step 2", "r__wipe is denied by policy")
	f.wantCalls("", 0)
}

func TestChainFile(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	file := f.Write("c.json", "\uFEFF// a comment\r\n"+`{"inputs":{"a":1.10,"b":0},"steps":[{"tool":"r__echo","arguments":{"$jq":"$inputs"}},]}`)
	want(t, "result", gjson.Get(f.Run("chain", "run", file, "--input", "b=007", "--json"), "result|@ugly").Raw, `{"a":1.10,"b":"007"}`)
	want(t, "text", f.Try(`[{"tool":"r__raw","arguments":`+printing("plain")+`}]`, "chain", "run", "-").Stdout, "plain\n")
	want(t, "an mcpPath", f.Run("chain", "run", f.Write("p.json", `{"mcpPath":[{"toolName":"r_count","toolArgs":"{}"}]}`)), "1\n")
	testkit.Contains(t, f.Fail("chain", "run", f.Write("f.json", `[{"tool":"r__fail","arguments":{"message":"boom"}}]`)), "boom", "--resume run_")
	testkit.Contains(t, f.Fail("chain", "run", f.Write("b.json", "{\n\"steps\": [")), "b.json:2")
	testkit.Contains(t, f.Run("chain", "run", "--dry-run", f.Write("p.json", `[{"toolName":"r_count","toolArgs":"{}"}]`)), "passed its check")
	testkit.Contains(t, f.Fail("chain", "run", f.Write("d.json", `{"dryRun":true,"steps":[{"tool":"r__count"}]}`)), `Write "dry_run"`)
	testkit.Contains(t, f.Fail("chain", "run", f.Write("i.json", `[{"id":"get-n","tool":"r__count"},{"tool":"r__echo","if":"$get-n"}]`)), "cannot read $get-n")
	f.wantCalls("count", 1)
	testkit.Contains(t, f.Fail("chain", "run", "nowhere.json"), "neither a file nor a saved chain")
}
