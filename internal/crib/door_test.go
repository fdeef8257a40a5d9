package crib_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/crib"
	"toolcrib/internal/testkit"
)

// door is a Crib with tools that count their runs: "reply" gives its "result"
// argument as its result, "wipe" is destructive, and "crash" panics.
type door struct {
	*crib.Crib
	t    *testing.T
	runs atomic.Int32
}

var agent = catalog.Caller{ID: catalog.LocalID}

func openDoor(t *testing.T, settings string) *door {
	t.Helper()
	t.Setenv("TOOLCRIB_KEYRING", "off")
	home := config.Home{Dir: t.TempDir(), Models: t.TempDir(), Isolated: true}
	if err := os.WriteFile(home.ConfigFile(), []byte(`{"model":"none",`+settings+`}`), 0o600); err != nil {
		t.Fatal(err)
	}
	c, err := crib.Open(t.Context(), crib.Options{Home: home})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	d := &door{Crib: c, t: t}
	reply := func(_ context.Context, call catalog.Call) (catalog.Result, error) {
		d.runs.Add(1)
		if result := gjson.GetBytes(call.Arguments, "result"); result.Exists() {
			return catalog.Result(result.Raw), nil
		}
		if failure := gjson.GetBytes(call.Arguments, "fail").Str; failure != "" {
			return nil, catalog.Errorf(catalog.Failed, "%s", failure).WithHint("%s", failure).With("detail", failure)
		}
		return catalog.TextResult("done"), nil
	}
	c.AddTools(
		crib.Tool{Entry: catalog.Entry{Name: "reply", ReadOnly: true}, Run: reply},
		crib.Tool{Entry: catalog.Entry{Name: "wipe", Destructive: true, InputSchema: json.RawMessage(`{"properties":{"n":{"type":"integer"}}}`)}, Run: reply},
		crib.Tool{Entry: catalog.Entry{Name: "crash"}, Run: func(context.Context, catalog.Call) (catalog.Result, error) { panic("oops") }},
	)
	return d
}

func (d *door) call(caller catalog.Caller, name, arguments string) (catalog.Result, error) {
	return d.Call(d.t.Context(), catalog.Call{Name: name, Arguments: json.RawMessage(arguments), Caller: caller, Paged: true})
}

// want makes a call that must end with this code, and gives its result or its error's.
func (d *door) want(code catalog.Code, name, arguments string) catalog.Result {
	d.t.Helper()
	result, err := d.call(agent, name, arguments)
	if got := catalog.CodeOf(err); got != code {
		d.t.Fatalf("%s %s ended %s (%v), want %s", name, catalog.Clip(arguments, 80), got, err, code)
	}
	if err != nil {
		return catalog.ErrorResult(err)
	}
	return result
}

func (d *door) decide(id string, verdict catalog.Verdict) error {
	request, err := d.Approval(d.t.Context(), id)
	if err != nil {
		return err
	}
	return d.Decide(d.t.Context(), catalog.Decision{ID: id, Version: request.Version, Verdict: verdict, Reason: "not today", By: "tester"})
}

func structured(result catalog.Result, path string) gjson.Result {
	return gjson.GetBytes(result.Structured(), path)
}

func TestPolicyRules(t *testing.T) {
	for _, c := range []struct {
		policy      string
		patterns    []string
		reply, wipe catalog.Code
	}{
		{`{}`, nil, catalog.OK, catalog.OK},
		{`{"deny":["@destructive"],"ask":["*"],"allow":["*"]}`, nil, catalog.Held, catalog.Denied},
		{`{"default":"deny","allow":["rep*"]}`, nil, catalog.OK, catalog.Denied},
		{`{"default":"ask","allow":["@readonly"]}`, nil, catalog.OK, catalog.Held},
		{`{"allow":["*"]}`, []string{"reply"}, catalog.OK, catalog.Denied},
		{`{}`, []string{}, catalog.Denied, catalog.Denied},
	} {
		d := openDoor(t, `"policy":`+c.policy)
		for name, want := range map[string]catalog.Code{"reply": c.reply, "wipe": c.wipe} {
			caller := catalog.Caller{ID: "c", Patterns: c.patterns}
			_, direct := d.call(caller, name, ``)
			_, wrapped := d.call(caller, "call_tool", `{"name":"`+name+`"}`)
			if catalog.CodeOf(direct) != want || fmt.Sprint(direct) != fmt.Sprint(wrapped) {
				t.Errorf("%s %v: %s gave %v, and through call_tool %v; want %s", c.policy, c.patterns, name, direct, wrapped, want)
			}
		}
	}
}

