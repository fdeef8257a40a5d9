package sandbox

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"
)

// worker is a Python process that does one job.
type worker struct {
	pid int
	// scratch is the worker's folder, unless that is in a namespace of its own.
	scratch  string
	input    io.WriteCloser
	output   io.ReadCloser
	messages *bufio.Scanner
	kill     func()
	// wait gives how the process ended ("signal: killed"), once it has.
	wait func() string

	// printed may be read once silent is closed.
	printed bytes.Buffer
	silent  chan struct{}
	flooded atomic.Bool
}

// greet starts to collect what the worker prints, and waits until it is ready.
func (w *worker) greet(prints io.ReadCloser) error {
	w.silent = make(chan struct{})
	go func() {
		defer close(w.silent)
		defer prints.Close()
		if n, _ := w.printed.ReadFrom(io.LimitReader(prints, maxOutput)); n == maxOutput {
			w.flooded.Store(true)
			w.kill()
		}
	}()
	w.messages = bufio.NewScanner(w.output)
	w.messages.Buffer(nil, maxOutput)
	defer time.AfterFunc(startTimeout, w.kill).Stop()
	if !w.messages.Scan() {
		w.discard()
		return fmt.Errorf("start Python: %s: %s", w.wait(), lastLine(w.printed.String()))
	}
	return nil
}

// alive reports whether a worker that has had no job yet is still there.
func (w *worker) alive() bool {
	select {
	case <-w.silent:
		return false
	default:
		return true
	}
}

// discard ends the process and removes what it left.
func (w *worker) discard() {
	w.kill()
	w.wait()
	<-w.silent
	w.input.Close()
	w.output.Close()
	if w.scratch != "" {
		removeScratch(w.scratch)
	}
}

// removeScratch also removes folders that a tool made unreadable.
func removeScratch(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir)
}
