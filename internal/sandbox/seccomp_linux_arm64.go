package sandbox

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_AARCH64

// olderPermits is empty: this architecture never had the older calls.
func olderPermits() []permit { return nil }
