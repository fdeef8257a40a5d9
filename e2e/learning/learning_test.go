//go:build unix

// Package learning tests that search gets better with use, through the built binary.
package learning

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"toolcrib/internal/testkit"
)

// newHome has scripts that fail while a file of their name is in the home's parent.
func newHome(t testing.TB, model string) *testkit.Home {
	home := testkit.NewHome(t, testkit.Map{"model": model})
	if model == "" {
		home.Env = append(home.Env, "TOOLCRIB_MODELS="+testkit.Models(t))
	}
	for name, description := range map[string]string{
		"north": "Get the weather forecast for a city.", "south": "Get the weather forecast for a city.",
		"mailer": "Send an email to someone.", "translator": "Translate text between languages.",
		"ledger": "Keep the household's books.", "calculator": "Add up numbers and work out sums of money.",
	} {
		home.Write("scripts/"+name+".sh", "#!/bin/sh\n# "+description+"\n# @param n integer?\ntest ! -e '"+brokenMark(home, name)+"' && echo done\n")
	}
	return home
}

func brokenMark(home *testkit.Home, name string) string {
	return filepath.Join(filepath.Dir(home.Dir), name)
}

func setBroken(home *testkit.Home, name string, broken bool) {
	if !broken {
		_ = os.Remove(brokenMark(home, name))
	} else if err := os.WriteFile(brokenMark(home, name), nil, 0o600); err != nil {
		home.T.Fatal(err)
	}
}

func eachModel(t *testing.T, test func(*testing.T, *testkit.Home)) {
	t.Run("meaning", func(t *testing.T) { test(t, newHome(t, "")) })
	t.Run("keywords", func(t *testing.T) { test(t, newHome(t, "none")) })
}

func ranked(client *testkit.Client, query string) (tools []string) {
	for _, tool := range client.Call("find_tools", testkit.Map{"query": query}).Structured.Get("results.#.tool").Array() {
		tools = append(tools, tool.Str)
	}
	return tools
}

func wantFirst(t *testing.T, client *testkit.Client, query, tool string) {
	t.Helper()
	testkit.Eventually(t, tool+" is first for "+query, func() bool { return slices.Index(ranked(client, query), tool) == 0 })
}

func TestOfTwinsTheWorkingOneWinsAndAMendedOneComesBack(t *testing.T) {
	const query = "weather forecast for Oslo"
	eachModel(t, func(t *testing.T, home *testkit.Home) {
		home.Run("sync")
		for _, searched := range []bool{true, false} {
			client := home.Serve()
			order := ranked(home.Serve(), query)
			for _, twin := range [][2]string{{order[0], order[1]}, {order[1], order[0]}} {
				use := func(times int, broken bool) {
					setBroken(home, twin[0], broken)
					for range times {
						if searched {
							ranked(client, query)
						}
						client.Try("call_tool", testkit.Map{"name": twin[0]})
					}
					client.Call("describe_tool", testkit.Map{"name": twin[0]}) // writes the log out, for other processes
				}
				observer := home.Serve()
				use(5, true)
				wantFirst(t, observer, query, twin[1])
				use(10, false)
				wantFirst(t, observer, query, twin[0])
				home.Run("forget", twin[0])
				wantFirst(t, observer, query, order[0])
			}
		}
	})
}

func TestACallTeachesWithoutAnyReport(t *testing.T) {
	const task = "add up the money that I spent on groceries"
	eachModel(t, func(t *testing.T, home *testkit.Home) {
		first := func(query string) string { return gjson.Get(home.Run("find", "--json", query), "results.0.tool").Str }
		search := home.Run("find", "--json", task)
		if got := gjson.Get(search, "results.0.tool").Str; got != "calculator" {
			t.Fatalf("before any use, %s is first", got)
		}
		home.Run("call", "ledger", "--search-id", gjson.Get(search, "search_id").Str)
		if similar, other := first("add up the money that I spent on groceries today"), first("work out the sum of these numbers"); similar != "ledger" || other != "calculator" {
			t.Errorf("%s is first for a similar task and %s for another", similar, other)
		}
		testkit.Contains(t, home.Run("find", "--explain", task), "it served similar tasks")

		home.SetConfig(testkit.Map{"learning": false, "model": gjson.Get(readFile(t, home.Dir+"/config.json"), "model").Str})
		if got := first(task); got != "calculator" {
			t.Errorf("with learning off, %s is first", got)
		}
	})
}

