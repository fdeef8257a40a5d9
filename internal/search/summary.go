package search

import (
	"cmp"
	"strings"

	"toolcrib/internal/catalog"
)

// Summary is the start of an entry's description on one line: whole sentences
// where they fit.
func Summary(e *catalog.Entry) string {
	const enough, most = 40, 140
	text := catalog.Clip(strings.TrimSpace(cmp.Or(e.Description, e.Title, e.Notes)), 4*most)
	if paragraph, _, _ := strings.Cut(strings.ReplaceAll(text, "\r", ""), "\n\n"); len(paragraph) >= enough/2 {
		text = paragraph
	}
	text = catalog.Visible(strings.Join(strings.Fields(text), " "))
	for end := enough; end < min(len(text), most); end++ {
		sentence := text[:end]
		ended := text[end] == ' ' && strings.HasSuffix(sentence, ".") && !strings.HasSuffix(sentence, "e.g.") && !strings.HasSuffix(sentence, "i.e.")
		if ended || strings.HasSuffix(sentence, "。") {
			return sentence
		}
	}
	return catalog.Clip(text, most)
}
