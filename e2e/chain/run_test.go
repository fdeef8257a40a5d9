package chain_test

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
	"toolcrib/internal/testkit"
)

func TestDataPassesUnchanged(t *testing.T) {
	t.Parallel()
	const data = `{"z":9007199254740993,"a":[1.10,2005000002]}`
	answer := newFixture(t, nil).Serve().Call("run_chain", `{"inputs":{"ref":{"$jq":"1"}},"steps":[
		{"id":"text","tool":"r__raw","arguments":`+printing(hostile)+`},
		{"id":"data","tool":"raw","arguments":`+printing(data)+`},
		{"tool":"r_echo","arguments":{"t":{"$jq":"$text"},"d":[{"$jq":"."}],"m":{"$jq":"$data | del(.x)"},"i":{"$jq":"$inputs.ref"},"s":"$text","o":{"$jq":".","k":1}}}]}`)
	want(t, "result", gjson.Get(answer.Text, "result").Raw,
		`{"t":`+quote(hostile)+`,"d":[`+data+`],"m":`+data+`,"i":{"$jq":"1"},"s":"$text","o":{"$jq":".","k":1}}`)
	want(t, "trace", answer.Structured.Get(`[trace.#.id,trace.#.tool,trace.#.status]`).Raw,
		`[["text","data","step3"],["r__raw","r__raw","r__echo"],["ok","ok","ok"]]`)
}

func TestControl(t *testing.T) {
	t.Parallel()
	client := newFixture(t, nil).Serve()
	for steps, result := range map[string]string{
		`{"tool":"r__echo","for_each":"$inputs.n","concurrency":3.0,"timeout":600000.0,"arguments":{"v":{"$jq":"$item * 2"}}}`: `[{"v":2},{"v":4},{"v":6}]`,
		`{"tool":"r__echo","for_each":"[[7,8]][]","arguments":{"v":{"$jq":"$item"}}}`:                                          `[{"v":[7,8]}]`,
		`{"tool":"r__echo","for_each":"$inputs.n[] | select(. > 9)"}`:                                                          `[]`,
		`{"tool":"r__echo","for_each":"$inputs.n","if":"$item != 2","arguments":{"v":{"$jq":"$item"}}}`:                        `[{"v":1},null,{"v":3}]`,
		`{"tool":"r__say","for_each":["a",5,"c"],"on_error":"continue","arguments":{"text":{"$jq":"$item"}}}`:                  `[{"text":"a"},null,{"text":"c"}]`,
		`{"id":"a","tool":"r__die","if":"$inputs.absent"},{"tool":"r__echo","arguments":{"v":{"$jq":"$a"}}}`:                   `{"v":null}`,
		`{"tool":"r__sleep","arguments":{"ms":150},"timeout":99},{"tool":"r__echo"}`:                                           `{}`,
		`{"tool":"r__sleep","arguments":{"ms":99999},"timeout":"20ms","on_error":"continue"},{"tool":"r__echo"}`:               `{}`,
		`{"tool":"r__say","arguments":{"text":"x","times":{"$jq":"$inputs.absent // null"}}}`:                                  `{"text":"x"}`,
		`{"tool":"r__raw","arguments":` + printing(`[{'b': "O'B", 'a': None}]`) + `,"transform":"sqlite->2d"}`:                 `[["b","a"],["O'B",null]]`,
		`{"tool":"r__echo","arguments":{"a":1}},{"tool":"r__echo","arguments":{"$jq":". + {b: 2}"},"transform":"keys"}`:        `["a","b"]`,
	} {
		want(t, steps, gjson.Get(client.Call("run_chain", `{"inputs":{"n":[1,2,3]},"steps":[`+steps+`]}`).Text, "result").Raw, result)
	}
}

func TestSeveralOutputsFillAnArray(t *testing.T) {
	t.Parallel()
	answer := newFixture(t, nil).Serve().Call("run_chain", `{"steps":[{"tool":"r__table","arguments":{"rows":{"$jq":"range(2) | tostring"}}}]}`)
	want(t, "result", answer.Structured.Get("result").Raw, `{"rows":["0","1"]}`)
}

