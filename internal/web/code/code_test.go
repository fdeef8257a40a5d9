package code

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func textOf(lines []Line, without Change) string {
	var texts []string
	for _, line := range lines {
		if line.Change != without {
			texts = append(texts, line.text())
		}
	}
	return strings.Join(texts, "\n")
}

func TestADiffHoldsBothTextsWhole(t *testing.T) {
	pieces := rapid.SliceOf(rapid.SampledFrom([]string{"\n", "\n", "\r", `"`, `"""`, "'", `\`, "#", "f", "def x", " ", "é", "1", ":", "\xff"}))
	rapid.Check(t, func(t *rapid.T) {
		before, after := strings.Join(pieces.Draw(t, "before"), ""), strings.Join(pieces.Draw(t, "after"), "")
		lines := Diff(before, after, rapid.SampledFrom([]string{"python", "json", ""}).Draw(t, "language"))
		if got := textOf(lines, Added); got != strings.TrimSuffix(before, "\n") {
			t.Errorf("the earlier text is shown as %q", got)
		}
		if got := textOf(lines, Removed); got != strings.TrimSuffix(after, "\n") {
			t.Errorf("the later text is shown as %q", got)
		}
	})
}

func TestOnlyChangedLinesAreMarked(t *testing.T) {
	var got []string
	for _, line := range Diff("a\nb\nc\n", "a\nB\nc\nd", "") {
		got = append(got, line.Spans[0].Text+string(line.Change))
	}
	if want := []string{"a", "bremoved", "Badded", "c", "dadded"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestCodeDoesNotLookLikeAStringOrAComment(t *testing.T) {
	want := []Span{{"s", `"#\""`}, {"", "; "}, {"k", "import"}, {"", " notional; "}, {"si", `f"{run()}"`}, {"", " "}, {"c", `# "done`}}
	if got := Lines(`"#\""; import notional; f"{run()}" # "done`, "python")[0].Spans; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheChangeWithinALineIsMarked(t *testing.T) {
	var got []string
	for _, line := range Diff(`"to": "Send é on",`, `"to": "Send è and more on",`, "json") {
		for _, span := range line.Spans {
			if strings.HasSuffix(span.Class, differs) {
				got = append(got, span.Text)
			}
		}
	}
	if want := []string{"é", "è and more"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
