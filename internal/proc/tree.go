// Package proc starts other programs safely: found under a bare PATH, with an
// environment that holds none of our secrets, and so that no descendant
// outlives a stop or the death of this process.
package proc

import (
	"context"
	"os/exec"
	"sync"
	"time"
)

const (
	// flushTime lets a filter such as tee pass on what an exited child wrote.
	flushTime = 100 * time.Millisecond
	// drainTime bounds the wait for a pipe that a process beyond our reach holds open.
	drainTime = 5 * time.Second
)

// Tree is a running child and all its descendants.
type Tree struct {
	cmd    *exec.Cmd
	family *family
	exited chan struct{} // the child itself has ended
	done   chan struct{} // its output is copied too
	err    error
	ending sync.Once
}

// Start starts cmd, and waits for it in the background: use the tree's Wait,
// not the command's. When the child exits, whatever it left running is killed.
// Give cmd readers, writers or files; StdoutPipe and StderrPipe may lose output.
// Other settings of cmd.SysProcAttr are kept, but on Unix the child always
// leads a new session.
func Start(cmd *exec.Cmd) (*Tree, error) {
	streams, err := plumb(cmd)
	if err != nil {
		return nil, err
	}
	family, err := startFamily(cmd)
	if err != nil {
		streams.close()
		return nil, err
	}
	t := &Tree{cmd: cmd, family: family, exited: make(chan struct{}), done: make(chan struct{})}
	go t.watch(streams)
	return t, nil
}

func (t *Tree) watch(streams *streams) {
	copied := streams.copy()
	t.err = t.cmd.Wait()
	close(t.exited)
	if !closesWithin(copied, flushTime) {
		t.Kill()
		closesWithin(copied, drainTime)
	}
	streams.close()
	<-copied
	close(t.done)
	t.Kill()
}

// Run runs cmd to its end. If ctx ends first, it kills the tree and gives ctx's error.
func Run(ctx context.Context, cmd *exec.Cmd) error {
	t, err := Start(cmd)
	if err != nil {
		return err
	}
	select {
	case <-t.done:
		return t.err
	case <-ctx.Done():
		t.Kill()
		<-t.done
		return ctx.Err()
	}
}

// Pid is the child's process id.
func (t *Tree) Pid() int { return t.cmd.Process.Pid }

// Done is closed once the child has exited and its output has been copied.
func (t *Tree) Done() <-chan struct{} { return t.done }

// Wait waits for Done, and gives what exec.Cmd.Wait would.
func (t *Tree) Wait() error {
	<-t.done
	return t.err
}

// Kill ends every process of the tree at once.
func (t *Tree) Kill() { t.ending.Do(func() { t.family.end(0) }) }

// Stop ends the tree by steps, and returns when it is gone. It calls ask
// (to close the child's input, say) and gives the child grace to exit; then
// what is left gets SIGTERM and the same time again; then it is killed.
func (t *Tree) Stop(grace time.Duration, ask func()) {
	// A child that exits orphans its descendants, so note them while it lives.
	t.family.note()
	ask()
	closesWithin(t.exited, grace)
	t.ending.Do(func() { t.family.end(grace) })
	<-t.done
}

func closesWithin(signal <-chan struct{}, limit time.Duration) bool {
	timer := time.NewTimer(limit)
	defer timer.Stop()
	select {
	case <-signal:
		return true
	case <-timer.C:
		return false
	}
}