func TestTransformsReadTextThatIsRepeatedAsStructuredContent(t *testing.T) {
	t.Parallel()
	client := newFixture(t, nil).Serve()
	for _, c := range []struct{ key, text, transform, result string }{
		{"content", "a,b\n1,2\n", "csv->2d", `[["a","b"],["1","2"]]`},
		{"content", `{"a":1}`, "json->object", `{"a":1}`},
		{"content", `[{"a":1}]`, "sqlite->2d", `[["a"],[1]]`},
		{"content", `{"a":1}`, "keys", `["content"]`},
		{"result", `[7,8]`, "count", `2`},
		{"result", `42`, "wrap-array", `["42"]`},
	} {
		result := catalog.Reply{Text: c.text, Structured: testkit.Map{c.key: c.text}}.Result()
		answer := client.Call("run_chain", `{"steps":[{"tool":"r__raw","arguments":{"result":`+string(result)+`},"transform":"`+c.transform+`"}]}`)
		want(t, c.transform, gjson.Get(answer.Text, "result").Raw, c.result)
	}
}

func TestStepsOverlap(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	gate := filepath.Join(t.TempDir(), "gate")
	wait := `"tool":"r__sleep","arguments":{"until":` + quote(gate) + `}`
	client, done := f.Serve(), make(chan testkit.Answer)
	go func() {
		done <- client.Try("run_chain", `{"steps":[{"id":"a",`+wait+`},{`+wait+`,"parallel":true,"for_each":[1,2,3,4,5],"concurrency":2},
			{"tool":"r__echo","arguments":{"a":{"$jq":"$a"},"n":{"$jq":"length"}}}]}`)
	}()
	testkit.Eventually(t, "three calls are under way", func() bool { return len(f.server.Saw("tools/call sleep")) >= 3 })
	f.wantCalls("sleep", 3)
	touch(t, gate)
	want(t, "result", (<-done).Structured.Get("result").Raw, `{"a":"awake","n":5}`)
}

func TestCheckComesFirst(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testkit.Map{"deny": []string{"r__wipe"}})
	client := f.Serve()
	for step, cause := range map[string]string{
		`{"tool":"r__ecko"}`: "r__echo",
		`{"tool":"wipe"}`:    "r__wipe is denied by policy",
		`{"tool":"r__say"}`:  `"text" is required`,
		`{"tool":"r__say","arguments":{"times":{"$jq":"1"}}}`:          `"text" is required`,
		`{"tool":"r__say","arguments":{"text":5}}`:                     "must be string",
		`{"tool":"r__say","arguments":{"text":{"$jq":"$inputs.n"}}}`:   "must be string",
		`{"tool":"r__say","arguments":{"text":{"$jq":"$inputs.nil"}}}`: "needs a value",
		`{"tool":"r__say","arguments":{"text":{"$jq":".times"}}}`:      "gives integer",
		`{"tool":"r__say","arguments":{"text":{"$jq":"$said.txt"}}}`:   "does not give",
		`{"tool":"r__echo","arguments":{"a":{"$jq":"$sad"}}}`:          "$inputs, $step1, $said",
		`{"tool":"r__echo","arguments":{"a":{"$jq":"$step3"}}}`:        "not an earlier step",
		`{"tool":"r__echo","arguments":{"a":{"$jq":"$item"}}}`:         "for_each",
		`{"tool":"r__echo","arguments":{"a":{"$jq":"$inputs.m + 1"}}}`: `has no "m"`,
		`{"tool":"r__echo","arguments":{"a":{"$jq":". |"}}}`:           "unexpected",
		`{"tool":"r__echo","if":"$said","parallel":true}`:              "runs beside",
		`{"tool":"r__echo","for_each":"$inputs.n"}`:                    "needs an array",
		`{"tool":"r__echo","transform":"sqlite2d"}`:                    "sqlite->2d",
		`{"tool":"r__say","arguments":{"text":{"$jq":". | length"}}}`:  "gives number",
		`{"tool":"r__table","arguments":{"n":{"$jq":"[.text]"}}}`:      "gives array",
		`{"tool":"r__echo","args":{}}`:                                 "not a field",
		`{"tool":"r__echo","id":"said"}`:                               "same id",
		`{"tool":"r__echo","concurrency":99}`:                          "limit of 32",
	} {
		request := `{"inputs":{"n":1,"nil":null},"steps":[{"tool":"r__count"},{"id":"said","tool":"r__say","arguments":{"text":"x"}},` + step + `]}`
		testkit.Contains(t, client.Fail("run_chain", request).Text, "step 3", cause)
	}
	want(t, "a dry run", client.Call("run_chain", `{"dry_run":true,"steps":[{"tool":"r__count"}]}`).Structured.Get("trace.0.status").Str, "checked")
	f.wantCalls("", 0)
}

