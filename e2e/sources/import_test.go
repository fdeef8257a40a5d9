package sources

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"toolcrib/internal/testkit"
)

const plannerGraph = `{
  "entities": [
    {"name": "sqlite", "entityType": "mcp_server", "observations": ["Stores rows", "Lives in one file"]},
    {"name": "report", "type": "Other", "description": "Makes charts"}
  ],
  "relations": [{"from": "sqlite", "to": "report", "relationType": "OUTPUTS_TO"}, {"from": "report", "to": "nobody"}],
  "usage_patterns": [{"task": "Quarterly numbers", "required_tools": ["sqlite"], "workflow": ["query", "chart"]}]
}`

func TestEveryDialectOfTheGraph(t *testing.T) {
	t.Parallel()
	for dialect, text := range map[string]string{
		"sample": `{"nodes": [{"id": "1", "name": "sqlite", "type": "MCP_Server", "description": "Stores rows. Lives in one file"},
			{"id": 2, "name": "report", "description": "Makes charts"}, {"description": "No name"}],
			"edges": [{"source": "1", "target": 2, "relation": "OUTPUTS_TO"}, {"source": 2, "target": "nobody"}, {"source": 2}]}`,
		"search": "\ufeff" + `{"entities": [{"name": "sqlite", "type": "MCP_Server", "description": "Loses", "observations": ["Stores rows", "Lives in one file"]},
			{"name": "report", "description": "Makes charts"}], // a comment
			"relations": [{"from": "sqlite", "to": "report", "type": "outputs_to"}, {"from": "report", "to": "nobody"},]}`,
		"planner": plannerGraph,
	} {
		t.Run(dialect, func(t *testing.T) {
			h := testkit.NewHome(t, nil)
			h.Write("scripts/report.sh", "# Draw.\necho drawn")
			path := h.Write("../anything.json", text)
			testkit.Contains(t, h.Run("import", path), "has the name: nobody\n")
			h.Run("import", path)
			wantEqual(t, h.Run("graph"), "sqlite\n└─ OUTPUTS_TO scripts__report\n   └─ RELATED nobody (not in the catalog)\n")
			testkit.Contains(t, h.Run("describe", "sqlite"), "\nStores rows. Lives in one file\n", "MCP_Server")
			testkit.Contains(t, h.Run("describe", "report"), "Draw.\nNotes: Makes charts\n")
			wantEqual(t, h.Run("call", "report"), "drawn\n")
		})
	}
}

func TestAFolderThatChromaDBWrote(t *testing.T) {
	t.Parallel()
	python := testkit.PyPI(t, "python", "chromadb==1.5.9")
	h := testkit.NewHome(t, nil)
	graph := h.Write("../tool box #1/data/knowledge-graph.json", plannerGraph)
	h.Write("../tool box #1/data/mcp-config.json", `{"mcpServers": {"tool-hub": {"command": "node"}, "kept": {"command": "true", "disabled": true}}}`)
	database := filepath.Join(filepath.Dir(graph), "vector-db")
	if output, err := exec.Command(python, "testdata/write_chroma.py", database).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	before, _ := os.ReadFile(filepath.Join(database, "chroma.sqlite3"))
	testkit.Contains(t, h.Run("import", filepath.Dir(filepath.Dir(graph))), "kept")
	reversed := testkit.NewHome(t, nil)
	reversed.Run("import", database)
	reversed.Run("import", graph)
	copied := testkit.NewHome(t, nil)
	copied.Run("import", copied.Write("../export.json", h.Run("export")))

	for _, home := range []*testkit.Home{h, reversed, copied} {
		client := home.Serve("--toolset", "toolhub")
		wantEqual(t, client.Call("toolhub_list", nil).Structured.Get("tools.#.[name,type,hasMcpCli,hasSkillMeta]").Raw,
			`[["report","Tool",false,false],["sql-tips","Skill",false,true],["sqlite","MCP_Server",true,false]]`)
		for _, query := range []string{"database", "stores rows", "quarterly numbers"} {
			wantEqual(t, client.Call("toolhub_cluster", object{"query": query}).Structured.Get("[primary.0.description,relatedSkills.0.name,context.usagePatterns.0]").Raw,
				`["Query a database","sql-tips","Quarterly numbers: query → chart"]`)
		}
	}
	if after, _ := os.ReadFile(filepath.Join(database, "chroma.sqlite3")); len(before) == 0 || !bytes.Equal(before, after) {
		t.Error("the import changed ChromaDB's file")
	}
}

