//go:build amd64 || arm64

package sandbox

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// forker gets its workers from a warm Python process: crib_forkserver.py.
type forker struct {
	python *python
	plan   plan

	mu      sync.Mutex
	control *net.UnixConn
	gone    chan struct{} // closed when the server has exited
}

func openForker(python *python, p plan) (launcher, error) {
	f := &forker{python: python, plan: p}
	return f, f.start()
}

func (f *forker) start() (err error) {
	if f.plan.Root, err = os.MkdirTemp("", "toolcrib-sandbox-"); err != nil {
		return err
	}
	root, hidden := f.plan.Root, f.plan.PrivateScratch != ""
	defer func() {
		// Once the server has moved into its own file system, the mount point can go.
		if err != nil || hidden {
			_ = os.Remove(root)
		}
	}()
	control, theirs, err := socketPair(unix.SOCK_SEQPACKET)
	if err != nil {
		return err
	}
	var complaint bytes.Buffer
	cmd := f.python.command()
	cmd.Stdin = bytes.NewReader(bootOrder(f.plan, append(workerModules(), "crib_confine", "crib_forkserver")...))
	cmd.Dir, cmd.Stderr, cmd.ExtraFiles = "/", &complaint, []*os.File{theirs}
	// A session of its own leaves it no terminal to read from or type into.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if hidden {
		cmd.SysProcAttr.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET | unix.CLONE_NEWIPC
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	err = cmd.Start()
	theirs.Close()
	if err != nil {
		control.Close()
		return err
	}
	gone := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		removeScratch(root)
		close(gone)
	}()
	if _, err := awaitSender(control); err != nil {
		_ = cmd.Process.Kill()
		<-gone
		control.Close()
		return fmt.Errorf("start Python: %s", cmp.Or(lastLine(complaint.String()), err.Error()))
	}
	f.control, f.gone = control, gone
	return nil
}

func (f *forker) close() {
	f.control.Close()
	<-f.gone
}

// request asks for a worker, of a new server if the last one was killed.
func (f *forker) request(files ...*os.File) (scratch string, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	select {
	case <-f.gone:
		f.control.Close()
		if err := f.start(); err != nil {
			return "", err
		}
	default:
	}
	if f.plan.PrivateScratch == "" {
		if scratch, err = os.MkdirTemp(f.plan.Root, ""); err != nil {
			return "", err
		}
	}
	descriptors := make([]int, len(files))
	for i, file := range files {
		descriptors[i] = int(file.Fd()) // Fd also makes it blocking, as Python expects
	}
	_, _, err = f.control.WriteMsgUnix([]byte(cmp.Or(scratch, "-")), unix.UnixRights(descriptors...), nil)
	return scratch, err
}

func (f *forker) launch() (w *worker, err error) {
	channel, theirChannel, err := socketPair(unix.SOCK_STREAM)
	if err != nil {
		return nil, err
	}
	prints, theirPrints, errPrints := os.Pipe()
	report, theirReport, errReport := os.Pipe()
	w = &worker{input: channel, output: channel}
	if err = errors.Join(errPrints, errReport); err == nil {
		w.scratch, err = f.request(theirChannel, theirPrints, theirReport)
	}
	closeAll(theirChannel, theirPrints, theirReport)
	if err == nil {
		w.pid, err = awaitSender(channel)
	}
	if err != nil {
		channel.Close()
		closeAll(prints, report)
		return nil, fmt.Errorf("fork a worker: %w", err)
	}
	// This holds a pidfd, so a late kill cannot reach another process with the same id.
	process, _ := os.FindProcess(w.pid)
	w.kill = func() { _ = process.Kill() }
	w.wait = sync.OnceValue(func() string {
		defer report.Close()
		defer process.Release() //nolint:errcheck // cannot fail on Linux
		status, _ := io.ReadAll(report)
		return describeExit(string(status))
	})
	return w, w.greet(prints)
}

func describeExit(report string) string {
	number, err := strconv.ParseUint(report, 10, 32)
	switch status := syscall.WaitStatus(number); {
	case err != nil:
		return "its parent was killed"
	case status.Signaled():
		return "signal: " + status.Signal().String()
	default:
		return "exit status " + strconv.Itoa(status.ExitStatus())
	}
}

// socketPair gives our end, which learns who sends to it, and a child's end.
func socketPair(kind int) (*net.UnixConn, *os.File, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, kind|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "sandbox"), os.NewFile(uintptr(pair[1]), "sandbox")
	defer ours.Close()
	var conn net.Conn
	if err = unix.SetsockoptInt(pair[0], unix.SOL_SOCKET, unix.SO_PASSCRED, 1); err == nil {
		conn, err = net.FileConn(ours)
	}
	if err != nil {
		theirs.Close()
		return nil, nil, err
	}
	return conn.(*net.UnixConn), theirs, nil
}

// awaitSender reads one byte, and gives its sender's process id as this namespace knows it.
func awaitSender(conn *net.UnixConn) (int, error) {
	defer time.AfterFunc(startTimeout, func() { conn.Close() }).Stop()
	extra := make([]byte, unix.CmsgSpace(unix.SizeofUcred))
	n, extraLength, _, _, err := conn.ReadMsgUnix(make([]byte, 1), extra)
	if err != nil {
		return 0, err
	}
	messages, err := unix.ParseSocketControlMessage(extra[:extraLength])
	if err != nil || n == 0 || len(messages) == 0 {
		return 0, errors.Join(err, io.ErrUnexpectedEOF)
	}
	sender, err := unix.ParseUnixCredentials(&messages[0])
	if err != nil || sender.Pid <= 0 {
		return 0, errors.Join(err, errors.New("the sender is unknown"))
	}
	return int(sender.Pid), nil
}
