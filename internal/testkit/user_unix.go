//go:build unix

package testkit

import (
	"os"
	"os/exec"
	"syscall"
)

// AsOrdinaryUser makes a command run as "nobody" when the tests run as root.
func AsOrdinaryUser(cmd *exec.Cmd) {
	const nobody = 65534
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
}
