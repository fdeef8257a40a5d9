package graph

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"toolcrib/internal/catalog"
)

func tool(server, name, description, input, output string) catalog.Entry {
	return catalog.Entry{Server: server, Tool: name, Kind: catalog.KindTool, Description: description, InputSchema: json.RawMessage(input), OutputSchema: json.RawMessage(output)}
}

func inferred(entries ...catalog.Entry) string {
	var lines []string
	for _, e := range Recall(nil, catalog.NewSnapshot(catalog.Listing{Entries: entries})) {
		lines = append(lines, strings.Join(strings.Fields(strings.Join([]string{e.From, e.Relation, e.To, e.Field, e.Param}, " ")), " "))
	}
	slices.Sort(lines)
	return strings.ReplaceAll(strings.Join(slices.Compact(lines), "; "), "s__", "")
}

func TestMentions(t *testing.T) {
	for description, want := range map[string]string{
		"Get docs. You must call 'find_id' first.":           "a REQUIRES find_id",
		"You MUST call find_id before using this tool":       "a REQUIRES find_id",
		"Takes the id returned by find_id.":                  "a REQUIRES find_id",
		"Call this before find_id.":                          "find_id REQUIRES a",
		"Call this before t__other_tool.":                    "a WORKS_WITH t__other_tool",
		"Only after this can you call find_id.":              "a WORKS_WITH find_id",
		"Use find_id instead for one item, first.":           "a RELATED find_id",
		"If unsure, call find_id first.":                     "a WORKS_WITH find_id",
		"Read it first. See also `search`.":                  "a WORKS_WITH search",
		"You can search first, and find_ids, or other_tool.": "",
	} {
		got := inferred(tool("s", "a", description, "", ""), tool("s", "find_id", "", "", ""), tool("s", "search", "", "", ""), tool("t", "other_tool", "", "", ""))
		if got != want {
			t.Errorf("%q gave %q, want %q", description, got, want)
		}
	}
}

func TestFieldsThatFitParameters(t *testing.T) {
	const takesIssue = `{"properties":{"issueId":{},"name":{},"user_id":{}},"required":["issueId","name"]}`
	const givesIssues = `{"properties":{"results":{"type":"array","items":{"properties":{"id":{},"name":{},"user_id":{}}}}}}`
	got := inferred(
		tool("s", "list_issues", "", "", givesIssues),
		tool("s", "comment", "", takesIssue, `{"properties":{"issue_id":{}}}`),
		tool("s", "close_issue", "", `{"properties":{"id":{}},"required":["id"]}`, ""),
		tool("elsewhere", "comment", "", takesIssue, ""),
	)
	if want := "list_issues OUTPUTS_TO close_issue results[].id id; list_issues OUTPUTS_TO comment results[].id issueId"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	entries := []catalog.Entry{tool("s", "comment", "", takesIssue, "")}
	for _, verb := range []string{"list", "search", "get", "create"} {
		entries = append(entries, tool("s", verb+"_issues", "", "", givesIssues))
	}
	if got := inferred(entries...); got != "" {
		t.Errorf("a field that many tools give made %q", got)
	}
}

func TestDrawingCyclesDanglingEdgesAndOddNames(t *testing.T) {
	s := catalog.NewSnapshot(catalog.Listing{
		Entries: []catalog.Entry{{Tool: "a"}, {Tool: "b"}, {Tool: "c"}},
		Edges: []catalog.Edge{
			{From: "a", To: "b", Relation: "REQUIRES", Origin: catalog.Declared},
			{From: "b", To: "a", Relation: "OUTPUTS_TO", Origin: catalog.Inferred, Field: "id", Param: "b_id"},
			{From: "b", To: `"x"\`, Relation: "<|>", Origin: catalog.Declared},
			{From: "c", To: "a", Relation: "REQUIRES", Origin: catalog.Declared},
			{From: "a", To: "gone", Relation: "WORKS_WITH", Origin: catalog.Inferred},
		},
	})
	view := Around(s, "a", 2, func(catalog.Edge) bool { return true })
	if want := `a
└─ REQUIRES b
   ├─ OUTPUTS_TO a (inferred: id → b_id)
   └─ <|> "x"\ (not in the catalog)
c
└─ REQUIRES a
`; view.Tree() != want {
		t.Errorf("the tree is\n%s", view.Tree())
	}
	for drawn, parts := range map[string][]string{
		view.Mermaid(): {`n2["#34;x#34;\ (not in the catalog)"]`, `n1 -.->|"OUTPUTS_TO"| n0`, `n1 -->|"#60;#124;#62;"| n2`},
		view.DOT():     {`n2 [label="\"x\"\\ (not in the catalog)"];`, `n1 -> n0 [label="OUTPUTS_TO", style=dashed];`},
	} {
		for _, part := range parts {
			if !strings.Contains(drawn, part) {
				t.Errorf("want %s in\n%s", part, drawn)
			}
		}
	}
}

func FuzzInfer(f *testing.F) {
	f.Add("Call `b` first; then a_b.", `{"properties":{"b_id":{"description":"from `+"`b`"+`"}},"required":["b_id"]}`)
	f.Fuzz(func(t *testing.T, description, schema string) {
		for _, e := range Infer(catalog.NewSnapshot(catalog.Listing{Entries: []catalog.Entry{tool("s", "a", description, schema, ""), tool("s", "b", "", "", schema)}})) {
			if e.From == e.To || e.Relation == "" {
				t.Fatalf("inferred %+v", e)
			}
		}
	})
}

// BenchmarkInfer shows that the time for each entry does not grow with the catalog.
func BenchmarkInfer(b *testing.B) {
	for _, size := range []int{5_000, 50_000} {
		entries := make([]catalog.Entry, size)
		for i := range entries {
			description, output := "Fetch the record of a well-known item, with its owner, its tags and the time of its last change.", ""
			if i%10 == 0 {
				description += fmt.Sprintf(" Call get_item%d first.", i+1)
				output = fmt.Sprintf(`{"properties":{"item%d_id":{"type":"string"},"name":{"type":"string"}}}`, i+1)
			}
			input := fmt.Sprintf(`{"type":"object","properties":{"item%d_id":{"type":"string","description":"The item to fetch"},"limit":{"type":"integer"}},"required":["item%[1]d_id"]}`, i)
			entries[i] = tool(fmt.Sprint("server", i/50), fmt.Sprint("get_item", i), description, input, output)
		}
		s := catalog.NewSnapshot(catalog.Listing{Entries: entries})
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				Infer(s)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*size), "ns/entry")
		})
	}
}
