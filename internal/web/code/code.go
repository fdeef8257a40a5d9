// Package code prepares source text for a page: numbered lines of coloured
// spans, alone or as a change from an earlier text. It never drops a character.
package code

import (
	"strings"

	"github.com/alecthomas/chroma/v2"
	"github.com/aymanbagabas/go-udiff"
)

// mostColoured is the longest text that is worth the time to colour.
const mostColoured = 200_000

// Span is a run of text with its CSS class, which is "" for plain text.
type Span struct{ Class, Text string }

// Change says how a line differs from the earlier text. It is a CSS class.
type Change string

// The ways in which a line can change.
const (
	Added   Change = "added"
	Removed Change = "removed"
)

// Line is one line, without its end. A removed line has no Number.
type Line struct {
	Number int
	Change Change
	Spans  []Span
}

// Lines colours a text in "python" or "json"; any other language stays plain.
func Lines(text, language string) []Line {
	lines := []Line{{Number: 1}}
	for _, span := range spans(strings.TrimSuffix(text, "\n"), language) {
		for i, part := range strings.Split(span.Text, "\n") {
			if i > 0 {
				lines = append(lines, Line{Number: len(lines) + 1})
			}
			if last := &lines[len(lines)-1]; part != "" {
				last.Spans = append(last.Spans, Span{span.Class, part})
			}
		}
	}
	return lines
}

func spans(text, language string) []Span {
	plain := []Span{{Text: text}}
	lexer := lexerFor(language)
	if lexer == nil || len(text) > mostColoured {
		return plain
	}
	tokens, err := chroma.Tokenise(chroma.Coalesce(lexer), &chroma.TokeniseOptions{State: "root"}, text)
	// A reviewer must see the text itself, whatever a lexer makes of it.
	if err != nil || chroma.Stringify(tokens...) != text {
		return plain
	}
	coloured := make([]Span, len(tokens))
	for i, token := range tokens {
		coloured[i] = Span{chroma.StandardTypes[token.Type], token.Value}
	}
	return coloured
}

// Diff gives all of after, with its new lines marked and the lines that before
// had in their places.
func Diff(before, after, language string) []Line {
	before, after = strings.TrimSuffix(before, "\n")+"\n", strings.TrimSuffix(after, "\n")+"\n"
	old, current := Lines(before, language), Lines(after, language)
	var lines []Line
	take := func(from *[]Line, text string, change Change) {
		count := strings.Count(text, "\n")
		for _, line := range (*from)[:count] {
			if line.Change = change; change == Removed {
				line.Number = 0
			}
			lines = append(lines, line)
		}
		*from = (*from)[count:]
	}
	done := 0
	for _, edit := range udiff.Lines(before, after) {
		same := before[done:edit.Start]
		take(&current, same, "")
		old = old[strings.Count(same, "\n"):]
		first := len(lines)
		take(&old, before[edit.Start:edit.End], Removed)
		middle := len(lines)
		take(&current, edit.New, Added)
		if removed, added := lines[first:middle], lines[middle:]; len(removed) == len(added) {
			for i := range removed {
				markDifference(&removed[i], &added[i])
			}
		}
		done = edit.End
	}
	return append(lines, current...)
}
