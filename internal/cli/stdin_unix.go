//go:build unix

package cli

import (
	"io"
	"io/fs"
	"os"
	"syscall"
)

// polled gives standard input as a file whose reads wait in Go's poller. A read
// that waits in the kernel keeps one of the scheduler's processors for some
// milliseconds, which is as long as a search could have used it.
func polled(in io.Reader) (_ io.Reader, restore func()) {
	if in != os.Stdin || !stdinIsOwnPipe() {
		return in, func() {}
	}
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	duplicate, err := syscall.Dup(syscall.Stdin)
	if err != nil {
		return in, func() {}
	}
	syscall.CloseOnExec(duplicate)
	_ = syscall.SetNonblock(duplicate, true) // or else its reads wait in the kernel
	return os.NewFile(uintptr(duplicate), os.Stdin.Name()), func() { _ = syscall.SetNonblock(syscall.Stdin, false) }
}

// stdinIsOwnPipe is false for a socket that is an output too: writes to it
// would fail when it is full, if it did not block.
func stdinIsOwnPipe() bool {
	input, err := os.Stdin.Stat()
	if err != nil || input.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 {
		return false
	}
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if output, err := stream.Stat(); err != nil || os.SameFile(input, output) {
			return false
		}
	}
	return true
}
