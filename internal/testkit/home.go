package testkit

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"toolcrib/internal/config"
)

// Patience is how long a test waits for anything. It is long because CI
// machines are slow; no test measures speed.
const Patience = 3 * time.Minute

// Map is a JSON object.
type Map = map[string]any

// Home is a toolcrib home of a test's own.
type Home struct {
	T   testing.TB
	Dir string
	// Env is added to the environment of every command; later entries win.
	Env []string
}

// NewHome makes a home with this config. Unless the config names a model, search
// is by keyword and nothing is downloaded; "model": "" selects the default.
func NewHome(t testing.TB, cfg Map) *Home {
	t.Helper()
	base := t.TempDir()
	h := &Home{T: t, Dir: filepath.Join(base, "home")}
	h.Env = []string{"TOOLCRIB_HOME=" + h.Dir, "TOOLCRIB_MODELS=" + filepath.Join(base, "models"), "TOOLCRIB_KEYRING=off"}
	if err := os.Mkdir(h.Dir, 0o700); err != nil {
		t.Fatal(err)
	}
	h.SetConfig(cfg)
	return h
}

// SetConfig replaces the config; see NewHome.
func (h *Home) SetConfig(cfg Map) {
	h.T.Helper()
	// Any free port for the admin UI, so that tests keep off the user's own.
	whole := Map{"model": "none", "ui": Map{"address": "127.0.0.1:0"}}
	maps.Copy(whole, cfg)
	doc, err := json.MarshalIndent(whole, "", "  ")
	if err != nil {
		h.T.Fatal(err)
	}
	h.Write("config.json", string(doc))
}

// Write puts a file into the home, such as "scripts/hello.sh", and gives its path.
func (h *Home) Write(name, content string) string {
	h.T.Helper()
	path := filepath.Join(h.Dir, filepath.FromSlash(name))
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), config.WriteFile(path, []byte(content), 0o600)); err != nil {
		h.T.Fatal(err)
	}
	return path
}

// Command prepares the built binary to run in this home. It is killed when the
// test's clean-ups, which may end it gently, are over.
func (h *Home) Command(args ...string) *exec.Cmd {
	h.T.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	h.T.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, Binary(h.T), args...)
	inherited := slices.DeleteFunc(os.Environ(), func(pair string) bool { return strings.HasPrefix(pair, "TOOLCRIB_") })
	cmd.Env, cmd.Dir, cmd.WaitDelay = append(inherited, h.Env...), filepath.Dir(h.Dir), 5*time.Second
	return cmd
}

// Output is what a command did.
type Output struct {
	Stdout, Stderr string
	Status         int
}

// Try runs a command with this standard input, whether or not it succeeds.
func (h *Home) Try(stdin string, args ...string) Output {
	h.T.Helper()
	var stdout, stderr bytes.Buffer
	cmd := h.Command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Start(); err != nil {
		h.T.Fatal(err)
	}
	stuck := time.AfterFunc(Patience, func() { _ = cmd.Process.Kill() })
	_ = cmd.Wait() // the status says how it ended
	if !stuck.Stop() {
		h.T.Fatalf("toolcrib %s did not end\n%s", strings.Join(args, " "), stderr.String())
	}
	return Output{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Run runs a command that must succeed, and gives its standard output.
func (h *Home) Run(args ...string) string {
	h.T.Helper()
	out := h.Try("", args...)
	if out.Status != 0 {
		h.T.Fatalf("toolcrib %s: status %d\n%s%s", strings.Join(args, " "), out.Status, out.Stdout, out.Stderr)
	}
	return out.Stdout
}

// Fail runs a command that must fail, and gives all that it printed.
func (h *Home) Fail(args ...string) string {
	h.T.Helper()
	out := h.Try("", args...)
	if out.Status == 0 {
		h.T.Fatalf("toolcrib %s succeeded, want a failure\n%s", strings.Join(args, " "), out.Stdout)
	}
	return out.Stdout + out.Stderr
}

// Eventually waits until a condition holds.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
	}
}

// Contains fails the test unless text has every one of the parts.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

// Lacks fails the test if text has any of the parts.
func Lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("want no %q in:\n%s", part, text)
		}
	}
}
