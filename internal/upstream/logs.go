package upstream

import (
	"context"
	"fmt"
	"log/slog"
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
	pending map[string]*batch
	closed  bool
}

type batch struct {
	lines []store.LogLine
	total int
}

func (b *logbook) add(server, text string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return
	}
	if b.pending == nil {
		b.pending = map[string]*batch{}
		time.AfterFunc(flushEvery, b.flush)
	}
	if b.pending[server] == nil {
		b.pending[server] = &batch{}
	}
	b.pending[server].add(store.LogLine{At: time.Now(), Text: text})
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
	for server, batch := range pending {
		logs[server] = batch.inOrder()
		for i, line := range logs[server] {
			logs[server][i].Text = storable(b.host.Redact(withoutColours(line.Text)))
		}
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
