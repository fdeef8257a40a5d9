package testkit

import "os/exec"

// AsOrdinaryUser does nothing on Windows, which has no root.
func AsOrdinaryUser(*exec.Cmd) {}
