package jq

import (
	"fmt"
	"os"
	"syscall"
)

// memoryLimiter gives a function that has the kernel refuse memory well past an
// allowance. It stops the single huge allocation that the watcher would only
// see once it was being filled. Where that cannot be had, the watcher remains.
func memoryLimiter() func(allowed uint64) {
	// If the machine runs short all the same, this process is the one to lose.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0o600)
	var limit syscall.Rlimit
	var reservedPages uint64
	status, _ := os.ReadFile("/proc/self/statm")
	if _, err := fmt.Sscan(string(status), &reservedPages); err != nil || syscall.Getrlimit(syscall.RLIMIT_AS, &limit) != nil {
		return func(uint64) {}
	}
	_ = syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{})
	// The limit is on address space, of which the runtime takes more than it fills.
	const slack = 512 << 20
	reserved := reservedPages*uint64(os.Getpagesize()) + slack //nolint:gosec // positive
	var largest uint64
	return func(allowed uint64) {
		// It only rises, since the runtime never gives address space back.
		if allowed > largest {
			largest, limit.Cur = allowed, min(reserved+2*allowed, limit.Max)
			_ = syscall.Setrlimit(syscall.RLIMIT_AS, &limit)
		}
	}
}
