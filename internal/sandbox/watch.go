package sandbox

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"time"
)

// maxWritten bounds files that were deleted but are still open, which no listing shows.
const maxWritten = 8 * maxScratchBytes

// usage is what a process takes; what the system cannot tell is 0.
type usage struct{ memory, threads, written int64 }

// watch enforces the limits that not every kernel does. Most calls end before its first look.
func (w *worker) watch(ctx context.Context, stop context.CancelCauseFunc) {
	ticks := time.NewTicker(watchInterval)
	defer ticks.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticks.C:
		}
		switch used := usageOf(w.pid); {
		case used.memory > maxMemory:
			stop(overLimit("%s", memoryLimit()))
		case used.threads > maxThreads:
			stop(overLimit("a call may have %d threads", maxThreads))
		case w.scratch != "" && (used.written > maxWritten || overflows(w.scratch)):
			stop(overLimit("%s", scratchLimit()))
		}
	}
}

// overflows reports whether a folder holds too much, or hides what it holds.
func overflows(dir string) bool {
	var files, size int64
	return nil != filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			size += info.Size()
		}
		if files++; files > maxScratchFiles || size > maxScratchBytes {
			return errors.New("full")
		}
		return nil
	})
}
