package catalog_test

import (
	"flag"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"toolcrib/internal/catalog"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

// Stored statistics and edges are keyed by these names, so they may never change.
func TestNamesAreStable(t *testing.T) {
	for _, c := range [][3]string{
		{"filesystem", "list_directory", "filesystem__list_directory"},
		{"everything", "trigger-long-running-operation", "everything__trigger-long-running-operation"},
		{"", "link_tools", "link_tools"},
		{"a", "b__c", "a__b__c"},
		{"a__b", "c", "a__b__c_eeae3f8b"},
		{"my server", "Buses.FindBus", "my_server__Buses_FindBus_36c7f7d4"},
		{strings.Repeat("server", 9), "read_file", "serverserverserverserverserve__read_file_205b0771"},
	} {
		if got := catalog.Name(c[0], c[1]); got != c[2] {
			t.Errorf("Name(%q, %q) = %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestNamesAreValidAndDistinct(t *testing.T) {
	valid := regexp.MustCompile(`^[A-Za-z0-9_-]{1,49}$`)
	pieces := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "_", "__", ".", " ", "날씨", strings.Repeat("x", 30)}), 1, 4)
	text := rapid.Map(pieces, func(parts []string) string { return strings.Join(parts, "") })
	seen := map[string][2]string{}
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			pair := [2]string{text.Draw(t, "server"), text.Draw(t, "tool")}
			name := catalog.Name(pair[0], pair[1])
			if other, taken := seen[name]; !valid.MatchString(name) || taken && other != pair {
				t.Fatalf("%q is named %q, as is %q", pair, name, other)
			}
			seen[name] = pair
		}
	})
}

func TestGlob(t *testing.T) {
	for _, c := range []struct {
		pattern, text string
		want          bool
	}{
		{"*", "", true}, {"git__*", "git__log", true}, {"git__*", "github__log", false}, {"*delete*", "a__delete_all", true},
		{"a*a", "a", false}, {"a*b*c", "acb", false}, {"a*b*b", "abb", true}, {"a?[b]", "a?[b]", true}, {"git", "git__log", false},
	} {
		if got := catalog.Glob(c.pattern, c.text); got != c.want {
			t.Errorf("Glob(%q, %q) = %v", c.pattern, c.text, got)
		}
	}
}

func sample(edges ...catalog.Edge) *catalog.Snapshot {
	return catalog.NewSnapshot(catalog.Listing{Edges: edges, Entries: []catalog.Entry{
		{Server: "file-system", Tool: "read_file", Kind: catalog.KindTool},
		{Server: "hidden", Tool: "read_file", Kind: catalog.KindTool},
		{Server: "drive", Tool: "read_file", Kind: catalog.KindTool},
		{Server: "bus", Tool: "Find.Bus", Kind: catalog.KindTool},
		{Server: "time", Tool: "now", Kind: catalog.KindTool},
		{Server: "time", Tool: "now", Kind: catalog.KindPrompt},
	}})
}

func TestResolve(t *testing.T) {
	snapshot := sample()
	visible := func(e *catalog.Entry) bool { return e.Server != "hidden" }
	for name, server := range map[string]string{
		"drive__read_file": "drive", "drive_read_file": "drive", "file_system_read_file": "file-system", "bus__Find.Bus": "bus", "Find.Bus": "bus",
	} {
		if entry, err := snapshot.Resolve(name, visible); err != nil || entry.Server != server {
			t.Errorf("Resolve(%q) = %+v, %v", name, entry, err)
		}
	}
	for name, want := range map[string]string{
		"read_file":        "could mean drive__read_file or file-system__read_file\n",
		"drive__raed_file": "Nearest names: drive__read_file",
		"hidden__read":     "no tool is named",
	} {
		_, err := snapshot.Resolve(name, visible)
		if err == nil || !strings.Contains(catalog.Explain(err), want) || strings.Contains(catalog.HintOf(err), "hidden") {
			t.Errorf("Resolve(%q): %v", name, err)
		}
	}
	if snapshot.Entry("time__now").Kind != catalog.KindTool || len(snapshot.Candidates("now")) != 2 {
		t.Error("of two entries with one name, the first must keep it and the second must stay")
	}
}

func TestReachSurvivesCyclesAndDanglingEdges(t *testing.T) {
	snapshot := sample(
		catalog.Edge{From: "time__now", To: "drive_read_file"}, catalog.Edge{From: "time__now", To: "gone"},
		catalog.Edge{From: "drive__read_file", To: "time__now"}, catalog.Edge{From: "drive__read_file", To: "hidden__read_file"},
	)
	var reached []string
	for _, edge := range snapshot.Reach("time__now", 9, func(catalog.Edge) bool { return true }) {
		reached = append(reached, edge.To)
	}
	if want := []string{"drive__read_file", "hidden__read_file"}; !slices.Equal(reached, want) {
		t.Errorf("reached %v, want %v", reached, want)
	}
}

func TestResultValue(t *testing.T) {
	for result, want := range map[string]string{
		`{"content":[{"type":"text","text":"x"}],"structuredContent":{"b":1.10,"a":9007199254740993}}`: `{"b":1.10,"a":9007199254740993}`,
		`{"content":[{"type":"text","text":" [1.10] "}]}`:                                              `[1.10]`,
		`{"content":[{"type":"text","text":"a"},{"type":"new"},{"type":"text","text":"<b>"}]}`:         `"a\n<b>"`,
	} {
		if got := string(catalog.Result(result).Value()); got != want {
			t.Errorf("value of %s = %s, want %s", result, got, want)
		}
	}
}

func TestVisibleAndClip(t *testing.T) {
	if got, want := catalog.Visible("a\u202Eb\x1b[0m\u200b\r\n\t한"), "a<U+202E>b<U+001B>[0m<U+200B><U+000D>\n\t한"; got != want {
		t.Errorf("Visible = %q, want %q", got, want)
	}
	if got := catalog.Clip("한국어 텍스트", 8); got != "한…" {
		t.Errorf("Clip = %q", got)
	}
}
