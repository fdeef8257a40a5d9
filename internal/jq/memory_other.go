//go:build !linux

package jq

// memoryLimiter leaves the limit to the worker's own watcher.
func memoryLimiter() func(allowed uint64) { return func(uint64) {} }
