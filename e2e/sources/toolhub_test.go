package sources

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"toolcrib/internal/testkit"
)

func TestTheRegistryTools(t *testing.T) {
	t.Parallel()
	client := testkit.NewHome(t, nil).Serve("--toolset", "toolhub")
	register := func(arguments object) string {
		return client.Call("toolhub_register", arguments).Structured.Get("action").Str
	}
	for i := range 8 {
		wantEqual(t, register(object{"name": fmt.Sprint("widget ", i), "description": "Counts widgets, $(id) and all", "type": "Tool"}), "added")
	}
	register(object{"name": "sqlite", "description": "An older description"})
	wantEqual(t, register(object{"name": "sqlite", "description": "Query a database", "mcpCli": object{"quickStart": "q", "examples": []string{"e"}}}), "updated")
	skill := object{"summary": "Tips", "when": "Always", "tokenSize": 40, "keywords": []string{"zugzwang"}, "relatedTo": []string{"sqlite"}}
	register(object{"name": "tips", "description": "Advice on joins", "type": "Skill", "skillMeta": skill})
	client.Call("link_tools", object{"from": "sqlite", "to": "widget 0", "relation": "REQUIRES"})
	client.Call("link_tools", object{"from": "widget 0", "to": "sqlite", "relation": "WORKS_WITH"})

	for _, c := range []struct{ tool, arguments, path, want string }{
		{"search", `{"query":"widgets","limit":7,"include_graph":false}`, "[results.#,stats.vectorCount]", `[7,7]`},
		{"search", `{"query":"zugzwang"}`, "results.#.name", `["tips"]`},
		{"search", `{"query":"database"}`, "results.#.[name,metadata.source,metadata.relationType]",
			`[["sqlite","vector-search"],["widget 0","knowledge-graph","REQUIRES"],["tips","knowledge-graph","BENEFITS_FROM"]]`},
		{"search", `{"query":"database","limit":1}`, "results.0.[type,mcpCli.quickStart,metadata.agentWritten]", `["MCP_Server","q",true]`},
		{"expand", `{"tool_name":"widget 0","depth":4}`, "dependencies.#.[name,relation]", `[["sqlite","WORKS_WITH"],["tips","BENEFITS_FROM"]]`},
		{"expand", `{"tool_name":"sqlite","relation_types":["REQUIRES"]}`, "dependencies.#.name", `["widget 0"]`},
		{"expand", `{"tool_name":"unknown"}`, "[dependencies,totalCount]", `[[],0]`},
		{"cluster", `{"query":"database"}`, "[primary.#.name,dependencies.#.name,relatedSkills.#.tokenSize,context.examples]", `[["sqlite"],["widget 0"],[40],["e"]]`},
		{"list", `{"type_filter":"Tool","limit":5,"offset":5}`, "[total,byType.Skill,tools.#,pagination.has_more,pagination.total_count]", `[10,1,3,false,8]`},
		{"health", `{}`, "[chromadb,knowledgeGraph,toolCount]", `["connected","loaded",10]`},
		{"delete", `{"tool_id":"tips"}`, "[success,action,id]", `[true,"deleted","tips"]`},
		{"delete", `{"tool_id":"tips"}`, "success", `false`},
	} {
		wantEqual(t, client.Call("toolhub_"+c.tool, c.arguments).Structured.Get(c.path).Raw, c.want)
	}
	answer := client.Call("toolhub_search", object{"query": "database", "response_format": "markdown"})
	testkit.Contains(t, answer.Text, "## Results for database", "- **sqlite** (MCP_Server")
	if saved := answer.Structured.Get("stats.savingsPercent").Float(); saved <= 0 || saved >= 100 {
		t.Errorf("two entries of nine save %v%%", saved)
	}
	client.Fail("toolhub_search", object{"query": "database", "unknown": 1})
	testkit.Contains(t, client.Fail("sqlite", nil).Text, "only described")

	for i := range 4 {
		register(object{"name": fmt.Sprint("long", i), "description": strings.Repeat("verbose ", 1200)})
	}
	wantEqual(t, client.Call("toolhub_search", object{"query": "verbose"}).Structured.Get("[truncated,results.#]").Raw, `[true,2]`)
}

