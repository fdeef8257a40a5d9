package upstream

import (
	"strconv"
	"testing"

	"toolcrib/internal/store"
)

func TestFloodKeepsItsEdges(t *testing.T) {
	var b batch
	for i := range 1234 {
		b.add(store.LogLine{Text: strconv.Itoa(i)})
	}
	lines := b.inOrder()
	for at, want := range map[int]string{0: "0", 99: "99", 100: "[toolcrib] 1034 lines left out", 101: "1134", 200: "1233"} {
		if len(lines) != 201 || lines[at].Text != want {
			t.Fatalf("line %d of %d is %q, want %q", at, len(lines), lines[at].Text, want)
		}
	}
}

func TestLogTextIsPlain(t *testing.T) {
	if got, want := storable(withoutColours("\x1b[1;32mINFO\x1b[0m a\x00\xff \x1b[2J")), "INFO a<U+0000>\ufffd <U+001B>[2J"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
