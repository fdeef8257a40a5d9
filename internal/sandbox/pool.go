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

// pool hands out workers, and keeps one ready so that a call need not wait for its start.
type pool struct {
	python   *python
	level    string
	launcher launcher
	// unconfined says why the workers have no sandbox; it is nil if they have one.
	unconfined error

	spare   chan *worker
	pending sync.WaitGroup // workers that are being started or cleared away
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
		p := &pool{python: python, level: candidate.name, spare: make(chan *worker, 1)}
		if p.launcher, failure = candidate.open(); failure != nil {
			continue
		}
		if failure = p.selfTest(ctx); failure == nil {
			return p, nil
		}
		p.close()
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return &pool{
		python: python, level: levelNone, spare: make(chan *worker, 1), launcher: spawner{python: python},
		unconfined: catalog.Errorf(catalog.Unavailable, "no sandbox works on this machine: %w", failure).
			WithHint(`Tell the person: authored tools need Linux with Landlock (5.13 or later; on Windows, WSL2 or Docker) or macOS. ` +
				`They can set "sandbox": {"allowUnsandboxed": true} in the config to run approved tools with all their own rights.`),
	}, nil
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

// take gives a worker that is ready for a job, and starts the next.
func (p *pool) take() (*worker, error) {
	defer p.pending.Go(func() {
		// If this fails, the next take starts its own and reports why.
		if next, err := p.launcher.launch(); err == nil {
			select {
			case p.spare <- next:
			default:
				next.discard()
			}
		}
	})
	select {
	case ready := <-p.spare:
		if ready.alive() {
			return ready, nil
		}
		ready.discard()
	default:
	}
	return p.launcher.launch()
}

func (p *pool) close() {
	p.pending.Wait()
	select {
	case unused := <-p.spare:
		unused.discard()
	default:
	}
	p.launcher.close()
}
