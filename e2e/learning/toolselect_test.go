//go:build unix

package learning

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"toolcrib/internal/testkit"
)

func TestToolselectsFiveTools(t *testing.T) {
	home := newHome(t, "")
	home.Run("sync")
	client := home.Serve("--toolset", "toolselect")
	if listed, err := client.ListTools(t.Context(), nil); err != nil || len(listed.Tools) != 5 {
		t.Fatalf("listed %+v, %v", listed, err)
	}
	client.Call("register_tool", `{"name":"jest","description":"JavaScript test runner","category":"Testing","strengths":["mocks"],"use_cases":["integration tests"]}`)
	const task = "Write integration tests for the payment API"
	client.Call("record_usage", testkit.Map{"tool": "jest", "task": task, "success": true, "duration_ms": 30000})
	advice := client.Call("recommend_tools", testkit.Map{"task": task, "max_results": 2}).Structured
	for path, want := range map[string]string{
		"task": task, "analysis.keywords.0": "testing", "analysis.complexity": "medium", "analysis.estimatedDuration": "medium",
		"recommendations.#": "2", "recommendations.0.tool": "jest", "recommendations.0.priority": "required",
		"recommendations.0.successRate": "1", "recommendations.0.timesUsed": "1", "recommendations.1.priority": "optional",
	} {
		if got := advice.Get(path).String(); got != want {
			t.Errorf("%s = %s, want %s", path, got, want)
		}
	}
	testkit.Contains(t, advice.Get("recommendations.0.reason").Str, "; it served similar tasks; worked in 1 of 1 uses")
	if unfit := client.Call("recommend_tools", `{"task":"teach my parrot to juggle"}`).Structured; unfit.Get("recommendations.0.confidence").Float() > 0.3 {
		t.Errorf("for a task that nothing fits: %s", unfit)
	}
	testkit.Contains(t, client.Call("get_tool_stats", `{"tool":"jest"}`).Text, `"timesUsed":1`, `"avgDurationMs":30000`)
	testkit.Contains(t, client.Call("get_tool_stats", nil).Text, `"total":1`)
	testkit.Contains(t, client.Call("list_tools", `{"category":"testing"}`).Text, `{"Testing":[{"name":"jest"`, `"total":1`)
	testkit.Contains(t, client.Call("list_tools", nil).Text, `"scripts":[`)
	testkit.Contains(t, client.Fail("record_usage", `{"tool":"jset","task":"x","success":true}`).Text, "no tool is named")
	testkit.Contains(t, client.Fail("record_usage", `{"tool":"mailr","task":"x","success":true}`).Text, "scripts__mailer")

	client.Call("register_tool", `{"name":"mailer","description":"Also good for newsletters","category":"mail","strengths":[],"use_cases":[]}`)
	testkit.Contains(t, home.Run("call", "mailer")+home.Run("describe", "mailer"), "done", "Send an email", "newsletters", "an agent wrote")
}

