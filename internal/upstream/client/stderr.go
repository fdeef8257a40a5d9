package client

import (
	"bytes"
	"strings"
	"sync"
)

// maxLogLine is where a line of noise is cut.
const maxLogLine = 16 << 10

// stderr splits a server's error output into lines, and keeps the last few.
type stderr struct {
	session *Session
	mu      sync.Mutex
	partial []byte
	last    []string
}

func (e *stderr) Write(chunk []byte) (int, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for part := range bytes.Lines(chunk) {
		e.partial = append(e.partial, part[:min(len(part), maxLogLine-len(e.partial))]...)
		if part[len(part)-1] == '\n' {
			e.endLine()
		}
	}
	return len(chunk), nil
}

func (e *stderr) endLine() {
	const kept = 5
	line := strings.TrimRight(string(e.partial), " \t\r\n")
	if e.partial = e.partial[:0]; line == "" {
		return
	}
	e.session.opts.Stderr(line)
	e.session.complained(line)
	// Node ends a crash with stack frames and its version, which say nothing about the cause.
	if text := strings.TrimSpace(line); len(text) > 1 && !strings.HasPrefix(text, "at ") && !strings.HasPrefix(text, "Node.js v") {
		e.last = append(e.last[max(0, len(e.last)-kept+1):], text)
	}
}

func (e *stderr) flush() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.endLine()
}

// lastWords leaves out a long line whole: cutting it could split a secret, which would then not be redacted.
func (e *stderr) lastWords() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.endLine()
	var words string
	for _, line := range e.last {
		if len(line) <= longestQuote {
			words += " | " + line
		}
	}
	if words == "" {
		return ""
	}
	return "; its last output: " + strings.TrimPrefix(words, " | ")
}
