package sources

import (
	"testing"

	"toolcrib/internal/testkit"
)

func TestEdgesBringPrerequisitesInTheirOrder(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t, nil)
	h.Write("scripts/ship.sh", "# Publish the website. Call sign_in first.\n# @requires pack\ntrue")
	for _, name := range []string{"sign_in", "pack", "zebra", "apple"} {
		h.Write("scripts/"+name+".sh", "# A step.\ntrue")
	}
	client := h.Serve()
	client.Call("link_tools", object{"from": "ship", "to": "zebra", "relation": "requires"})
	h.Run("link", "ship", "apple")
	h.Run("link", "apple", "ship", "REQUIRES")
	testkit.Contains(t, h.Run("link", "apple", "my label", "later"), `Nothing is named "later" yet`)
	wantEqual(t, h.Run("graph", "ship"), `scripts__ship
├─ REQUIRES scripts__zebra
├─ REQUIRES scripts__apple
│  ├─ REQUIRES scripts__ship
│  └─ my label later (not in the catalog)
├─ REQUIRES scripts__pack
└─ REQUIRES scripts__sign_in (inferred)
`)
	testkit.Contains(t, h.Run("graph", "--format", "mermaid"), "flowchart LR", `-.->|"REQUIRES"|`)
	testkit.Lacks(t, h.Run("graph", "--format", "dot", "--declared"), "sign_in")

	for _, needed := range []string{"sign_in", "scripts__zebra"} {
		client.Call("link_tools", object{"from": "scripts__ship", "to": needed, "relation": "REQUIRES", "remove": true})
	}
	wantEqual(t, found(client, "publish the website"), `["scripts__ship","scripts__apple","scripts__pack"]`)
	testkit.Contains(t, h.Fail("link", "--remove", "ship", "zebra"), "there is no edge")
	testkit.Contains(t, h.Fail("link", "ship", "scripts__ship"), "both ends")
}

func TestTheExamples(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "python3")
	h := testkit.NewHome(t, object{"model": ""})
	h.Env = append(h.Env, "TOOLCRIB_MODELS="+testkit.Models(t), "HOME="+t.TempDir())
	h.Write("scripts/disk_space.py", "print('mine')")
	h.Run("init", "--examples")
	testkit.Contains(t, h.Run("call", "get_current_time"), "Current time is: 2")
	testkit.Contains(t, h.Run("call", "days_between", `{"start":"2024-02-01","end":"2024-03-01"}`), `"days": 29`)
	testkit.Contains(t, h.Run("call", "count_words", `{"text":"a $(b)\nc"}`), `{"words": 3, "lines": 2}`)
	wantEqual(t, h.Run("call", "disk_space"), "mine\n")
	client := h.Serve("--toolset", "core,toolhub")
	for query, want := range map[string]string{
		"n8n 워크플로우 자동화": `["n8n-workflow-builder","node-templates"`,
		"TikTok 데이터 분석": `["tiktok-analytics","metrics-database"`,
		"Excel 리포트 생성":  `["excel-report","table-formatting"`,
		"팔로워 조회수":       `["tiktok-analytics"`,
	} {
		testkit.Contains(t, found(client, query), want)
		testkit.Contains(t, want, client.Call("toolhub_search", object{"query": query}).Structured.Get("results.0.name").Raw)
	}
}

func TestAKoreanQueryFindsEnglishWithTheMultilingualModel(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t, object{"model": "multilingual"})
	h.Env = append(h.Env, "TOOLCRIB_MODELS="+testkit.Models(t, "multilingual"))
	for name, description := range map[string]string{"a": "Send an email message.", "b": "Get tomorrow's weather forecast.", "c": "Resize a photo."} {
		h.Write("scripts/"+name+".sh", "# "+description+"\ntrue")
	}
	h.Run("sync")
	testkit.Contains(t, found(h.Serve(), "내일 날씨 알려줘"), `["scripts__b"`)
}