func TestLimits(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	client := f.Serve()
	nested := `{"tool":"r__echo"}`
	for range 9 {
		nested = `{"tool":"run_chain","arguments":{"steps":[` + nested + `]}}`
	}
	for steps, cause := range map[string]string{
		strings.Repeat(`{"tool":"r__echo"},`, 100) + `{"tool":"r__echo"}`: "limit is 100",
		nested: "limit of 8",
		`{"tool":"r__echo","for_each":"range(10001)"}`: "limit of 10000",
		`{"tool":"r__echo","for_each":["x","y"],"on_error":"continue","arguments":{"a":{"$jq":"$item | until(false; .+.)"}}}`: "stopped at its",
		`{"tool":"r__big","arguments":{"bytes":1000000}},{"tool":"r__echo","on_error":"continue","arguments":{"a":[` +
			strings.Repeat(`{"$jq":"."},`, 200) + `0]}}`: "256 MiB",
	} {
		testkit.Contains(t, client.Fail("run_chain", `{"steps":[`+steps+`]}`).Text, cause)
	}
	f.wantCalls("echo", 0)
}

func TestProgressAndBlocks(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	var seen []float64
	client := testkit.Connect(t, &mcp.CommandTransport{Command: newFixture(t, nil).Command("serve")}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, request *mcp.ProgressNotificationClientRequest) {
			mu.Lock()
			defer mu.Unlock()
			seen = append(seen, request.Params.Progress)
		},
	})
	params := &mcp.CallToolParams{Name: "run_chain", Arguments: gjson.Parse(`{"steps":[{"tool":"r__report"},{"tool":"r__report"},
		{"tool":"r__raw","arguments":{"result":{"content":[{"type":"image","mimeType":"image/png","data":"AAEC"}]}}}]}`).Value()}
	params.SetProgressToken("p")
	result, err := client.CallTool(t.Context(), params)
	if err != nil {
		t.Fatal(err)
	}
	want(t, "the image", gjson.GetBytes(catalog.JSON(result), "content.1.data").Str, "AAEC")
	testkit.Eventually(t, "all progress arrives", func() bool {
		mu.Lock()
		defer mu.Unlock()
		return len(seen) > 0 && seen[len(seen)-1] == 3
	})
	want(t, "progress", fmt.Sprint(seen), "[0.25 0.5 0.75 1 1.25 1.5 1.75 2 3]")
}

func TestDefinitionIsSmall(t *testing.T) {
	t.Parallel()
	size := 0
	for tool, err := range testkit.NewHome(t, nil).Serve().Tools(t.Context(), nil) {
		if err == nil && tool.Name == "run_chain" {
			size = len(catalog.JSON(tool))
		}
	}
	if size == 0 || size > 1150 {
		t.Errorf("run_chain's definition has %d bytes", size)
	}
}

func TestTheCheckLooksThroughCallTool(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testkit.Map{"deny": []string{"r__wipe"}})
	client := f.Serve()
	for step, cause := range map[string]string{
		`"call_tool","arguments":{"name":"r__sya"}`:                                "r__say",
		`"call_tool","arguments":{"name":"r__wipe"}`:                               "denied by policy",
		`"call_tool","arguments":{"name":"r__say","arguments":"{\"times\":1}"}`:    `"text" is required`,
		`"call_tool","arguments":{"name":"r__say","text":"a"}`:                     `"text" must go inside`,
		`"call_readonly_tool","arguments":{"name":"say","arguments":{"text":"a"}}`: "not known to be read-only",
	} {
		testkit.Contains(t, client.Fail("run_chain", `{"steps":[{"tool":"r__count"},{"tool":`+step+`}]}`).Text, "step 2", cause)
	}
	testkit.Contains(t, client.Fail("mcp_chain", `{"mcpPath":[{"toolName":"count"},{"toolName":"call_tool","toolArgs":{"name":"wipe"}}]}`).Text, "denied by policy")
	f.wantCalls("count", 0)

	client.Call("run_chain", `{"save_as":"s","steps":[{"tool":"call_tool","arguments":{"name":"say","arguments":{"text":{"$jq":"$inputs.word"}}}},
		{"tool":"call_tool","arguments":{"name":{"$jq":"\"echo\""},"arguments":{"$jq":"."}}}]}`)
	want(t, "the saved chain", client.Call("chains__s", `{"word":"hi"}`).Structured.Raw, `{"text":"hi"}`)
	want(t, "its schema", client.Call("describe_tool", `{"name":"chains__s"}`).Structured.Get("inputSchema.properties.word.type").Str, "string")
	testkit.Contains(t, client.Fail("run_chain", `{"save_as":"s","dry_run":true,"steps":[{"tool":"call_tool","arguments":{"name":"chains__s"}}]}`).Text, "recursion")
}
