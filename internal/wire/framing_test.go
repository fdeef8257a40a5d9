package wire_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"toolcrib/internal/wire"
)

// drain reads to the end, and writes a refusal as the id that it names.
func drain(t *testing.T, next func() (string, error)) (got []string) {
	t.Helper()
	for {
		item, err := next()
		if refusal, ok := errors.AsType[*wire.Refusal](err); ok && errors.Is(err, wire.ErrTooLarge) {
			item = "refused " + string(refusal.ID)
		} else if errors.Is(err, io.EOF) {
			return got
		} else if err != nil {
			t.Fatal(err)
		}
		got = append(got, item)
	}
}

func lines(t *testing.T, in io.Reader, limit int) []string {
	reader := wire.NewLineReader(in, limit)
	return drain(t, func() (string, error) {
		line, err := reader.Next()
		return string(line), err
	})
}

func events(t *testing.T, in io.Reader, limit int) []string {
	reader := wire.NewEventReader(in, limit)
	return drain(t, func() (string, error) {
		e, err := reader.Next()
		return fmt.Sprintf("%s|%s|%s|%v", e.Name, e.Data, e.ID, e.Retry), err
	})
}

func TestLines(t *testing.T) {
	const limit = 300_000
	fits, large := strings.Repeat("x", limit), `{"result":{"id":1,"t":"`+strings.Repeat(`\"`, limit)+`"},"id":7}`
	got := lines(t, strings.NewReader("\xef\xbb\xbfa\r\n\n  \n"+fits+"\r\n"+large+"\nlast"), limit)
	if want := []string{"a", fits, "refused 7", "last"}; !slices.Equal(got, want) {
		t.Errorf("got %.20q, want %.20q", got, want)
	}
}

func TestEvents(t *testing.T) {
	stream := "\xef\xbb\xbfid: 1\nretry: 500\ndata:\n\n: comment\n\nevent: endpoint\r\ndata: /a\r\n\r\ndata:x\rdata:  y\r\r" +
		`data: {"result":"` + strings.Repeat("x", 100) + `","id":7}` + "\n\ndata: ok\n\ndata: cut short\n"
	want := []string{"message||1|500ms", "endpoint|/a||0s", "message|x\n y||0s", "refused 7", "message|ok||0s"}
	for _, in := range []io.Reader{strings.NewReader(stream), iotest.OneByteReader(strings.NewReader(stream))} {
		if got := events(t, in, 50); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func FuzzFramingIgnoresHowInputIsCut(f *testing.F) {
	f.Add("id: 1\r\ndata: {\"id\":1}\r\n\r\ndata: " + strings.Repeat("long", 20) + "\n\n")
	f.Fuzz(func(t *testing.T, stream string) {
		for _, read := range []func(*testing.T, io.Reader, int) []string{lines, events} {
			whole, cut := read(t, strings.NewReader(stream), 40), read(t, iotest.OneByteReader(strings.NewReader(stream)), 40)
			if !slices.Equal(whole, cut) {
				t.Fatalf("whole %q, byte by byte %q", whole, cut)
			}
		}
	})
}
