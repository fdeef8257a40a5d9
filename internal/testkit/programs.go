// Package testkit helps tests use toolcrib as its users do: the built binary, a
// home of its own, real servers and a real client.
package testkit

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// Missing skips a test that lacks a program or a download. In CI it fails instead.
func Missing(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}

// Need gives the path of a program, or skips the test; see Missing.
func Need(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		Missing(t, "%s is not installed", program)
	}
	return path
}

// These are read before any test changes the working folder or HOME.
var (
	startDir, _  = os.Getwd()
	startEnv     = os.Environ()
	userCache, _ = os.UserCacheDir()
)

// Root is the folder that holds go.mod.
func Root(t testing.TB) string {
	t.Helper()
	for dir := startDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Fatal("no go.mod above " + startDir)
	return ""
}

// Cache gives a folder that outlasts test runs, for what is slow to install.
func Cache(elements ...string) string {
	base := userCache
	if base == "" {
		base = os.TempDir()
	}
	return filepath.Join(append([]string{base, "toolcrib-tests"}, elements...)...)
}

// Binary builds toolcrib as it is released, and gives its path.
func Binary(t testing.TB) string { return Build(t, "toolcrib/cmd/toolcrib") }

var built sync.Map // import path to func() error

// Build builds a main package, once for all test processes, and gives its path.
func Build(t testing.TB, importPath string) string {
	t.Helper()
	root := Root(t)
	path := filepath.Join(root, ".cache", "bin", filepath.Base(importPath))
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	build, _ := built.LoadOrStore(importPath, sync.OnceValue(func() error {
		return locked(path, func() error { return run(root, []string{"CGO_ENABLED=0"}, "go", "build", "-o", path, importPath) })
	}))
	if err := build.(func() error)(); err != nil {
		t.Fatal(err)
	}
	return path
}

// Npm installs pinned npm packages ("name@1.2.3") on first use, and gives the path of one of their programs.
func Npm(t testing.TB, program string, packages ...string) string {
	t.Helper()
	npm := Need(t, "npm")
	dir := install(t, "npm", packages, func(dir string) error {
		return run(dir, nil, npm, append([]string{"install", "--no-audit", "--no-fund", "--prefix", dir}, packages...)...)
	})
	return filepath.Join(dir, "node_modules", ".bin", program)
}

// PyPI installs pinned Python packages ("name==1.2.3") into an environment of their
// own on first use, and gives the path of one of its programs, such as "python".
func PyPI(t testing.TB, program string, packages ...string) string {
	t.Helper()
	uv := Need(t, "uv")
	dir := install(t, "pypi", packages, func(dir string) error {
		if err := run(dir, nil, uv, "venv", "--quiet", "--no-project", "--allow-existing", "--python", ">=3.10", dir); err != nil {
			return err
		}
		return run(dir, nil, uv, append([]string{"pip", "install", "--quiet", "--compile-bytecode", "--python", dir}, packages...)...)
	})
	if runtime.GOOS == "windows" {
		return filepath.Join(dir, "Scripts", program+".exe")
	}
	return filepath.Join(dir, "bin", program)
}

func install(t testing.TB, registry string, packages []string, into func(dir string) error) string {
	t.Helper()
	sum := sha256.Sum256([]byte(strings.Join(packages, " ")))
	dir := Cache(registry, hex.EncodeToString(sum[:6]))
	marker := filepath.Join(dir, ".installed")
	err := locked(dir, func() error {
		if _, err := os.Stat(marker); err == nil {
			return nil
		}
		if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o755)); err != nil {
			return err
		}
		if err := into(dir); err != nil {
			return err
		}
		return os.WriteFile(marker, nil, 0o644)
	})
	if err != nil {
		Missing(t, "cannot install %s: %v", packages, err)
	}
	return dir
}

func locked(path string, do func() error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	guard := flock.New(path + ".lock")
	if err := guard.Lock(); err != nil {
		return err
	}
	defer guard.Close()
	return do()
}

func run(dir string, env []string, program string, args ...string) error {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = dir, append(append([]string{}, startEnv...), env...)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return nil
}
