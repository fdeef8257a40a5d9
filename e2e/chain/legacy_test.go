package chain_test

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"toolcrib/internal/testkit"
	"toolcrib/internal/testkit/rogue"
)

func TestChainResult(t *testing.T) {
	t.Parallel()
	client := newFixture(t, nil).Serve("--toolset", "toolhub,chainer")
	const object = "{\n \"z\": 1.10, \"list\": [{\"id\": \"a\"}]\n}"
	for _, c := range []struct{ text, first, toolArgs, second, want string }{
		{hostile, "", `{"label":"CHAIN_RESULT","rows":[CHAIN_RESULT,"<CHAIN_RESULT|CHAIN_RESULT>"]}`, "",
			`{"label":` + quote(hostile) + `,"rows":[` + quote(hostile) + `,` + quote("<"+hostile+"|"+hostile+">") + `]}`},
		{`"quoted"`, "", `{"label":"CHAIN_RESULT"}`, "", `{"label":"\"quoted\""}`},
		{"1.10", "", `{"label":"CHAIN_RESULT","n":"CHAIN_RESULT","other":"CHAIN_RESULT"}`, "", `{"label":"1.10","n":1.10,"other":"1.10"}`},
		{object, "", `{"label":"CHAIN_RESULT"}`, "", `{"label":"{\"z\":1.10,\"list\":[{\"id\":\"a\"}]}"}`},
		{object, "", `CHAIN_RESULT`, "", `{"z":1.10,"list":[{"id":"a"}]}`},
		{object, `,"outputPath":"$.list"`, `{"rows":"CHAIN_RESULT"}`, "", `{"rows":[{"id":"a"}]}`},
		{object, `,"outputPath":"$.list[0].id"`, `{"label":"CHAIN_RESULT"}`, "", `{"label":"a"}`},
		{object, "", `{"rows":"CHAIN_RESULT","label":"CHAIN_RESULT"}`, `,"inputPath":"$.list[*].id"`, `{"rows":["a"],"label":"[\"a\"]"}`},
		{object, "", `{"rows":"CHAIN_RESULT","label":"CHAIN_RESULT"}`, `,"inputPath":"$..id"`, `{"rows":["a"],"label":"a"}`},
		{`[1]`, "", `{"rows":CHAIN_RESULT,"n":CHAIN_RESULT,"label":"CHAIN_RESULT"}`, `,"inputPath":"$[*]"`, `{"rows":[1],"n":1,"label":"[1]"}`},
		{"Found: " + object, "", `{"n":CHAIN_RESULT}`, `,"inputPath":"z"`, `{"n":1.10}`},
		{`[{'b': "O'B"}]`, `,"outputTransform":"sqlite→2d"`, `{"rows":"CHAIN_RESULT"}`, "", `{"rows":[["b"],["O'B"]]}`},
	} {
		path := `{"mcpPath":[{"toolName":"r_raw","toolArgs":` + printing(c.text) + c.first + `},{"toolName":"table","toolArgs":` + quote(c.toolArgs) + c.second + `}]}`
		answer := client.Call("toolhub_chain", path)
		want(t, path, gjson.Get(answer.Text, "@ugly").Raw, c.want)
		want(t, "structured", answer.Structured.Get("[success,result,trace.#.status,trace.1.toolName]").Raw,
			`[true,`+answer.Structured.Get("result").Raw+`,["completed","completed"],"table"]`)
		want(t, "mcp_chain", client.Call("mcp_chain", path).Text, answer.Text)
	}
}

