package jq

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"time"

	"toolcrib/internal/catalog"
)

// ErrRunaway marks the error of an expression that passed its time or its memory.
var ErrRunaway = errors.New("stopped at its")

// workers is shared by the whole process, so that the bound on memory is too.
var workers pool

type pool struct {
	once  sync.Once
	slots chan struct{}

	mu   sync.Mutex
	idle []*worker
}

// worker is the parent's end of a worker process.
type worker struct {
	cmd *exec.Cmd
	in  *bufio.Writer
	out *bufio.Reader
	// held is what the process has decoded already.
	held   map[string]json.RawMessage
	expiry *time.Timer
}

func (p *pool) run(ctx context.Context, source string, operands []operand) (outputs json.RawMessage, count int, err error) {
	p.once.Do(func() { p.slots = make(chan struct{}, maxWorkers) })
	select {
	case p.slots <- struct{}{}:
		defer func() { <-p.slots }()
	case <-ctx.Done():
		return nil, 0, ctx.Err()
	}
	answer, err := p.ask(ctx, source, operands)
	if err != nil {
		return nil, 0, err
	}
	if len(answer[0]) > 0 {
		return nil, 0, catalog.Errorf(catalog.Invalid, "%s", answer[0])
	}
	count, err = strconv.Atoi(string(answer[1]))
	return answer[2], count, err
}

func (p *pool) ask(ctx context.Context, source string, operands []operand) ([][]byte, error) {
	for {
		w, err := p.take()
		if err != nil {
			return nil, catalog.Errorf(catalog.Unavailable, "start the process that runs jq: %w", err)
		}
		answer, err := w.ask(ctx, source, operands)
		if err == nil {
			p.keep(w)
		}
		// A kept worker may have been killed while it was idle.
		if catalog.CodeOf(err) != catalog.Unavailable || w.expiry == nil {
			return answer, err
		}
	}
}

func (p *pool) take() (*worker, error) {
	p.mu.Lock()
	if last := len(p.idle) - 1; last >= 0 {
		defer p.mu.Unlock()
		w := p.idle[last]
		p.idle = slices.Delete(p.idle, last, last+1)
		w.expiry.Stop()
		return w, nil
	}
	p.mu.Unlock()
	return startWorker()
}

func (p *pool) keep(w *worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, w)
	w.expiry = time.AfterFunc(idleLife, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if i := slices.Index(p.idle, w); i >= 0 {
			p.idle = slices.Delete(p.idle, i, i+1)
			go w.stop()
		}
	})
}

func startWorker() (*worker, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(program, workerArgument) //nolint:gosec,noctx // our own binary, which outlives one call
	// This name still means the running version after an upgrade replaced the file.
	const running = "/proc/self/exe"
	if _, err := os.Stat(running); err == nil && runtime.GOOS == "linux" {
		cmd.Path = running
	}
	// Two threads, so that the watcher runs beside the expression.
	cmd.Env = []string{"GOMAXPROCS=2", "GOTRACEBACK=none", "MALLOC_ARENA_MAX=1"}
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, errors.Join(err, in.Close())
	}
	return &worker{cmd: cmd, in: bufio.NewWriter(in), out: bufio.NewReader(out)}, cmd.Start()
}

func (w *worker) kill() { _ = w.cmd.Process.Kill() }

func (w *worker) stop() (exitCode int) {
	w.kill()
	_ = w.cmd.Wait()
	return w.cmd.ProcessState.ExitCode()
}

// ask has the worker run an expression. After an error the worker is gone.
func (w *worker) ask(ctx context.Context, source string, operands []operand) ([][]byte, error) {
	request, size := [][]byte{[]byte(source)}, 0
	held := make(map[string]json.RawMessage, len(operands))
	for _, o := range operands {
		if request = append(request, []byte(o.name), o.value); bytes.Equal(w.held[o.name], o.value) {
			request[len(request)-1] = nil
		}
		held[o.name], size = o.value, size+len(o.value)
	}
	w.held = held
	allowed := allowanceFor(size)
	// The worker keeps its own time. This is for one that no longer can.
	bounded, cancel := context.WithTimeout(ctx, allowed.time+10*time.Second)
	defer cancel()
	spare := context.AfterFunc(bounded, w.kill)

	var answer [][]byte
	err := writeParts(w.in, request...)
	if err == nil {
		answer, err = readParts(w.out)
	}
	if spare() && err == nil {
		return answer, nil
	}
	const hint = "Look for a loop or a recursion without an end, or select less data."
	switch code := w.stop(); {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case code == exitTime || bounded.Err() != nil:
		return nil, catalog.Errorf(catalog.Invalid, "%w time limit of %v", ErrRunaway, allowed.time).WithHint(hint)
	case code == exitMemory || code == exitRuntime || code == exitRace:
		return nil, catalog.Errorf(catalog.Invalid, "%w memory limit of %d MiB", ErrRunaway, allowed.memory>>20).WithHint(hint)
	}
	return nil, catalog.Errorf(catalog.Unavailable, "its process ended (%v)", w.cmd.ProcessState).WithHint("Try again.")
}