func TestApprovedCallRunsOnceForItsCallerAndArguments(t *testing.T) {
	d := openDoor(t, `"policy":{"ask":["wipe"]}`)
	d.want(catalog.Invalid, "wipe", `{"n":"x"}`)
	held := d.want(catalog.Held, "wipe", `{"n":1,"m":2}`)
	id := structured(held, "approval_id").Str
	testkit.Contains(t, held.Text(), "Tell the person", "/approvals/"+id)
	testkit.Lacks(t, held.Text(), "toolcrib approve")
	if err := d.Decide(t.Context(), catalog.Decision{ID: id, Version: "stale", Verdict: catalog.Approve}); !errors.Is(err, crib.ErrChanged) {
		t.Errorf("a decision on another version gave %v", err)
	}
	if err := d.decide(id, catalog.Approve); err != nil {
		t.Fatal(err)
	}
	other := structured(d.want(catalog.Held, "wipe", `{"n":1,"m":3}`), "approval_id").Str
	if _, err := d.call(catalog.Caller{ID: "someone else"}, "wipe", `{"n":1,"m":2}`); catalog.CodeOf(err) != catalog.Held {
		t.Errorf("another caller got %v", err)
	}
	d.want(catalog.OK, "call_tool", `{"name":"wipe","arguments":"{\"m\": 2, \"n\": 1}"}`)
	d.want(catalog.Held, "wipe", `{"n":1,"m":2}`)
	if err := d.decide(other, catalog.Reject); err != nil {
		t.Fatal(err)
	}
	testkit.Contains(t, d.want(catalog.Denied, "wipe", `{"n":1,"m":3}`).Text(), "not today")
	if events, _ := d.AuditLog(t.Context(), 9, 0); d.runs.Load() != 1 || len(events) != 2 || events[1].Who != "tester" {
		t.Errorf("%d runs and the audit log %+v; want 1 run and 2 decisions", d.runs.Load(), events)
	}
}

func TestApprovalDoesNotCoverRepeatedKeysInAnotherOrder(t *testing.T) {
	d := openDoor(t, `"policy":{"ask":["wipe"]}`)
	if err := d.decide(structured(d.want(catalog.Held, "wipe", `{"a":[{"x":"all","x":"one"}]}`), "approval_id").Str, catalog.Approve); err != nil {
		t.Fatal(err)
	}
	d.want(catalog.Held, "wipe", `{"a":[{"x":"one","x":"all"}]}`)
	d.want(catalog.OK, "wipe", `{"a": [ {"x":"all", "x":"one"} ]}`)
}

func TestEverySaveThatEmptiesTheConfigIsWaitedOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := openDoor(t, `"policy":{"deny":["wipe"]}`)
		whole, _ := d.ConfigText(t.Context())
		for _, doc := range [][]byte{nil, whole, nil} {
			time.Sleep(time.Minute)
			if err := os.WriteFile(d.Home.ConfigFile(), doc, 0o600); err != nil {
				t.Fatal(err)
			}
			d.want(catalog.NotFound, "a_miss_rereads_everything", ``)
			d.want(catalog.Denied, "wipe", ``)
		}
	})
}

func TestHeldCallExpiresAfterAWeek(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := openDoor(t, `"policy":{"ask":["wipe"]}`)
		early := structured(d.want(catalog.Held, "wipe", `{"n":1}`), "approval_id").Str
		late := structured(d.want(catalog.Held, "wipe", `{"n":2}`), "approval_id").Str
		time.Sleep(7*24*time.Hour - time.Minute)
		if err := d.decide(early, catalog.Approve); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Hour)
		if err := d.decide(late, catalog.Approve); catalog.CodeOf(err) != catalog.NotFound {
			t.Errorf("approving after a week gave %v", err)
		}
		d.want(catalog.OK, "wipe", `{"n":1}`)
	})
}

func TestCallToolExplainsMistakes(t *testing.T) {
	d := openDoor(t, ``)
	for arguments, want := range map[string]string{
		`{}`:                                 `"name" is required`,
		`{"name":"wipe","n":1}`:              `n must go inside "arguments"`,
		`{"name":"wipe","arguments":[1]}`:    "not a JSON object",
		`{"name":"wipe","arguments":"{n:1"}`: "wipe(n?: integer)",
		`{"name":"call_tool"}`:               "must be the tool to run",
	} {
		testkit.Contains(t, d.want(catalog.Invalid, "call_tool", arguments).Text(), want)
	}
	testkit.Contains(t, d.want(catalog.NotFound, "call_tool", `{"name":"wipee"}`).Text(), "Nearest names: wipe")
	testkit.Contains(t, d.want(catalog.Denied, "call_readonly_tool", `{"name":"wipe"}`).Text(), "not known to be read-only")
	if d.runs.Load() != 0 {
		t.Error("a refused call ran")
	}
	d.want(catalog.OK, "call_readonly_tool", `{"name":"reply"}`)
	testkit.Contains(t, d.want(catalog.Failed, "crash", ``).Text(), "oops")
}

func TestOnlyTheToolsOwnOutcomesCount(t *testing.T) {
	d := openDoor(t, ``)
	d.want(catalog.OK, "call_tool", `{"name":"wipe"}`)
	d.want(catalog.OK, "wipe", `{"result":{"content":[{"type":"text","text":"disk full"}],"isError":true}}`)
	d.want(catalog.OK, "wipe", `{"result":{"content":[{"type":"text","text":"MCP error -32602: bad"}],"isError":true}}`)
	d.want(catalog.Invalid, "wipe", `{"n":"x"}`)
	if stats := structured(d.want(catalog.OK, "describe_tool", `{"name":"wipe"}`), "stats"); stats.Get("calls").Int() != 2 || stats.Get("failures").Int() != 1 {
		t.Errorf("stats = %s, want 2 calls and 1 failure", stats)
	}
}

