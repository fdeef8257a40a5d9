package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/proc"
	"toolcrib/internal/wire"
)

// stopGrace is how long a server gets to exit when its input closes, and again after SIGTERM.
const stopGrace = 700 * time.Millisecond

var errExited = errors.New("exited")

// stdio is a child process that speaks one message a line.
type stdio struct {
	session       *Session
	tree          *proc.Tree
	input, output *os.File
	stderr        *stderr
	outbox        chan outgoing
}

type outgoing struct {
	message *wire.Message
	written chan error
}

func startStdio(s *Session) (*stdio, error) {
	server := s.opts.Server
	cmd, err := proc.Command(server.Command, server.Args, proc.Environment(server.Env), server.Cwd)
	if err != nil {
		return nil, cannotStart(s, err)
	}
	t := &stdio{session: s, stderr: &stderr{session: s}, outbox: make(chan outgoing)}
	theirInput, input, err := os.Pipe()
	if err != nil {
		return nil, cannotStart(s, err)
	}
	defer theirInput.Close()
	output, theirOutput, err := os.Pipe()
	if err != nil {
		return nil, cannotStart(s, errors.Join(err, input.Close()))
	}
	defer theirOutput.Close()
	widen(input)
	widen(output)
	t.input, t.output = input, output
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirInput, theirOutput, t.stderr
	if t.tree, err = proc.Start(cmd); err != nil {
		return nil, cannotStart(s, errors.Join(err, input.Close(), output.Close()))
	}
	go t.read()
	go t.write()
	return t, nil
}

func cannotStart(s *Session, err error) error {
	return catalog.Errorf(catalog.Unavailable, "%s cannot start: %w", s.opts.Name, err).WithHint("%s", catalog.HintOf(err))
}

// send hands the message to the writer, because a write to a server that has
// stopped reading cannot be given up halfway.
func (t *stdio) send(ctx context.Context, m *wire.Message, _ *exchange) error {
	out := outgoing{m, make(chan error, 1)}
	select {
	case t.outbox <- out:
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-t.session.Done():
		return t.session.notDelivered(t.session.Err())
	}
	select {
	case err := <-out.written:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (t *stdio) write() {
	lines := wire.NewLineWriter(t.input)
	for {
		select {
		case out := <-t.outbox:
			err := lines.Write(out.message)
			if err != nil {
				// Let the reader pass on the last answers and learn the exit status.
				Sleep(t.session.life, 2*stopGrace)
				t.session.end(fmt.Errorf("closed its input or %w", errExited))
				err = t.session.notDelivered(t.session.Err())
			}
			out.written <- err
		case <-t.session.Done():
			return
		}
	}
}

func (t *stdio) read() {
	s := t.session
	for lines := wire.NewLineReader(t.output, wire.MaxMessageBytes); ; {
		line, err := lines.Next()
		if errors.Is(err, wire.ErrTooLarge) {
			s.logf("skipped a line: %v", err)
			s.refused(err, nil)
		} else if err != nil {
			break
		} else if !s.receive(line, nil) {
			t.noise(line)
		}
	}
	s.expired.Store(true)
	select {
	case <-t.tree.Done():
		status := "exit status 0"
		if err := t.tree.Wait(); err != nil {
			status = err.Error()
		}
		s.end(fmt.Errorf("%w (%s)%s", errExited, status, t.stderr.lastWords()))
	case <-time.After(stopGrace):
		s.end(fmt.Errorf("closed its output or %w%s", errExited, t.stderr.lastWords()))
	}
}

// noise logs a line that is no message. A server that printed something
// without a newline has a message at the end of it.
func (t *stdio) noise(line []byte) {
	for _, opening := range []string{`{"jsonrpc"`, `{"result"`, `{"id"`} {
		if at := bytes.Index(line, []byte(opening)); at > 0 && wire.Check(line[at:]) == nil && t.session.receive(line[at:], nil) {
			line = line[:at]
			break
		}
	}
	t.session.opts.Log(string(line[:min(len(line), maxLogLine)]))
}

func looksLikeMessage(frame []byte) bool {
	return bytes.HasPrefix(frame, []byte("{")) && bytes.Contains(frame, []byte(`"jsonrpc"`))
}

func (t *stdio) close() {
	t.tree.Stop(stopGrace, func() { _ = t.input.Close() })
	_ = t.output.Close()
	t.stderr.flush()
}