func TestLegacyFailures(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	client := f.Serve("--toolset", "toolhub")
	run := func(first string) testkit.Answer {
		return client.Try("toolhub_chain", `{"mcpPath":[{"toolName":"raw",`+first+`},{"toolName":"wipe","toolArgs":"{}"}]}`)
	}
	for first, cause := range map[string]string{
		`"toolArgs":{"result":{"isError":true,"content":[{"type":"text","text":"boom"}]}}`: "boom",
		`"toolArgs":` + printing(`{"a":1}`) + `,"outputPath":"$.b"`:                        "matches nothing",
		`"toolArgs":` + printing("Database error") + `,"outputTransform":"sqlite→2d"`:      "Database error",
		`"toolArgs":"{}","outputTransform":"nope"`:                                         "no transform",
		`"toolArgs":"{\"a\":"`:                      "not a JSON object",
		`"toolArgs":"{\"a\":CHAIN_RESULT}"`:         "first step",
		`"toolArgs":"{\"a\":\"<FILL_BY_CLAUDE>\"}"`: "still holds",
	} {
		if answer := run(first); !answer.IsError || !strings.Contains(answer.Text, "step 1") || !strings.Contains(answer.Text, cause) {
			t.Errorf("%s gave %+v", first, answer)
		}
	}
	for _, transform := range []string{"<TRANSFORM_BY_CLAUDE>", "2d→csv"} {
		answer := run(`"toolArgs":` + printing(`[1]`) + `,"outputTransform":"` + transform + `"`)
		want(t, transform, answer.Structured.Get("[status,completedSteps,totalSteps,currentData,remainingSteps.#.toolName]").Raw, `["needs_ai_transform",1,2,[1],["wipe"]]`)
	}
	f.wantCalls("wipe", 0)
}

func TestChainerNames(t *testing.T) {
	t.Parallel()
	client := newFixture(t, testkit.Map{"deny": []string{"r__wipe"}}).Serve("--toolset", "chainer")
	listed := client.Call("discover_tools", nil).Text
	want(t, "chainable_tools", client.Call("chainable_tools", nil).Text, listed)
	testkit.Lacks(t, listed, "wipe")
	for name := range strings.SplitSeq(listed, ", ") {
		if server, found := strings.CutSuffix(name, "_count"); found && server != "r" {
			want(t, name, client.Call("mcp_chain", `{"mcpPath":[{"toolName":"`+name+`","toolArgs":"{}"}]}`).Text, "1")
			testkit.Contains(t, client.Fail("mcp_chain", `{"mcpPath":[{"toolName":"`+server+`_wipe","toolArgs":"{}"}]}`).Text, "denied by policy")
			return
		}
	}
	t.Errorf("no name starts with the server's own: %s", listed)
}

func TestPrepare(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	f.Write("skills/tables/SKILL.md", "---\nname: tables\ndescription: How to lay out a table.\n---\nText.\n")
	client := f.Serve("--toolset", "toolhub")
	client.Call("link_tools", testkit.Map{"from": "r__say", "to": "tables", "relation": "BENEFITS_FROM"})
	good := client.Call("toolhub_prepare_chain", `{"mcpPath":[{"toolName":"r_say","toolArgs":"{}"}]}`)
	want(t, "known", good.Structured.Get("[chainValidation.valid,skillsToLoad,steps.0.inputSchema.required,steps.0.relatedSkills.0.relation]").Raw,
		`[true,["tables"],["text"],"BENEFITS_FROM"]`)
	testkit.Contains(t, good.Text, `"text" is required`)
	bad := client.Call("toolhub_prepare_chain", `{"mcpPath":[{"toolName":"sqlite_read_query","toolArgs":"{}"},{"toolName":"excel_write","toolArgs":"{}"}]}`)
	want(t, "unknown", bad.Structured.Get("[chainValidation.valid,chainValidation.warnings.#,steps.0.recommendedTransform]").Raw, `[false,2,"sqlite→2d"]`)
	f.wantCalls("", 0)
}

func TestALimitedTokenRediscoversOnlyItsServers(t *testing.T) {
	t.Parallel()
	own, other := rogue.Stdio(t, rogue.Options{}), rogue.Stdio(t, rogue.Options{})
	h := testkit.NewHome(t, testkit.Map{"mcpServers": testkit.Map{"own": own.Entry, "other": other.Entry}})
	h.Run("sync")
	token := strings.TrimSpace(h.Run("token", "create", "limited", "--tools", "own__echo"))
	client := testkit.Connect(t, h.ServeHTTP().Transport(token), nil)
	before := len(own.Saw("tools/list"))
	want(t, "the tools", client.Call("toolhub_discover", nil).Structured.Get("tools.#.name").Raw, `["own_echo"]`)
	client.Call("discover_tools", nil)
	if asked, spared := len(own.Saw("tools/list")), len(other.Saw("tools/list")); asked <= before || spared != before {
		t.Errorf("after %d lists each, the token's server gave %d and the other %d", before, asked, spared)
	}
}
