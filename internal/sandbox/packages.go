package sandbox

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"toolcrib/internal/catalog"
	"toolcrib/internal/proc"
)

const installTimeout = 10 * time.Minute

// InStdlib reports whether a module comes with Python.
func (r *Runtime) InStdlib(ctx context.Context, module string) (found bool, err error) {
	top, _, _ := strings.Cut(module, ".")
	err = r.with(ctx, func(p *pool) error {
		found = slices.Contains(p.python.Stdlib, top)
		return nil
	})
	return found, err
}

// Install fetches PyPI packages ahead of the job that needs them.
func (r *Runtime) Install(ctx context.Context, packages ...string) error {
	return r.with(ctx, func(p *pool) error {
		_, err := p.python.install(ctx, r.options.Dir, packages)
		return err
	})
}

// install gives a folder that holds the packages and what they depend on. Each
// set has its own folder, so one that cannot be resolved harms no other. Only
// wheels are taken: unpacking one runs none of its code.
func (p *python) install(ctx context.Context, dir string, packages []string) (string, error) {
	packages = slices.Compact(slices.Sorted(slices.Values(packages)))
	sum := sha256.Sum256(fmt.Append(nil, p.Executable, packages))
	target := filepath.Join(dir, fmt.Sprintf("%s-%s-%x", p.version(), runtime.GOARCH, sum[:8]))
	if _, err := os.Stat(target); err == nil {
		return target, nil
	}
	ctx, cancel := context.WithTimeout(ctx, installTimeout)
	defer cancel()
	turn := flock.New(target + ".lock")
	if _, err := turn.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return "", err
	}
	defer turn.Close()
	if _, err := os.Stat(target); err == nil {
		return target, nil
	}
	partial := target + ".partial"
	if err := os.RemoveAll(partial); err != nil {
		return "", err
	}
	defer os.RemoveAll(partial)
	program, args := "uv", []string{"pip", "install", "--python", p.Executable, "--compile-bytecode"}
	if _, err := proc.Find(program); err != nil {
		program, args = p.Executable, []string{"-I", "-m", "pip", "install", "--no-input"}
	}
	args = slices.Concat(args, []string{"--quiet", "--only-binary", ":all:", "--target", partial, "--"}, packages)
	if _, err := runProgram(ctx, program, args...); err != nil {
		return "", catalog.Errorf(catalog.Unavailable, "%s could not be installed: %w", strings.Join(packages, ", "), err).
			WithHint("The package must be on PyPI under that name, with a wheel for Python %s, and uv or pip must be installed.", p.version())
	}
	return target, os.Rename(partial, target)
}
