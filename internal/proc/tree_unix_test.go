//go:build unix

package proc

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"
)

// stubborn ignores signals and prints the pids of four processes: itself, a
// child, and two that slip away as far as the system's tools let them.
const stubborn = `trap '' TERM HUP INT
away=$(command -v setsid)
sleep 600 & echo $!
$away env -i sleep 600 & echo $!
($away sleep 600 & echo $!)
echo $$
while :; do sleep 600; done`

func startReadingPids(t *testing.T, cmd *exec.Cmd, start func() error) []int {
	t.Helper()
	read, write, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer read.Close()
	cmd.Stdout = write
	if err := errors.Join(start(), write.Close()); err != nil {
		t.Fatal(err)
	}
	var pids []int
	for lines := bufio.NewScanner(read); len(pids) < 4 && lines.Scan(); {
		pid, _ := strconv.Atoi(lines.Text())
		if _, alive := inspect(pid); !alive {
			t.Fatalf("%q is not a running process", lines.Text())
		}
		pids = append(pids, pid)
	}
	if len(pids) < 4 {
		t.Fatalf("got only the pids %v", pids)
	}
	return pids
}

func wantGone(t *testing.T, within time.Duration, pids ...int) {
	t.Helper()
	deadline := time.Now().Add(within)
	for _, pid := range pids {
		for _, alive := inspect(pid); alive; _, alive = inspect(pid) {
			if time.Now().After(deadline) {
				t.Fatalf("process %d of %v is still running", pid, pids)
			}
			time.Sleep(10 * time.Millisecond)
		}
	}
}

func TestStopLeavesNothing(t *testing.T) {
	cmd := exec.Command("sh", "-c", stubborn)
	var tree *Tree
	pids := startReadingPids(t, cmd, func() (err error) {
		tree, err = Start(cmd)
		return err
	})
	tree.Stop(50*time.Millisecond, func() {})
	wantGone(t, 0, append(pids, tree.family.warden.cmd.Process.Pid)...)
}

func TestKilledParentLeavesNothing(t *testing.T) {
	if os.Getenv("BE_THE_PARENT") != "" {
		cmd := exec.Command("sh", "-c", stubborn)
		cmd.Stdout = os.Stdout
		t.Fatal(Run(t.Context(), cmd))
	}
	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), "BE_THE_PARENT=1")
	pids := startReadingPids(t, parent, parent.Start)
	_ = parent.Process.Kill()
	_ = parent.Wait()
	wantGone(t, 30*time.Second, pids...)
}

func TestRunEndsWithTheChild(t *testing.T) {
	var out bytes.Buffer
	cmd := exec.Command("sh", "-c", "cat; sleep 600 & echo $! >&2; exit 3")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader("pid "), &out, &out
	if exit, ok := errors.AsType[*exec.ExitError](Run(t.Context(), cmd)); !ok || exit.ExitCode() != 3 {
		t.Errorf("Run = %v, want exit status 3", exit)
	}
	pid, err := strconv.Atoi(strings.TrimSpace(strings.TrimPrefix(out.String(), "pid ")))
	if err != nil {
		t.Fatalf("output %q", out.String())
	}
	wantGone(t, 0, pid)
}

func TestRunStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	cmd := exec.Command("sh", "-c", stubborn)
	if err := Run(ctx, cmd); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("Run = %v", err)
	}
	wantGone(t, 0, cmd.Process.Pid)
}
