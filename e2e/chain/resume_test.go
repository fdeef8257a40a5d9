package chain_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"toolcrib/internal/testkit"
)

func resuming(stopped testkit.Answer, more string) string {
	return `{"resume":` + stopped.Structured.Get("run_id").Raw + more + `}`
}

func TestResumeAfterApprovalAndRestart(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testkit.Map{"ask": []string{"r__wipe"}})
	first := f.Serve()
	first.Call("run_chain", `{"dry_run":true,"save_as":"inner","steps":[{"tool":"r__count"},{"tool":"r__wipe","on_error":"continue","arguments":{"n":{"$jq":"."}}}]}`)
	held := first.Fail("run_chain", `{"steps":[{"id":"one","tool":"r__count"},{"id":"two","tool":"chains__inner"},{"tool":"r__echo","arguments":{"all":{"$jq":"[$one, .n]"}}}]}`)
	want(t, "the stop", held.Structured.Get(`[step,trace.#.status]`).Raw, `["two",["ok","held"]]`)
	testkit.Lacks(t, held.Text, "toolcrib approve", "same arguments")
	want(t, "values so far", first.Call("read_result", testkit.Map{"handle": held.Structured.Get("handle").Str, "jq": "."}).Text, `{"one":1}`)
	want(t, "unapproved", first.Fail("run_chain", resuming(held, "")).Structured.Get("approval_id").Str, held.Structured.Get("approval_id").Str)
	if err := first.Close(); err != nil {
		t.Fatal(err)
	}
	f.Run("approve", held.Structured.Get("approval_id").Str, "--yes")

	answers := make(chan testkit.Answer)
	for _, client := range []*testkit.Client{f.Serve(), f.Serve()} {
		go func() { answers <- client.Try("run_chain", resuming(held, "")) }()
	}
	winner, loser := <-answers, <-answers
	if winner.IsError {
		winner, loser = loser, winner
	}
	want(t, "result", winner.Structured.Get("result").Raw, `{"all":[1,2]}`)
	if !loser.IsError {
		t.Error("the run was resumed twice")
	}
	f.wantCalls("count", 2)
	f.wantCalls("wipe", 1)
	f.wantCalls("echo", 1)
}

func TestResumeWithCorrections(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	client := f.Serve()
	steps := func(transform string) string {
		return `"steps":[{"tool":"r__say","for_each":"$inputs.words","arguments":{"text":{"$jq":"$item"}}},
			{"tool":"r__raw","arguments":` + printing("a,b") + `,"transform":"` + transform + `"}]`
	}
	stopped := client.Fail("run_chain", `{"save_as":"words","inputs":{"words":["a","a",5,"d"]},`+steps("first")+`}`)
	testkit.Contains(t, stopped.Text, "step 1", "item 3", "must be string")
	f.wantCalls("say", 2)
	testkit.Contains(t, client.Fail("run_chain", resuming(stopped, `,"steps":[{"tool":"r__echo"}]`)).Text, "finished step")
	testkit.Contains(t, client.Fail("run_chain", resuming(stopped, `,"inputs":{"words":["d","a","a"]}`)).Text, "step 2", "neither JSON")
	answer := client.Call("run_chain", resuming(stopped, ","+steps("csv->2d")))
	want(t, "answer", answer.Structured.Get("[result,saved,trace.#.reused]").Raw, `[[["a","b"]],"chains__words",[3,1]]`)
	f.wantCalls("say", 3)
	f.wantCalls("raw", 1)
	testkit.Contains(t, client.Fail("run_chain", resuming(stopped, "")).Text, "already finished")
	testkit.Contains(t, client.Fail("run_chain", `{"resume":"run_\u0000"}`).Text, "no run has")
}

func TestCancelledRunResumes(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	gate := filepath.Join(t.TempDir(), "gate")
	client := f.Serve()
	ctx, cancel := context.WithCancel(t.Context())
	go client.CallTool(ctx, &mcp.CallToolParams{Name: "run_chain", Arguments: json.RawMessage( //nolint:errcheck // it is cancelled
		`{"steps":[{"tool":"r__count"},{"tool":"r__sleep","on_error":"continue","arguments":{"until":` + quote(gate) + `}},{"tool":"r__wipe"}]}`)})
	testkit.Eventually(t, "the second step starts", func() bool { return len(f.server.Saw("tools/call sleep")) == 1 })
	cancel()
	var run gjson.Result
	testkit.Eventually(t, "the run stops", func() bool {
		run = gjson.Get(f.Run("chain", "runs", "--json"), "runs.0")
		return run.Get("status").Str == "interrupted" && len(f.server.Saw("cancelled")) == 1
	})
	f.wantCalls("wipe", 0)
	touch(t, gate)
	f.Run("chain", "run", "--resume", run.Get("run_id").Str)
	f.wantCalls("count", 1)
	f.wantCalls("wipe", 1)
	testkit.Contains(t, f.Run("chain", "show", run.Get("run_id").Str), "finished", "r__wipe")
}

func TestKilledRunRepeatsNoWriteUnasked(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	gate := filepath.Join(t.TempDir(), "gate")
	file := f.Write("slow.json", `[{"tool":"r__count"},{"tool":"r__sleep","arguments":{"until":`+quote(gate)+`}}]`)
	cmd := f.Command("chain", "run", file)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	var id string
	testkit.Eventually(t, "the second step is on record", func() bool {
		run := gjson.Get(f.Run("chain", "runs", "--json"), "runs.0")
		id = run.Get("run_id").Str
		return run.Get("trace.1").Exists() && len(f.server.Saw("tools/call sleep")) > 0
	})
	testkit.Contains(t, f.Fail("chain", "run", "--resume", id), "still running")
	_, _ = cmd.Process.Kill(), cmd.Wait()
	client := f.Serve()
	var refusal string
	testkit.Eventually(t, "its lease ends", func() bool {
		refusal = client.Fail("run_chain", testkit.Map{"resume": id}).Text
		return !strings.Contains(refusal, "still running")
	})
	testkit.Contains(t, refusal, "step 2", "outcome is unknown")
	touch(t, gate)
	client.Call("run_chain", testkit.Map{"resume": id})
	f.wantCalls("count", 1)
	f.wantCalls("sleep", 2)
}

func TestSecretsAreNotStored(t *testing.T) {
	t.Parallel()
	const secret = "sk-chain-0123456789abcdef"
	f := newFixture(t, nil)
	f.Try(secret, "secret", "set", "r", "API_KEY")
	client := f.Serve()
	inputs := `,"inputs":{"key":"` + secret + `"}`
	stopped := client.Fail("run_chain", `{"steps":[{"tool":"r__echo","arguments":{"k":{"$jq":"$inputs.key"}}},{"tool":"r__echo","if":"error($inputs.key)"}]`+inputs+`}`)
	testkit.Contains(t, client.Fail("run_chain", resuming(stopped, "")).Text, "inputs held a secret")
	testkit.Contains(t, client.Fail("run_chain", resuming(stopped, inputs)).Text, "step 2")
	testkit.Contains(t, client.Fail("run_chain", `{"save_as":"s","steps":[{"tool":"r__echo","arguments":{"k":"`+secret+`"}}]}`).Text, "holds a secret")
	testkit.Lacks(t, stopped.Text+stopped.Structured.Raw, secret)
	files, _ := filepath.Glob(filepath.Join(f.Dir, "toolcrib.db*"))
	for _, file := range files {
		if data, _ := os.ReadFile(file); strings.Contains(string(data), secret) {
			t.Errorf("%s holds the secret", file)
		}
	}
}
