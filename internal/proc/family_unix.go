//go:build unix

package proc

import (
	"bytes"
	"crypto/rand"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// markVariable is inherited by descendants, and so finds those that left both
// the child's session and their parent.
const markVariable = "TOOLCRIB_PROCESS_TREE"

// process is a row of the system's process table.
type process struct {
	pid, parent, session int
	// born orders processes, and tells one from a later one with the same pid.
	born uint64
}

// family finds a child's descendants: by session, by ancestry and by mark.
type family struct {
	leader int
	born   uint64
	mark   string
	warden *warden

	mu    sync.Mutex
	known map[int]uint64
}

func startFamily(cmd *exec.Cmd) (*family, error) {
	f := &family{mark: rand.Text()}
	cmd.Env = append(cmd.Environ(), markVariable+"="+f.mark)
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setsid, cmd.SysProcAttr.Setpgid = true, false
	var err error
	if f.warden, err = startWarden(f.mark); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		f.warden.dismiss()
		return nil, err
	}
	f.leader = cmd.Process.Pid
	if leader, ok := inspect(f.leader); ok {
		f.born = leader.born
	}
	f.warden.guard(f.leader, f.born)
	return f, nil
}

// note gives the living members, and remembers them in case they are orphaned.
func (f *family) note() []int {
	f.mu.Lock()
	defer f.mu.Unlock()
	mark := []byte(markVariable + "=" + f.mark)
	children := map[int][]process{}
	var found []process
	for _, p := range processes() {
		if p.born < f.born {
			continue
		}
		born, known := f.known[p.pid]
		if (known && born == p.born) || (f.leader > 0 && p.session == f.leader) || bytes.Contains(environment(p.pid), mark) {
			found = append(found, p)
		} else {
			children[p.parent] = append(children[p.parent], p)
		}
	}
	f.known = map[int]uint64{}
	var pids []int
	for i := 0; i < len(found); i++ {
		p := found[i]
		f.known[p.pid], pids = p.born, append(pids, p.pid)
		found = append(found, children[p.pid]...)
	}
	return pids
}

// end gives the members grace to obey SIGTERM, then kills them.
func (f *family) end(grace time.Duration) {
	// A process that is stuck in the kernel dies when it comes out; we do not wait for that.
	const killTime = 2 * time.Second
	members := f.note()
	if grace > 0 {
		signal(members, syscall.SIGTERM)
		for deadline := time.Now().Add(grace); len(members) > 0 && time.Now().Before(deadline); members = f.note() {
			time.Sleep(20 * time.Millisecond)
		}
	}
	if f.leader > 0 {
		// One signal to the group cannot be outrun by forking, and needs no process table.
		_ = syscall.Kill(-f.leader, syscall.SIGKILL)
	}
	for deadline := time.Now().Add(killTime); len(members) > 0 && time.Now().Before(deadline); members = f.note() {
		signal(members, syscall.SIGKILL)
		time.Sleep(time.Millisecond)
	}
	f.warden.dismiss()
}

func signal(pids []int, sig syscall.Signal) {
	for _, pid := range pids {
		_ = syscall.Kill(pid, sig) // it may have exited since
	}
}

func setCommandLine(*exec.Cmd, string) {}
