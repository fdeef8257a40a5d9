package client

import (
	"os"

	"golang.org/x/sys/unix"
)

// widen lets a large message cross a pipe in one turn instead of several. If
// the system refuses, the pipe works as before.
func widen(pipe *os.File) {
	const size = 256 << 10
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, size) })
	}
}
