package eval

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"toolcrib/internal/crib"
	"toolcrib/internal/search"
)

func wantScores(t *testing.T, got Scores, hit, ndcg, averagePrecision, recall float64) {
	t.Helper()
	for i, want := range []float64{hit, ndcg, averagePrecision, recall} {
		if figure := got.figures("")[i]; math.Abs(figure.Value-want) > 1e-4 {
			t.Errorf("%s = %.4f, want %.4f", figure.Name, figure.Value, want)
		}
	}
}

func TestScores(t *testing.T) {
	var s Scores
	s.add(strings.Fields("x a y b"), strings.Fields("a b c c"))
	wantScores(t, s, 0, 0.4982, 1.0/3, 2.0/3)
	s.add([]string{"a"}, []string{"a"})
	wantScores(t, s, 0.5, 0.7491, 2.0/3, 5.0/6)
}

func dataFolder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name+".jsonl"), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

const someTools = `{"name":"pay","description":"Settle the bill"}
{"name":"Sign In!","description":"Start a session"}

{"name":"web__look","originalName":"look","server":"web","description":"Browse a page"}`

func TestRunScoresTextStepsAndEdges(t *testing.T) {
	set, err := Load(dataFolder(t, map[string]string{
		"tools": "\ufeff" + strings.ReplaceAll(someTools, "\n", "\r\n"),
		"edges": `{"from":"pay","to":"Sign In!","relation":"depends"}`,
		"queries": `{"query":"settle my bill","relevant":["pay","Sign In!"],"split":"dev"}
{"query":"zzz","steps":"browse\npage","relevant":["web__look"],"split":"dev"}
{"query":"zzz","relevant":["pay"],"split":"train"}`,
	}))
	if err != nil {
		t.Fatal(err)
	}
	report, err := Run(t.Context(), set, Options{Model: search.NoModel, Open: crib.Open})
	if err != nil {
		t.Fatal(err)
	}
	wantScores(t, report.Scores, 0.5, 0.5, 0.5, 0.5)
	wantScores(t, *report.Steps, 1, 1, 1, 1)
	if _, _, err := set.Split("test"); err == nil {
		t.Error("a split without queries was accepted")
	}
}

func TestLoadNamesTheBadLine(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"tools.jsonl":                             {},
		"tools.jsonl:5: the name \"pay\"":         {"tools": someTools + "\n" + someTools},
		"queries.jsonl:2: unexpected end":         {"tools": someTools, "queries": "\n{"},
		"queries.jsonl:1: \"fly\" is not in tool": {"tools": someTools, "queries": `{"query":"q","relevant":["fly"]}`},
	} {
		if _, err := Load(dataFolder(t, files)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Load gave %v, want %q", err, want)
		}
	}
}
