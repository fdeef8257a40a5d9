package sandbox

import (
	"errors"
	"os"
	"sync"

	"toolcrib/internal/proc"
)

// spawner starts a new interpreter for each worker, where there is no fork server.
type spawner struct {
	python *python
	// wrapper, unless nil, gives the command that confines the one after it.
	wrapper func(scratch string) []string
}

func (spawner) close() {}

func (s spawner) launch() (*worker, error) {
	scratch, err := os.MkdirTemp("", "toolcrib-call-")
	if err != nil {
		return nil, err
	}
	var wrapper []string
	if s.wrapper != nil {
		wrapper = s.wrapper(scratch)
	}
	cmd := s.python.command(wrapper...)
	cmd.Dir = scratch
	cmd.Env = append(cmd.Env, "HOME="+scratch, "TMPDIR="+scratch)

	stdin, input, errInput := os.Pipe()
	output, stdout, errOutput := os.Pipe()
	prints, stderr, errPrints := os.Pipe()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
	var tree *proc.Tree
	if err = errors.Join(errInput, errOutput, errPrints); err == nil {
		tree, err = proc.Start(cmd)
	}
	closeAll(stdin, stdout, stderr)
	if err != nil {
		closeAll(input, output, prints)
		removeScratch(scratch)
		return nil, err
	}
	w := &worker{
		pid: tree.Pid(), scratch: scratch, input: input, output: output, kill: tree.Kill,
		wait: sync.OnceValue(func() string {
			_ = tree.Wait()
			return cmd.ProcessState.String()
		}),
	}
	// A failed write means that Python has died, and greet says why.
	_, _ = input.Write(bootOrder(nil, workerModules()...))
	return w, w.greet(prints)
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close() // Close accepts a nil file
	}
}
