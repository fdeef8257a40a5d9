package proc

import (
	"io"
	"os"
	"os/exec"
	"sync"
)

// streams does the copying that os/exec would, because exec.Cmd.Wait does not
// return while any descendant holds a pipe, and so hides the child's exit.
type streams struct {
	ours, theirs []*os.File
	feed         func()
	drains       []func()
}

func plumb(cmd *exec.Cmd) (*streams, error) {
	s := &streams{}
	if _, direct := cmd.Stdin.(*os.File); cmd.Stdin != nil && !direct {
		read, write, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		source := cmd.Stdin
		cmd.Stdin, s.ours, s.theirs = read, append(s.ours, write), append(s.theirs, read)
		s.feed = func() {
			_, _ = io.Copy(write, source) // a child need not read its input
			_ = write.Close()
		}
	}
	merged := sameWriter(cmd.Stdout, cmd.Stderr)
	err := s.drain(&cmd.Stdout)
	if merged {
		cmd.Stderr = cmd.Stdout
	} else if err == nil {
		err = s.drain(&cmd.Stderr)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *streams) drain(output *io.Writer) error {
	sink := *output
	if _, direct := sink.(*os.File); sink == nil || direct {
		return nil
	}
	read, write, err := os.Pipe()
	if err != nil {
		return err
	}
	*output, s.ours, s.theirs = write, append(s.ours, read), append(s.theirs, write)
	s.drains = append(s.drains, func() {
		_, _ = io.Copy(sink, read) // a sink that has had enough breaks the child's pipe
		_ = read.Close()
	})
	return nil
}

// sameWriter is a == b, which panics for writers that cannot be compared.
func sameWriter(a, b io.Writer) bool {
	defer func() { _ = recover() }()
	return a == b
}

// copy starts the copying, and gives a channel that closes when the output has ended.
func (s *streams) copy() <-chan struct{} {
	closeAll(s.theirs)
	if s.feed != nil {
		go s.feed()
	}
	copied := make(chan struct{})
	go func() {
		var drains sync.WaitGroup
		for _, drain := range s.drains {
			drains.Go(drain)
		}
		drains.Wait()
		close(copied)
	}()
	return copied
}

func (s *streams) close() {
	closeAll(s.theirs)
	closeAll(s.ours)
}

func closeAll(files []*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