func TestToolBoxVariables(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t, nil)
	h.Env = append(h.Env, "TOOLHUB_GRAPH_PATH=graph.json",
		"TOOLHUB_MCP_CONFIG="+h.Write("../mcp-config.json", `{"mcpServers": {"absent": {"command": "no-such-program"}}}`))
	client := h.Serve("--toolset", "toolhub")
	state := func() string {
		return client.Call("toolhub_health", nil).Structured.Get("[knowledgeGraph,toolCount]").Raw
	}
	wantEqual(t, state(), `["not_found",0]`)
	h.Write("../graph.json", `{"entities": [`)
	wantEqual(t, state(), `["error",0]`)
	h.Write("../graph.json", plannerGraph)
	wantEqual(t, state(), `["loaded",2]`)
	testkit.Contains(t, client.Call("toolhub_discover", nil).Text, "absent", "no-such-program")
	h.Run("hide", "report")
	testkit.Lacks(t, h.Run("find", "makes charts"), "report")
	testkit.Contains(t, h.Run("describe", "report"), "Makes charts")
	h.Run("hide", "--delete", "report")
	testkit.Contains(t, h.Fail("describe", "report"), "no tool is named")
}

func TestAFollowedConfigChangesOnlyItsOwnServers(t *testing.T) {
	h := testkit.NewHome(t, testkit.Map{"mcpServers": testkit.Map{"mine": testkit.Map{"command": "absent-own"}}})
	follow := func(servers string) string {
		h.Env = append(h.Env, "TOOLHUB_MCP_CONFIG="+h.Write("../mcp-config.json", `{"mcpServers": {`+servers+`}}`))
		h.Run("call", "toolhub_discover")
		return h.Run("export")
	}
	follow(`"db": {"command": "absent-old"}, "gone": {"command": "absent-gone"}, "edited": {"command": "absent-edited"}, "mine": {"command": "absent-own"}`)
	h.Run("server", "disable", "edited")
	servers := follow(`"db": {"command": "absent-new"}`)
	testkit.Contains(t, servers, `"db"`, "absent-new", "absent-own", "absent-edited")
	testkit.Lacks(t, servers, "db-2", "absent-old", "absent-gone")
}

func TestExpandGoesDepthFirstAndTheTreeKeepsNames(t *testing.T) {
	h := testkit.NewHome(t, nil)
	h.Run("import", h.Write("../graph.json", `{"entities": [{"name": "a"}, {"name": "보고서"}, {"name": "c"}, {"name": "d"}],
		"relations": [{"from": "a", "to": "보고서"}, {"from": "a", "to": "c"}, {"from": "보고서", "to": "d"}, {"from": "d", "to": "a"}]}`))
	expanded := h.Serve().Call("toolhub_expand", testkit.Map{"tool_name": "a", "depth": 4})
	wantEqual(t, expanded.Structured.Get("dependencies.#.name").Raw, `["보고서","d","c"]`)
	testkit.Contains(t, h.Run("graph", "a"), "RELATED 보고서")
}

func TestValidateCodeNamesJSONTypes(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "python3")
	checked := testkit.NewHome(t, nil).Serve().Call("mcpbox_validate_code", object{"code": "async def main(a: list[str] | None, b: int, c): pass"})
	wantEqual(t, checked.Structured.Get("parameters.#.type").Raw, `["array","integer","any"]`)
}

func TestAUsageLogKeepsItsTimes(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t, nil)
	var log strings.Builder
	for tool, at := range map[string]string{"a": "2025-01-02 09:00:00.000+09:00", "b": "2025-01-02T09:00:00+0900", "c": "last week"} {
		log.WriteString(`{"tool":"` + tool + `","success":true,"timestamp":"` + at + `"}` + "\n")
	}
	testkit.Contains(t, h.Run("import", h.Write("usage-log.jsonl", log.String())), "count as made now: 1")
	stats := h.Serve().Call("get_tool_stats", nil).Structured
	for _, tool := range []string{"a", "b"} {
		wantEqual(t, stats.Get("tools."+tool+".lastUsed").Time().UTC().String(), "2025-01-02 00:00:00 +0000 UTC")
	}
}
