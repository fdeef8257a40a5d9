//go:build unix

package proc

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"
)

// A warden is a shell that waits on a pipe which only this process holds. If
// the pipe closes, this process has died, and the warden runs the same binary
// once more to end the tree. Waiting as a shell costs a tenth of the memory.
// A nil warden does nothing.
type warden struct {
	cmd    *exec.Cmd
	orders io.WriteCloser
}

const (
	sweepFlag    = "--end-process-tree"
	wardenScript = `trap '' HUP INT TERM; read -r leader born; read -r _; "$SELF" ` + sweepFlag +
		` "$leader" "$born" "$MARK" || kill -s KILL -- "-$leader"`
	sweepGrace = 500 * time.Millisecond
)

// The sweep is answered here, not in main, so that it works in every binary
// that starts a tree, tests included.
func init() {
	if len(os.Args) != 5 || os.Args[1] != sweepFlag || os.Args[4] == "" {
		return
	}
	// Both are empty if we died before the child started; the mark is then enough.
	leader, _ := strconv.Atoi(os.Args[2])
	born, _ := strconv.ParseUint(os.Args[3], 10, 64)
	(&family{leader: leader, born: born, mark: os.Args[4]}).end(sweepGrace)
	os.Exit(0)
}

func startWarden(mark string) (*warden, error) {
	self, _ := os.Executable() // without it the warden still kills the process group
	cmd := exec.Command("/bin/sh", "-c", wardenScript)
	cmd.Env, cmd.Dir = []string{"SELF=" + self, "MARK=" + mark}, "/"
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	orders, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil //nolint:nilnil // a container without a shell ends its processes when we die
	} else if err != nil {
		return nil, fmt.Errorf("start the process that cleans up after a crash: %w", err)
	}
	return &warden{cmd: cmd, orders: orders}, nil
}

func (w *warden) guard(leader int, born uint64) {
	if w != nil {
		_, _ = fmt.Fprintln(w.orders, leader, born)
	}
}

func (w *warden) dismiss() {
	if w != nil {
		_ = w.cmd.Process.Kill()
		_ = w.cmd.Wait()
	}
}
