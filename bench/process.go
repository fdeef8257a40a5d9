package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"

	"toolcrib/internal/wire"
)

// process is a child that answers lines on its standard streams.
type process struct {
	cmd *exec.Cmd
	in  io.Writer
	out *wire.LineReader
	// stop ends the input, and waits for the child to exit.
	stop func()
}

// start starts a child, which is stopped after the part if not before.
func (l *lab) start(cmd *exec.Cmd) (*process, error) {
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	cmd.Stderr = os.Stderr
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{cmd: cmd, in: in, out: wire.NewLineReader(out, wire.MaxMessageBytes)}
	p.stop = sync.OnceFunc(func() {
		_ = in.Close()
		defer time.AfterFunc(10*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait() // its answers are what counts
	})
	l.afterPart(p.stop)
	return p, nil
}

func (p *process) send(line []byte) error {
	_, err := p.in.Write(line)
	return err
}

// exchange sends a line, and times the next one that comes back.
func (p *process) exchange(line []byte) (answer []byte, took time.Duration, err error) {
	start := time.Now()
	if err = p.send(line); err == nil {
		answer, err = p.out.Next()
	}
	if took = time.Since(start); err != nil {
		err = fmt.Errorf("%s: %w", p.cmd, err)
	}
	return answer, took, err
}

// resident is the child's resident memory in bytes, mapped files included.
func (p *process) resident() (int, error) {
	output, err := exec.Command("ps", "-o", "rss=", "-p", strconv.Itoa(p.cmd.Process.Pid)).Output()
	if err != nil {
		return 0, fmt.Errorf("ps: %w", err)
	}
	kibibytes, err := strconv.Atoi(string(bytes.TrimSpace(output)))
	return kibibytes << 10, err
}

// environment is ours without the settings of toolcrib, and with more.
func environment(more ...string) []string {
	var kept []string
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "TOOLCRIB_") && !strings.HasPrefix(variable, "TOOLHUB_") {
			kept = append(kept, variable)
		}
	}
	return append(kept, more...)
}
