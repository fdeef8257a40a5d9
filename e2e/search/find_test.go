package search

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"toolcrib/internal/testkit"
)

func homeWithScripts(t *testing.T, cfg testkit.Map) *testkit.Home {
	h := testkit.NewHome(t, cfg)
	h.Write("scripts/forecast.sh", "#!/bin/sh\n# Get the weather for a city.\n# @param city string\necho sunny\n")
	h.Write("scripts/exchange.sh", "#!/bin/sh\n# Convert an amount between two currencies.\necho 1\n")
	h.Write("scripts/payroll.sh", "#!/bin/sh\n# Pay the salaries.\necho paid\n")
	return h
}

func TestAnAgentsSearch(t *testing.T) {
	h := homeWithScripts(t, testkit.Map{"model": "", "policy": testkit.Map{"deny": []string{"*payroll"}}})
	h.Env = append(h.Env, "TOOLCRIB_MODELS="+testkit.Models(t))
	client := h.Serve()
	find := func(arguments testkit.Map) testkit.Answer { return client.Call("find_tools", arguments) }

	answer := find(testkit.Map{"query": "will it rain tomorrow"})
	first := answer.Structured.Get("results.0")
	if first.Get("name").Str != "scripts__forecast" || first.Get("kind").Str != "script" || answer.Structured.Get("notice").Exists() {
		t.Errorf("answer = %s", answer.Structured.Raw)
	}
	testkit.Contains(t, answer.Text, "scripts__forecast(city: string)", "Get the weather for a city.", answer.Structured.Get("search_id").Str)
	testkit.Contains(t, find(testkit.Map{"query": "knit a woolly jumper"}).Text, "weak", "mcpbox_create_tool")
	testkit.Contains(t, find(testkit.Map{"steps": []string{"weather", "knit a jumper"}}).Text, `weak matches for "knit a jumper"`)
	testkit.Contains(t, find(testkit.Map{}).Text, "scripts [script] 2", "forecast")
	for _, arguments := range []testkit.Map{{"query": "scripts__payroll"}, {"query": "pay salaries", "limit": 500}, {}, {"kind": "script"}} {
		testkit.Lacks(t, find(arguments).Structured.Raw, "payroll")
	}
	testkit.Lacks(t, find(testkit.Map{"query": "weather", "kind": "management"}).Text, "forecast")
	testkit.Contains(t, find(testkit.Map{"query": "write a new python tool", "limit": 3}).Text, "mcpbox_create_tool(")
	for query, want := range map[string]string{
		"write a new tool": "mcpbox_create_tool", "make a tool that is missing": "mcpbox_create_tool",
		"edit the code of a tool that I wrote": "mcpbox_update_tool", "delete an authored tool": "mcpbox_delete_tool",
	} {
		testkit.Contains(t, find(testkit.Map{"query": query, "limit": 1}).Text, want+"(")
	}
	testkit.Contains(t, client.Fail("find_tools", testkit.Map{"query": "x", "kind": "gadget"}).Text, "gadget", "script")
	testkit.Contains(t, client.Fail("find_tools", testkit.Map{"query": "x", "server": "nowhere"}).Text, "nowhere", "scripts")

	h.Write("scripts/cook.sh", "#!/bin/sh\n# Look up a recipe.\necho soup\n")
	testkit.Eventually(t, "the new script to be found by meaning", func() bool {
		return find(testkit.Map{"query": "something tasty for dinner"}).Structured.Get("results.0.tool").Str == "cook"
	})
	h.SetConfig(testkit.Map{"model": "none"})
	testkit.Eventually(t, "the change of model", func() bool { return find(testkit.Map{"query": "weather"}).Structured.Get("keyword_only").Bool() })
}

func TestSampleRegistryInMixedLanguages(t *testing.T) {
	h := testkit.NewHome(t, testkit.Map{"model": ""})
	h.Env = append(h.Env, "TOOLCRIB_MODELS="+testkit.Models(t))
	h.Run("init", "--examples")
	for query, want := range map[string]string{
		"n8n 워크플로우 자동화": `["n8n-workflow-builder","node-templates"]`,
		"TikTok 데이터 분석": `["tiktok-analytics","metrics-database"]`,
		"Excel 리포트 생성":  `["excel-report","table-formatting"]`,
	} {
		if got := gjson.Get(h.Run("find", query, "--json", "--limit", "2"), "results.#.name").Raw; got != want {
			t.Errorf("%q found %s, want %s", query, got, want)
		}
	}
	testkit.Contains(t, h.Run("find", "spreadsheet report", "--explain"), "meaning", "keywords: ", "[needed by excel-report]")
}

func TestOfflineSearchIsByKeywordsAndSaysSo(t *testing.T) {
	hub := httptest.NewServer(http.NotFoundHandler())
	defer hub.Close()
	h := homeWithScripts(t, testkit.Map{"model": ""})
	h.Env = append(h.Env, "TOOLCRIB_MODELS="+t.TempDir(), "HF_ENDPOINT="+hub.URL)
	testkit.Contains(t, h.Run("find", "weather"), "Keyword search only", "scripts__forecast")
	testkit.Contains(t, h.Try("", "sync").Stderr, "model", "keywords only")
	testkit.Contains(t, h.Try("", "doctor").Stdout, "not downloaded", "toolcrib sync")
	client := h.Serve()
	testkit.Eventually(t, "the failed download to be reported", func() bool {
		text := client.Call("find_tools", testkit.Map{"query": "weather"}).Text
		testkit.Contains(t, text, "Keyword search only", "scripts__forecast")
		return strings.Contains(text, "download the model")
	})
}

func TestSearchTellsOfWhatItCouldNotSee(t *testing.T) {
	missing := testkit.Map{"command": "no-such-program-anywhere"}
	h := homeWithScripts(t, testkit.Map{"mcpServers": testkit.Map{"tickets": missing, "vault": missing}, "policy": testkit.Map{"deny": []string{"vault__*"}}})
	answer := h.Run("find", "weather")
	testkit.Contains(t, answer, "Not searched: tickets (", "scripts__forecast")
	testkit.Lacks(t, answer, "vault")
	testkit.Contains(t, h.Run("find", "anything", "--server", "tickets"), "Not searched: tickets (")
}

func TestEvalLeavesTheHomeAlone(t *testing.T) {
	h := testkit.NewHome(t, nil)
	h.Write("../data/tools.jsonl", `{"name":"forecast","description":"Get the weather"}`)
	data := filepath.Dir(h.Write("../data/queries.jsonl", `{"query":"weather","relevant":["forecast"]}`))
	before, _ := os.ReadDir(h.Dir)
	report := gjson.Parse(h.Run("eval", data, "--json")).Map()
	if report["ndcg@10"].Num != 1 || report["model"].Str != "none" {
		t.Errorf("report = %v", report)
	}
	if after, _ := os.ReadDir(h.Dir); fmt.Sprint(after) != fmt.Sprint(before) {
		t.Errorf("the home went from %v to %v", before, after)
	}
}
