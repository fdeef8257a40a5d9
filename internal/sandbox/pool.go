package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"toolcrib/internal/catalog"
)

const levelNone = "none"

// launcher starts workers at one level of confinement.
type launcher interface {
	launch() (*worker, error)
	close()
}

// level is a way to confine workers, which may or may not work on this machine.
type level struct {
	name string
	open func() (launcher, error)
}

// pool hands out workers, and keeps some ready so that a call need not wait for its start.
type pool struct {
	python   *python
	level    string
	launcher launcher
	// unconfined says why the workers have no sandbox; it is nil if they have one.
	unconfined error

	ready   chan launched
	pending sync.WaitGroup // workers that are being started or cleared away
}

type launched struct {
	*worker
	err error
}

// spares is how many workers are ready or on their way: with two, calls that follow each other at once find one.
const spares = 2

func newPool(python *python, level string, l launcher) *pool {
	p := &pool{python: python, level: level, launcher: l, ready: make(chan launched, maxWorkers+spares)}
	for range spares {
		p.prepare()
	}
	return p
}

// openPool takes the strongest level that passes the self-test.
func openPool(ctx context.Context, options Options) (*pool, error) {
	python, err := findPython(ctx, options.Python)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(options.Dir, 0o700); err != nil {
		return nil, err
	}
	candidates, failure := levels(python, options)
	for _, candidate := range candidates {
		var l launcher
		if l, failure = candidate.open(); failure != nil {
			continue
		}
		p := newPool(python, candidate.name, l)
		if failure = p.selfTest(ctx); failure == nil {
			return p, nil
		}
		p.close()
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	p := newPool(python, levelNone, spawner{python: python})
	p.unconfined = catalog.Errorf(catalog.Unavailable, "no sandbox works on this machine: %w", failure).
		WithHint(`Tell the person: authored tools need Linux with Landlock (5.13 or later; on Windows, WSL2 or Docker) or macOS. ` +
			`They can set "sandbox": {"allowUnsandboxed": true} in the config to run approved tools with all their own rights.`)
	return p, nil
}

// selfTest has a tool try what it must not be able to do.
func (p *pool) selfTest(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "toolcrib-canary-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	canary := filepath.Join(dir, "canary")
	if err := os.WriteFile(canary, []byte("canary"), 0o600); err != nil {
		return err
	}
	outcome, err := p.run(ctx, Job{
		Code: source("selftest"), Arguments: catalog.JSON(map[string]string{"canary": canary}),
		Imports: []string{"*"}, Timeout: startTimeout,
	})
	if err != nil {
		return err
	}
	if outcome.Failure != nil {
		return fmt.Errorf("the self-test did not run: %w", outcome.Failure)
	}
	var succeeded []string
	if err := json.Unmarshal(outcome.Result, &succeeded); err != nil {
		return err
	}
	if len(succeeded) > 0 {
		return errors.New("in the self-test, a tool could " + strings.Join(succeeded, ", "))
	}
	return nil
}

// prepare starts a worker in the background.
func (p *pool) prepare() {
	p.pending.Go(func() {
		w, err := p.launcher.launch()
		p.ready <- launched{w, err}
	})
}

// take gives a worker that is ready for a job, and starts one in its place.
func (p *pool) take() (*worker, error) {
	// The spares may be from before a fault that has passed.
	for range spares {
		p.prepare()
		next := <-p.ready
		if next.err != nil {
			continue
		}
		if next.alive() {
			return next.worker, nil
		}
		next.discard()
	}
	return p.launcher.launch()
}

func (p *pool) close() {
	p.pending.Wait()
	close(p.ready)
	for unused := range p.ready {
		if unused.err == nil {
			unused.discard()
		}
	}
	p.launcher.close()
}
