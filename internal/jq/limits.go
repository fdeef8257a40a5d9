package jq

import "time"

// The fixed bounds on one expression.
const (
	MaxSourceBytes = 32 << 10
	MaxOutputBytes = 64 << 20

	maxVariables   = 128
	maxOutputDepth = 1000
	maxWorkers     = 3
	// idleLife is how long an unused worker is kept warm.
	idleLife = time.Minute
)

// allowance is what one run may use. It grows with the data, so that honest
// work on a large value passes and a runaway on a small one ends early.
type allowance struct {
	time   time.Duration
	memory uint64
}

func allowanceFor(dataBytes int) allowance {
	return allowance{
		time:   3*time.Second + time.Duration(dataBytes>>20)*time.Second,
		memory: min(192<<20+40*uint64(dataBytes), 2<<30), //nolint:gosec // a length
	}
}