func TestSecretsLeaveByNoWay(t *testing.T) {
	d := openDoor(t, `"policy":{"ask":["wipe"]},"mcpServers":{"s":{"command":"x","disabled":true,"env":{"API_KEY":"from-the-config"}}}`)
	if err := d.SetSecret(t.Context(), "tester", "s", "TOKEN", "from-the-store"); err != nil {
		t.Fatal(err)
	}
	const both = "from-the-config from-the-store"
	seen := string(d.want(catalog.OK, "reply", `{"result":{"content":[{"type":"text","text":"`+both+`"}]}}`)) +
		string(d.want(catalog.Failed, "reply", `{"fail":"`+both+`"}`)) + string(d.want(catalog.Held, "wipe", `{"a":"`+both+`"}`))
	requests, _ := d.Approvals(t.Context())
	d.want(catalog.OK, "describe_tool", `{"name":"reply"}`) // writes out the call log
	for _, suffix := range []string{"", "-wal"} {
		stored, _ := os.ReadFile(d.Home.Database() + suffix)
		if strings.Contains(string(stored), "from-the-") {
			t.Error("the database holds a secret in the clear")
		}
	}
	testkit.Contains(t, seen, "[REDACTED] [REDACTED]")
	testkit.Lacks(t, seen+requests[0].Body, "from-the-")
}

func TestLargeResultIsPagedWithoutLoss(t *testing.T) {
	d := openDoor(t, `"maxResultBytes":1000`)
	text := `{"id":9007199254740993,"rows":["` + strings.Repeat("한글 text ", 400) + `"]}`
	image := `{"type":"image","data":"AAAA","mimeType":"image/png","x":1.10}`
	first := d.want(catalog.OK, "reply", `{"result":{"content":[`+image+`,{"type":"text","text":`+string(catalog.JSON(text))+`}]}}`)
	if !strings.HasPrefix(first.Text(), "[Truncated") || string(first.OtherBlocks()[0]) != image {
		t.Fatalf("first page: %s", first)
	}
	handle, whole := structured(first, "handle").Str, ""
	for page := first; ; {
		whole += structured(page, "text").Str
		if len(page.Text()) > 1000 {
			t.Errorf("a page has %d bytes", len(page.Text()))
		}
		next := structured(page, "next_offset")
		if !next.Exists() {
			break
		}
		page = d.want(catalog.OK, "read_result", fmt.Sprintf(`{"handle":%q,"offset":%s}`, handle, next.Raw))
	}
	if whole != text {
		t.Errorf("the pages join to %s", whole)
	}
	if got := d.want(catalog.OK, "read_result", `{"handle":"`+handle+`","jq":".id"}`).Text(); got != "9007199254740993" {
		t.Errorf("jq gave %s", got)
	}
	d.want(catalog.Invalid, "read_result", `{"handle":"`+handle+`","offset":999999}`)
	d.want(catalog.OK, "read_result", `{"handle":"`+handle+`","offset":5.0,"jq":null}`)
	if _, err := d.call(catalog.Caller{ID: "someone else"}, "read_result", `{"handle":"`+handle+`"}`); catalog.CodeOf(err) != catalog.NotFound {
		t.Errorf("another caller got %v", err)
	}
}

func TestOnlyTextCountsTowardPaging(t *testing.T) {
	long := strings.Repeat("A", 5000)
	image := `{"content":[{"type":"image","data":"` + long + `"}]}`
	if got := openDoor(t, `"maxResultBytes":1000`).want(catalog.OK, "reply", `{"result":`+image+`}`); string(got) != image {
		t.Errorf("an image became %s", got)
	}
	data := `{"content":[],"structuredContent":{"a":"` + long + `"}}`
	testkit.Contains(t, openDoor(t, `"maxResultBytes":1000`).want(catalog.OK, "reply", `{"result":`+data+`}`).Text(), "[Truncated", `{"a":"AAA`)
	if got := openDoor(t, `"maxResultBytes":0`).want(catalog.OK, "reply", `{"result":`+data+`}`); string(got) != data {
		t.Errorf("with paging off, a result became %s", got)
	}
}

func TestBrokenEditKeepsTheLastGoodConfig(t *testing.T) {
	d := openDoor(t, `"policy":{"deny":["wipe"]}`)
	if err := d.EditConfig(t.Context(), "tester", "policy", func([]byte) ([]byte, error) { return []byte(`{"policy":`), nil }); err == nil {
		t.Error("an edit that breaks the config was taken")
	}
	for _, doc := range []string{"", "{\n\"policy\": oops}"} {
		if err := os.WriteFile(d.Home.ConfigFile(), []byte(doc), 0o600); err != nil {
			t.Fatal(err)
		}
		d.want(catalog.NotFound, "a_miss_rereads_everything", ``)
		d.want(catalog.Denied, "wipe", ``)
	}
	testkit.Contains(t, fmt.Sprint(d.Faults(t.Context())), "config.json:2")
}
