//go:build !darwin && !linux

package sandbox

import "time"

const watchInterval = 100 * time.Millisecond

func usageOf(int) usage { return usage{} }
