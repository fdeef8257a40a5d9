package words

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestTerms(t *testing.T) {
	for text, want := range map[string]string{
		"list_directories":            "list directori",
		"getHTTPStatus":               "get http status",
		"parseURLs":                   "pars url",
		"GitHub":                      "git hub github",
		"n8n s3-bucket":               "n8n s3 bucket",
		"What's in the files?":        "file",
		"Café cafe\u0301 ＣＡＦＥ":        "cafe cafe cafe",
		"날씨를":                         "날 날씨 씨를",
		"\u1102\u1161\u11af":          "날", // as macOS spells it
		"Excel로":                      "excel 로",
		"查询天气":                        "查 查询 询天 天气",
		strings.Repeat("a", 60) + "!": "",
	} {
		if got := strings.Join(Terms(text), " "); got != want {
			t.Errorf("Terms(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestClauses(t *testing.T) {
	for _, want := range []string{
		"read the sales file | and send it to Dr. Lee in the U.S. office",
		"Find a bus. | Then buy a ticket, | and email me the receipt. Thanks!",
		"search for salt and pepper",
		"Hi! What is the weather in Paris?",
		"download and install the app",
		"查询天气。 | 预订酒店",
	} {
		if got := strings.Join(Clauses(strings.ReplaceAll(want, " | ", " ")), " | "); got != want {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	}
}

func TestGeneralize(t *testing.T) {
	for word, want := range map[string]string{
		"/tmp/q3.xlsx.":                       "excel file.",
		`"C:\Users\me\photo.PNG"`:             "png image file",
		"~/code/site,":                        "path,",
		"https://www.youtube.com/watch?v=abc": "youtube url",
		"https://arxiv.org/a.pdf":             "arxiv pdf url",
		"ana@example.com":                     "email",
	} {
		if got := Generalize(word); got != want {
			t.Errorf("Generalize(%q) = %q, want %q", word, got, want)
		}
	}
	for _, word := range []string{"Node.js", "and/or", "/commit", "react@18.2.0", "3.14", ".pdf", "...", "@", "/"} {
		if got := Generalize(word); got != word {
			t.Errorf("Generalize(%q) = %q, want it unchanged", word, got)
		}
	}
}

func TestClausesLoseNothing(t *testing.T) {
	pieces := []string{"and", "then", "find", "file", ".", ",", "?", " ", " ", "\n", "。", "날", "/", "@", ":", "\xff", "\"", "É", "www.", "://"}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "pieces"), "")
		squeezed := func(s string) string { return strings.Join(strings.Fields(s), "") }
		if got := strings.Join(Clauses(text), ""); squeezed(got) != squeezed(text) {
			t.Errorf("Clauses(%q) join to %q", text, got)
		}
		if slices.Contains(Terms(text), "") || slices.ContainsFunc(strings.Fields(text), func(word string) bool { return Generalize(word) == "" }) {
			t.Errorf("%q gives an empty term or word", text)
		}
	})
}
