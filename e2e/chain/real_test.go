package chain_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"toolcrib/internal/testkit"
)

func sqliteServer(t testing.TB) testkit.Map {
	// The server was written for version 1 of Python's SDK.
	program := testkit.PyPI(t, "mcp-server-sqlite", "mcp-server-sqlite==2025.4.25", "mcp==1.30.0")
	return testkit.Map{"command": program, "args": []string{"--db-path", filepath.Join(t.TempDir(), "data.db")}}
}

func TestSQLiteIntoExcel(t *testing.T) {
	t.Parallel()
	const excel = "excel-mcp-server==2.2.2"
	h := testkit.NewHome(t, testkit.Map{"mcpServers": testkit.Map{
		"sqlite": sqliteServer(t),
		"excel":  testkit.Map{"command": testkit.PyPI(t, "excel-mcp-server", excel), "args": []string{"stdio"}},
	}})
	h.Run("sync")
	client := h.Serve("--toolset", "core,toolhub")
	client.Call("sqlite__create_table", testkit.Map{"query": "CREATE TABLE metrics (name TEXT, value REAL, note TEXT)"})
	client.Call("sqlite__write_query", testkit.Map{
		"query": `INSERT INTO metrics VALUES ('O''Brien', 1.5, NULL), ('say "None"' || char(10) || 'it''s \ 한', -2, 'CHAIN_RESULT')`,
	})
	const query = `{"query":"SELECT * FROM metrics"}`
	for name, fill := range map[string]func(book string){
		"toolhub_chain": func(book string) {
			client.Call("toolhub_chain", `{"mcpPath":[{"toolName":"sqlite_read_query","toolArgs":`+quote(query)+`,"outputTransform":"sqlite→2d"},
				{"toolName":"excel_write_range","toolArgs":`+quote(`{"path":`+book+`,"sheet":"Sheet1","at":"A1","rows":"CHAIN_RESULT"}`)+`}]}`)
		},
		"run_chain": func(book string) {
			client.Call("run_chain", `{"inputs":{"out":`+book+`},"steps":[{"id":"rows","tool":"sqlite__read_query","arguments":`+query+`,"transform":"sqlite->2d"},
				{"tool":"excel__write_range","arguments":{"path":{"$jq":"$inputs.out"},"sheet":"Sheet1","at":"A1","rows":{"$jq":"$rows"}}}]}`)
		},
		"plan_chain": func(book string) {
			plan := client.Call("plan_chain", testkit.Map{"steps": []string{"run a SELECT query on sqlite", "write the rows into a range of cells"}}).Text
			client.Call("run_chain", `{"steps":`+gjson.Get(plan, "steps").Raw+`,"inputs":{"query":"SELECT * FROM metrics","path":`+book+`,"sheet":"Sheet1","at":"A1"}}`)
		},
	} {
		book := filepath.Join(t.TempDir(), "report.xlsx")
		client.Call("excel__create_workbook", testkit.Map{"path": book})
		fill(quote(book))
		cells, err := exec.CommandContext(t.Context(), testkit.PyPI(t, "python", excel), "-c",
			"import json, sys, openpyxl; print(json.dumps(list(openpyxl.load_workbook(sys.argv[1]).active.values)))", book).Output()
		if err != nil {
			t.Fatal(err)
		}
		want(t, name, strings.TrimSpace(string(cells)),
			`[["name", "value", "note"], ["O'Brien", 1.5, null], ["say \"None\"\nit's \\ \ud55c", -2, "CHAIN_RESULT"]]`)
	}
}
