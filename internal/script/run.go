package script

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"toolcrib/internal/catalog"
	"toolcrib/internal/proc"
	"toolcrib/internal/wire"
)

// Secrets is a script's way to the stored secrets.
type Secrets struct {
	// Stored gives those that belong to scripts.
	Stored func() (map[string]string, error)
	// Redact takes every known secret out of a text.
	Redact func(string) string
}

// Run runs the script at path, as it is saved now. A script that fails gives
// an error result; an error means that it did not run to its end.
func Run(ctx context.Context, path string, arguments json.RawMessage, secrets Secrets) (catalog.Result, error) {
	s, err := load(path)
	if err != nil {
		return nil, catalog.Errorf(catalog.Unavailable, "%s cannot be run: %w", path, err).WithHint("%s", catalog.HintOf(err))
	}
	file := path
	if s.needsCopy {
		if file, err = s.runnableCopy(); err != nil {
			return nil, err
		}
		defer os.Remove(file)
	}
	cmd, err := s.command(file, s.withPlainIntegers(wire.AsObject(arguments)), secrets)
	if err != nil {
		return nil, err
	}
	return s.run(ctx, cmd, &tailBuffer{redact: secrets.Redact})
}

func (s *script) command(file string, given wire.Object, secrets Secrets) (*exec.Cmd, error) {
	program, err := s.program(file)
	if err != nil {
		return nil, err
	}
	words, err := s.commandLine(given)
	if err != nil {
		return nil, err
	}
	if err := checkCommandLine(words); err != nil {
		return nil, err
	}
	env, err := s.environment(secrets)
	if err != nil {
		return nil, err
	}
	filled := s.withDefaults(given)
	if err := s.addArgumentVariables(env, filled); err != nil {
		return nil, err
	}
	cmd, err := proc.Command(program[0], append(program[1:], words...), proc.Environment(env), filepath.Dir(s.path))
	if err != nil {
		return nil, err
	}
	// On one line, so that a shell's "read" gets it all.
	var input bytes.Buffer
	if err := json.Compact(&input, filled.JSON()); err != nil {
		return nil, err
	}
	input.WriteByte('\n')
	cmd.Stdin = &input
	return cmd, nil
}

func (s *script) environment(secrets Secrets) (map[string]string, error) {
	env := map[string]string{"PWD": filepath.Dir(s.path), "PYTHONUTF8": "1", "PYTHONDONTWRITEBYTECODE": "1"}
	for _, assignment := range s.assignments {
		name, value, _ := strings.Cut(assignment, "=")
		env[name] = value
	}
	for _, name := range s.variables {
		if value, set := os.LookupEnv(name); set {
			env[name] = value
		}
	}
	if len(s.secrets) == 0 {
		return env, nil
	}
	stored, err := secrets.Stored()
	if err != nil {
		return nil, err
	}
	for _, name := range s.secrets {
		if env[name] = stored[name]; env[name] == "" {
			return nil, catalog.Errorf(catalog.Unavailable, "%s needs the secret %s, which is not set", filepath.Base(s.path), name).
				WithHint("A person can set it with: toolcrib secret set %s %s", Server, name)
		}
	}
	return env, nil
}

func (s *script) run(ctx context.Context, cmd *exec.Cmd, stderr *tailBuffer) (catalog.Result, error) {
	name, timeout := filepath.Base(s.path), cmp.Or(s.timeout, defaultTimeout)
	running, stop := context.WithTimeout(ctx, timeout)
	defer stop()
	stdout := &boundedBuffer{overflow: stop}
	cmd.Stdout, cmd.Stderr = stdout, stderr
	err := proc.Run(running, cmd)
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case stdout.full:
		return nil, catalog.Errorf(catalog.Failed, "%s printed more than %d MB and was stopped", name, maxOutput>>20).
			WithHint("Have it write to a file, and print the file's path.")
	case err == nil:
		return resultOf(stdout.data), nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case running.Err() != nil:
		return nil, catalog.Errorf(catalog.TimedOut, "%s timed out after %s and was stopped%s", name, timeout, stderr.quoted()).
			WithHint(`To allow more, put a line such as "@timeout 10m" in its header.`)
	case exited:
		return failureOf(name, exit, stdout.data, stderr), nil
	}
	return nil, catalog.Errorf(catalog.Unavailable, "%s could not be started: %w", name, err)
}
