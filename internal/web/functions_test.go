package web

import "testing"

func TestUnindentKeepsTheShapeOfADescription(t *testing.T) {
	for text, want := range map[string]string{
		"\n    End a process.\n\n    Args:\n      pid\n    ": "End a process.\n\nArgs:\n  pid",
		"First.\n\t\tSecond.\nPasted in.":                    "First.\nSecond.\nPasted in.",
		"One line.":                                          "One line.",
	} {
		if got := unindent(text); got != want {
			t.Errorf("unindent(%q) = %q, want %q", text, got, want)
		}
	}
}