func TestImportReplaysTheLogOnce(t *testing.T) {
	home := newHome(t, "none")
	home.Write("old/tool-registry.json", `{"tools":{"jest":{"name":"jest","description":"Test runner","category":"testing","strengths":["mocks"],"useCases":["unit tests"]}}}`)
	home.Write("old/tool-stats.json", `{"tools":{"jest":{"name":"jest","timesUsed":5,"successCount":4,"failCount":1,"avgDurationMs":10,"lastUsed":"2026-01-05T10:00:00.000Z"}}}`)
	line := `{"timestamp":"2026-01-05T10:00:00.000Z","tool":"jest","task":"snapshot the 결제 widget","context":"testing","success":true,"durationMs":10}` + "\n"
	log := line + line + `{"timestamp":"2026-01-06T10:00:00Z","tool":"gone","task":"old work","success":false}` + "\n"
	folder := filepath.Dir(home.Write("old/usage-log.jsonl", log+line[:strings.Index(line, "결제")+1]))

	out := home.Try("", "import", folder)
	testkit.Contains(t, out.Stdout+out.Stderr, "usage-log.jsonl:4: skipped", "2 new tools, 6 new records")
	state := func() string { return home.Run("export", "usage") + gjson.Get(home.Run("export"), "registry").Raw }
	before := state()
	testkit.Contains(t, before, "결제")
	if home.Run("import", folder); state() != before {
		t.Errorf("importing twice changed\n%s\nto\n%s", before, state())
	}
	home.Write("old/usage-log.jsonl", log+strings.Replace(line, "01-05", "01-07", 1))
	home.Run("import", folder+"/usage-log.jsonl")
	testkit.Contains(t, home.Run("call", "get_tool_stats", `{"tool":"jest"}`), `"successCount":5,"failCount":1`)
	if got := gjson.Get(home.Run("find", "--json", "snapshot the widget"), "results.0.name").Str; got != "jest" {
		t.Errorf("%q is first for a task of the log", got)
	}
}

func TestImportSkipsBadLinesAndThisHomesOwnCalls(t *testing.T) {
	home := newHome(t, "none")
	home.Run("call", "mailer")
	log := `{"tool":"bad\u0001","success":true}` + "\n" + home.Run("export", "usage") + `{"tool":"mailer","task":"t","success":true}`
	out := home.Try("", "import", home.Write("usage.jsonl", log))
	testkit.Contains(t, out.Stdout+out.Stderr, "usage.jsonl:1: skipped", "1 new records")
}

// BenchmarkMillionCalls reports start-up to the first answer, and a warm search,
// with a million recorded calls as ratios to the same with none.
func BenchmarkMillionCalls(b *testing.B) {
	verbs, things := strings.Fields("list create delete search update export"), strings.Fields(
		"invoices photos tickets recipes flights songs contacts servers orders notes videos patients courses parcels loans games maps jobs polls cars "+
			"hotels books stocks plants podcasts meetings emails branches sensors coupons refunds surveys leases workouts")
	tool := func(i int) (verb, thing string) { return verbs[i%len(verbs)], things[i/len(verbs)%len(things)] }
	var registry, log strings.Builder
	for i := range len(verbs) * len(things) {
		verb, thing := tool(i)
		fmt.Fprintf(&registry, `"%s_%s":{"description":"%[1]s the user's %[2]s","useCases":[]},`, verb, thing)
	}
	for i := range 1_000_000 {
		verb, thing := tool(i)
		fmt.Fprintf(&log, `{"tool":"%s_%s","task":"please %[1]s my %[2]s for customer %[3]d","success":%[4]v,"durationMs":5}`+"\n", verb, thing, i, i%11 != 0)
	}
	homes := [2]*testkit.Home{newHome(b, ""), newHome(b, "")}
	homes[1].Write("old/usage-log.jsonl", log.String())
	for _, home := range homes {
		folder := filepath.Dir(home.Write("old/tool-registry.json", `{"tools":{`+registry.String()+`}}`))
		if output, err := home.Command("import", folder).CombinedOutput(); err != nil { // it may outlast Run's patience
			b.Fatalf("%v\n%s", err, output)
		}
		home.Run("sync")
	}
	var start, search [2]time.Duration
	for round := 0; b.Loop(); round++ {
		for i, home := range homes {
			began := time.Now()
			client := home.Serve()
			ranked(client, "show my photos")
			start[i] += time.Since(began)
			began = time.Now()
			for n := range 300 {
				verb, thing := tool(n * 7)
				ranked(client, fmt.Sprintf("I want to %s the %s of round %d, number %d", verb, thing, round, n))
			}
			search[i] += time.Since(began)
			_ = client.Close()
		}
	}
	b.ReportMetric(float64(start[1])/float64(start[0]), "start-ratio")
	b.ReportMetric(float64(search[1])/float64(search[0]), "search-ratio")
}
