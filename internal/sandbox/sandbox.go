// Package sandbox runs untrusted Python: one fresh CPython process for each
// call, which the operating system keeps from the user's files, from the network
// and from other processes. Whatever the code needs from outside, it asks for
// over a pipe.
package sandbox

import (
	"context"
	"errors"
	"sync"
	"time"

	"toolcrib/internal/catalog"
)

// The limits of one call.
const (
	maxMemory       = 256 << 20
	maxOpenFiles    = 256
	maxThreads      = 64
	maxScratchBytes = 64 << 20
	maxScratchFiles = 1000
	// maxOutput bounds what is printed, and each message from a worker.
	maxOutput = 16 << 20
	// MaxTimeout is the longest that a job may be given.
	MaxTimeout = 300 * time.Second
)

const (
	maxWorkers = 32
	// A job that another waits for takes no place among the first, or they would
	// wait for each other: each level of nesting has places of its own.
	maxNestedWorkers, maxNesting = 8, 10
	// startTimeout is generous: it only has to end a start that hangs.
	startTimeout = time.Minute
	idleTimeout  = 5 * time.Minute
)

// Options configure a Runtime.
type Options struct {
	// Python is the interpreter; "" finds one.
	Python string
	// Dir is where third-party packages are installed. Tool code can read it.
	Dir string
	// Private is a folder that tool code must never read.
	Private string
	// AllowUnsandboxed runs code even where no sandbox works.
	AllowUnsandboxed bool

	// NoNamespaces and MaxLandlockABI make a new Linux act as an older or
	// stricter one, so that tests reach every level.
	NoNamespaces   bool
	MaxLandlockABI int
}

// Status says what runs the code, and how well it is confined.
type Status struct {
	Python  string `json:"python,omitempty"`
	Version string `json:"version,omitempty"`
	// Level names the mechanisms that passed the self-test, or is "none".
	Level     string `json:"level"`
	Sandboxed bool   `json:"sandboxed"`
	// Runs says whether tools run at all.
	Runs bool `json:"runs"`
	// Problem and Hint say why there is no sandbox, and what to do.
	Problem string `json:"problem,omitempty"`
	Hint    string `json:"hint,omitempty"`
}

// Runtime runs jobs. It starts nothing before the first, and stops what it
// started after some idle minutes. It is safe for concurrent use.
type Runtime struct {
	options Options
	slots   [maxNesting]chan struct{}

	mu      sync.Mutex
	pool    *pool
	users   int
	idle    *time.Timer
	retired bool
}

// New makes a Runtime.
func New(options Options) *Runtime {
	r := &Runtime{options: options}
	r.slots[0] = make(chan struct{}, maxWorkers)
	for level := 1; level < maxNesting; level++ {
		r.slots[level] = make(chan struct{}, maxNestedWorkers)
	}
	return r
}

// Options gives what the Runtime was made with.
func (r *Runtime) Options() Options { return r.options }

// Status runs the self-test, unless a running sandbox has passed it already.
func (r *Runtime) Status(ctx context.Context) Status {
	status := Status{Level: levelNone}
	err := r.with(ctx, func(p *pool) error {
		status = Status{
			Python: p.python.Executable, Version: p.python.version(), Level: p.level,
			Sandboxed: p.unconfined == nil, Runs: p.unconfined == nil || r.options.AllowUnsandboxed,
		}
		return p.unconfined
	})
	if err != nil {
		status.Problem, status.Hint = err.Error(), catalog.HintOf(err)
	}
	return status
}

// Close stops the Runtime's processes, as soon as the running jobs have ended.
func (r *Runtime) Close() {
	r.mu.Lock()
	r.retired = true
	r.mu.Unlock()
	r.stopIfUnused()
}

type nestingKey struct{}

// nesting counts the jobs on whose behalf ctx works.
func nesting(ctx context.Context) int {
	level, _ := ctx.Value(nestingKey{}).(int)
	return level
}

// with gives use a pool, which stays open until it returns.
func (r *Runtime) with(ctx context.Context, use func(*pool) error) error {
	slots := r.slots[min(nesting(ctx), maxNesting-1)]
	select {
	case slots <- struct{}{}:
		defer func() { <-slots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	p, err := r.acquire(ctx)
	if err != nil {
		return err
	}
	defer r.release()
	return use(p)
}

func (r *Runtime) acquire(ctx context.Context) (*pool, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.pool == nil {
		opened, err := openPool(ctx, r.options)
		if err != nil {
			return nil, errors.Join(ctx.Err(), err)
		}
		r.pool = opened
	}
	r.users++
	return r.pool, nil
}

func (r *Runtime) release() {
	r.mu.Lock()
	r.users--
	retired := r.retired
	if r.idle == nil {
		r.idle = time.AfterFunc(idleTimeout, r.stopIfUnused)
	}
	r.idle.Reset(idleTimeout)
	r.mu.Unlock()
	if retired {
		r.stopIfUnused()
	}
}

func (r *Runtime) stopIfUnused() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.users == 0 && r.pool != nil {
		r.idle.Stop()
		r.pool.close()
		r.pool = nil
	}
}
