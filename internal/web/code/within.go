package code

import (
	"strings"
	"unicode/utf8"
)

// differs is the class of the part of a line that has changed.
const differs = "differs"

func (l Line) text() string {
	var text strings.Builder
	for _, span := range l.Spans {
		text.WriteString(span.Text)
	}
	return text.String()
}

// markDifference marks what lies between the start and the end that two lines
// share, since a few words are hard to find in a long description.
func markDifference(old, current *Line) {
	a, b := old.text(), current.text()
	start, end, shorter := 0, 0, min(len(a), len(b))
	for start < shorter && a[start] == b[start] {
		start++
	}
	for start > 0 && start < len(a) && !utf8.RuneStart(a[start]) {
		start--
	}
	for start+end < shorter && a[len(a)-1-end] == b[len(b)-1-end] {
		end++
	}
	for end > 0 && !utf8.RuneStart(a[len(a)-end]) {
		end--
	}
	if strings.TrimSpace(a[:start]+a[len(a)-end:]) != "" {
		old.mark(start, len(a)-end)
		current.mark(start, len(b)-end)
	}
}

func (l *Line) mark(from, to int) {
	var spans []Span
	for _, span := range l.Spans {
		length := len(span.Text)
		i, j := min(max(from, 0), length), min(max(to, 0), length)
		for _, part := range []Span{{span.Class, span.Text[:i]}, {span.Class + " " + differs, span.Text[i:j]}, {span.Class, span.Text[j:]}} {
			if part.Text != "" {
				spans = append(spans, part)
			}
		}
		from, to = from-length, to-length
	}
	l.Spans = spans
}