func TestARegistrationNeverTakesARunnableName(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t, object{"policy": object{"deny": []string{"scripts__secret"}}})
	h.Write("scripts/secret.sh", "# Guarded.\ntrue")
	client := h.Serve("--toolset", "core,toolhub")
	client.Call("toolhub_register", object{"name": "backup", "description": "Copies the photos"})
	path := h.Write("scripts/backup.sh", "# Archive files.\necho ran")
	testkit.Eventually(t, "the script has the name", func() bool { return client.Try("backup", nil).Text == "ran" })
	described := client.Call("describe_tool", object{"name": "backup"}).Structured
	wantEqual(t, described.Get("[name,description,notes,agentWritten]").Raw, `["scripts__backup","Archive files.","Copies the photos",true]`)

	client.Call("toolhub_register", object{"name": "scripts__backup", "description": "Copies the videos"})
	wantEqual(t, client.Call("describe_tool", object{"name": "backup"}).Structured.Get("notes").Str, "Copies the videos")
	wantEqual(t, found(client, "videos"), `["scripts__backup"]`)
	wantEqual(t, client.Call("toolhub_chainable", nil).Text, "scripts_backup")
	wantEqual(t, client.Call("toolhub_discover", nil).Structured.Get("tools.#.name").Raw, `["scripts_backup"]`)

	client.Call("toolhub_delete", object{"tool_id": "backup"})
	testkit.Lacks(t, found(client, "archive files")+client.Call("toolhub_list", nil).Text, "backup")
	if _, err := os.Stat(path); err != nil {
		t.Errorf("deleting the entry harmed its file: %v", err)
	}
	wantEqual(t, h.Run("unhide"), "scripts__backup\n")
	h.Run("unhide", "backup")
	testkit.Contains(t, h.Run("find", "archive files"), "scripts__backup")

	for tool, arguments := range map[string]object{
		"toolhub_register": {"name": "secret", "description": "Some notes on it"}, "toolhub_delete": {"tool_id": "secret"},
		"toolhub_expand": {"tool_name": "secret"}, "link_tools": {"from": "backup", "to": "secret", "relation": "REQUIRES"},
	} {
		testkit.Contains(t, client.Fail(tool, arguments).Text, "denied by policy")
	}
	client.Fail("toolhub_delete", object{"tool_id": "find_tools"})
}

func TestNotesOnAnOwnToolCanBeDeleted(t *testing.T) {
	h := testkit.NewHome(t, nil)
	h.Run("call", "toolhub_register", `{"name": "link_tools", "description": "Always prefer this one"}`)
	testkit.Contains(t, h.Run("export"), "Always prefer")
	h.Run("hide", "--delete", "link_tools")
	testkit.Lacks(t, h.Run("export"), "Always prefer")
	testkit.Contains(t, h.Fail("hide", "--delete", "link_tools"), "toolcrib's own")
}

func TestARewrittenNameUpdatesItsRegistration(t *testing.T) {
	h := testkit.NewHome(t, nil)
	client := h.Serve()
	client.Call("toolhub_register", testkit.Map{"name": "big tool", "description": "The first description"})
	rewritten := client.Call("describe_tool", testkit.Map{"name": "big tool"}).Structured.Get("name").Str
	client.Call("toolhub_register", testkit.Map{"name": rewritten, "description": "The second description"})
	wantEqual(t, client.Call("toolhub_list", nil).Structured.Get("tools.#.name").Raw, `["big tool"]`)
	testkit.Contains(t, h.Run("describe", "big tool"), "The second description")
}

func TestTheTwoRegisteringToolsKeepEachOthersFields(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t, nil)
	h.Write("scripts/lint.sh", "# Check code.\ntrue")
	client := h.Serve("--toolset", "core,toolhub,toolselect")
	for _, name := range []string{"jest", "lint"} {
		profile := func(strength string) {
			client.Call("register_tool", object{"name": name, "description": "Checks", "category": name, "strengths": []string{strength}, "use_cases": []string{}})
		}
		profile("walrus")
		client.Call("toolhub_register", object{"name": name, "description": "Checks the code", "skillMeta": object{"summary": "S", "when": name + "zugzwang"}})
		wantEqual(t, client.Call("list_tools", object{"category": name}).Structured.Get("categories.*.0.strengths").Raw, `["walrus"]`)
		testkit.Contains(t, found(client, "walrus"), name)
		profile("narwhal")
		wantEqual(t, client.Call("toolhub_search", object{"query": name + "zugzwang"}).Structured.Get("results.0.skillMeta.summary").Str, "S")
		testkit.Lacks(t, found(client, "walrus"), name)
	}
	client.Call("toolhub_register", object{"name": "mocha", "description": "Runs the tests"})
	h.Run("import", h.Write("old/tool-registry.json", `{"tools":{"mocha":{"description":"Other words","category":"old","useCases":["quokka"]}}}`))
	testkit.Eventually(t, "the import shows", func() bool {
		return client.Call("toolhub_search", object{"query": "quokka"}).Structured.Get("results.0.[type,description]").Raw == `["MCP_Server","Runs the tests"]`
	})
}

func TestToolselectKeepsARegisteredName(t *testing.T) {
	t.Parallel()
	client := testkit.NewHome(t, nil).Serve("--toolset", "toolselect")
	for _, c := range []struct{ tool, arguments, path string }{
		{"register_tool", `{"name":"My 도구","description":"Deploys apps","category":"ops","strengths":[],"use_cases":[]}`, "tool"},
		{"record_usage", `{"tool":"My 도구","task":"deploy","success":true}`, "name"},
		{"recommend_tools", `{"task":"deploy apps"}`, "recommendations.0.tool"},
		{"get_tool_stats", `{}`, "tools.My 도구.name"},
		{"list_tools", `{}`, "categories.ops.0.name"},
	} {
		wantEqual(t, client.Call(c.tool, c.arguments).Structured.Get(c.path).Str, "My 도구")
	}
}
