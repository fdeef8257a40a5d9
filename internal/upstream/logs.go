package upstream

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"toolcrib/internal/store"
)

const (
	flushEvery = 500 * time.Millisecond
	// Of a flood, each flush keeps this many lines from the start, and as many from the end.
	floodEdge = 100
)

// logbook gathers the servers' output, and writes it to the store in batches.
type logbook struct {
	host Host
	// writing keeps batches in order, and close from overtaking one.
	writing sync.Mutex

	mu      sync.Mutex
	pending map[stream]*batch
	closed  bool
}

// stream keeps a flood on stderr from pushing out a server's other lines.
type stream struct {
	server string
	stderr bool
}

type batch struct {
	lines []store.LogLine
	total int
}

func (b *logbook) add(from stream, text string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return
	}
	if b.pending == nil {
		b.pending = map[stream]*batch{}
		time.AfterFunc(flushEvery, b.flush)
	}
	if b.pending[from] == nil {
		b.pending[from] = &batch{}
	}
	b.pending[from].add(store.LogLine{At: time.Now(), Text: text})
}

func (b *batch) add(line store.LogLine) {
	if b.total < 2*floodEdge {
		b.lines = append(b.lines, line)
	} else {
		b.lines[floodEdge+b.total%floodEdge] = line
	}
	b.total++
}

func (b *batch) inOrder() []store.LogLine {
	if b.total == len(b.lines) {
		return b.lines
	}
	oldest := floodEdge + b.total%floodEdge
	gap := store.LogLine{At: b.lines[oldest].At, Text: fmt.Sprintf("[toolcrib] %d lines left out", b.total-len(b.lines))}
	return append(append(append(b.lines[:floodEdge:floodEdge], gap), b.lines[oldest:]...), b.lines[floodEdge:oldest]...)
}

func (b *logbook) flush() {
	b.writing.Lock()
	defer b.writing.Unlock()
	b.mu.Lock()
	pending := b.pending
	b.pending = nil
	b.mu.Unlock()
	if len(pending) == 0 {
		return
	}
	logs := map[string][]store.LogLine{}
	for from, batch := range pending {
		for _, line := range batch.inOrder() {
			line.Text = storable(b.host.Redact(withoutColours(line.Text)))
			logs[from.server] = append(logs[from.server], line)
		}
		slices.SortStableFunc(logs[from.server], func(a, b store.LogLine) int { return a.At.Compare(b.At) })
	}
	if err := b.host.Store.AppendServerLogs(context.Background(), logs); err != nil {
		slog.Warn("could not save the servers' logs", "error", err)
	}
}

func (b *logbook) close() {
	b.mu.Lock()
	b.closed = true
	b.mu.Unlock()
	b.flush()
}

// withoutColours drops the terminal's colour codes, which many loggers write even to a pipe.
func withoutColours(text string) string {
	var plain strings.Builder
	for {
		before, after, found := strings.Cut(text, "\x1b[")
		rest, isColour := strings.CutPrefix(strings.TrimLeft(after, "0123456789;"), "m")
		if !found || !isColour {
			return plain.String() + text
		}
		plain.WriteString(before)
		text = rest
	}
}

// Log gives the last lines of a server's log that came after the one with the given id.
func (p *Pool) Log(ctx context.Context, name string, after int64, limit int) ([]store.LogLine, error) {
	if _, err := p.server(ctx, name); err != nil {
		return nil, err
	}
	p.logs.flush()
	return p.host.Store.ServerLog(ctx, name, after, limit)
}
