package sandbox

import (
	"fmt"
	"os"
	"strings"
	"time"
)

const watchInterval = 20 * time.Millisecond

func usageOf(pid int) usage {
	// A process that is gone reads as empty, and uses nothing.
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	traffic, _ := os.ReadFile(fmt.Sprintf("/proc/%d/io", pid))
	field := func(text []byte, name string) (value int64) {
		_, rest, _ := strings.Cut(string(text), "\n"+name+":")
		_, _ = fmt.Sscan(rest, &value)
		return value
	}
	return usage{memory: field(status, "RssAnon") << 10, threads: field(status, "Threads"), written: field(traffic, "wchar")}
}