func readFile(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestFailureCountsForSimilarTasksOnly(t *testing.T) {
	eachModel(t, func(t *testing.T, home *testkit.Home) {
		score := func(query string) float64 {
			return gjson.Get(home.Run("find", "--json", query), `results.#(tool=="translator").score`).Float()
		}
		const failing, other = "translate this Klingon opera libretto", "which languages can text be put into"
		failingBefore, otherBefore := score(failing), score(other)
		for range 5 {
			home.Run("call", "record_usage", `{"tool":"translator","task":"`+failing+`","success":false}`)
			home.Fail("call", "translator", `{"n":"a bad argument is not the tool's failure"}`)
		}
		if failingAfter, otherAfter := score(failing), score(other); failingAfter > failingBefore-0.1 || otherAfter < otherBefore-0.02 {
			t.Errorf("the failing task went from %v to %v, the other from %v to %v", failingBefore, failingAfter, otherBefore, otherAfter)
		}
	})
}

func TestAThousandCopiesDoNotTakeOver(t *testing.T) {
	eachModel(t, func(t *testing.T, home *testkit.Home) {
		home.Run("call", "record_usage", `{"tool":"mailer","task":"email the minutes","success":true}`)
		home.Run("import", home.Write("flood.jsonl", strings.Repeat(`{"tool":"ledger","task":"send or get the text for someone","success":true}`+"\n", 1000)))
		for query, want := range map[string]string{"send an email to my boss": "mailer", "translate this text to French": "translator"} {
			if got := gjson.Get(home.Run("find", "--json", query), "results.0.tool").Str; got != want {
				t.Errorf("%s is first for %q", got, query)
			}
		}
	})
}

func TestToolsThatFollowEachOtherAreLinked(t *testing.T) {
	home := newHome(t, "none")
	for range 2 {
		home.Run("call", "translator")
		home.Run("call", "mailer")
		home.Run("call", "run_chain", `{"steps":[{"tool":"calculator"},{"tool":"ledger"}]}`)
	}
	testkit.Contains(t, home.Run("describe", "translator"), "this FOLLOWED_BY scripts__mailer (learned)")
	testkit.Contains(t, home.Run("describe", "calculator"), "this FOLLOWED_BY scripts__ledger (learned)")
	testkit.Contains(t, home.Fail("forget"), "--all")
	home.Run("forget", "--all")
	testkit.Lacks(t, home.Run("describe", "translator"), "learned")
	testkit.Contains(t, home.Run("export", "usage"), `"tool":"scripts__translator"`)
}

func TestStatsAndRedactedTasks(t *testing.T) {
	home := newHome(t, "none")
	home.Try("hunter2-hunter2", "secret", "set", "scripts", "KEY")
	home.Run("find", "send an email with hunter2-hunter2")
	home.Run("call", "mailer")
	setBroken(home, "mailer", true)
	home.Fail("call", "mailer")
	home.Run("find", "zebra hunter2-hunter2")
	stats := gjson.Parse(home.Run("stats", "--json"))
	for path, want := range map[string]string{
		"tools.0.name": "scripts__mailer", "tools.0.successRate": "0.5", "unused.#": "5", "searches": "2", "misses.0.query": "zebra [REDACTED]",
	} {
		if got := stats.Get(path).String(); got != want {
			t.Errorf("%s = %s, want %s", path, got, want)
		}
	}
	if stats.Get("tools.0.medianMs").Float() <= 0 || stats.Get("tokensSaved").Int() >= 0 {
		t.Errorf("want a latency, and a loss of tokens on a catalog smaller than the core tools: %s", stats)
	}
	testkit.Contains(t, home.Run("export", "usage"), `"task":"send an email with [REDACTED]"`)
	testkit.Contains(t, home.Run("stats"), "scripts__mailer", "50%")
}
