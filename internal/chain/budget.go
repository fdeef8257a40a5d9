package chain

import (
	"errors"
	"sync"
	"sync/atomic"
)

// budget counts what a run and the runs inside it have used.
type budget struct {
	calls, bytes atomic.Int64
	// shaping makes transforms take turns: what one makes can be counted only afterwards.
	shaping sync.Mutex
}

// add counts bytes that are kept, or given back.
func (b *budget) add(bytes int) error {
	if b.bytes.Add(int64(bytes)) > MaxBytes && bytes > 0 {
		return tooLarge()
	}
	return nil
}

// claim is the room that one call's arguments, or one loop's list, take while they are in use.
type claim struct {
	// from is nil where nothing runs.
	from  *budget
	bytes int
}

func (c *claim) add(bytes int) (err error) {
	if c.bytes += bytes; c.from != nil {
		err = c.from.add(bytes)
	}
	if c.bytes > MaxBytes/2 {
		return tooLarge()
	}
	return err
}

func (c *claim) release() { c.from.bytes.Add(-int64(c.bytes)) }

// errLimit marks the errors that on_error does not pass over.
var errLimit = errors.New("limit")

func tooLarge() error {
	return invalid("the chain's data is over its %w (%d MiB in all, half that for one call's arguments)", errLimit, MaxBytes>>20).
		WithHint("Ask the tools for less, or split the work over several runs.")
}

func tooManyCalls() error {
	return invalid("the chain would make more calls than its %w of %d", errLimit, MaxCalls).WithHint("Split the work over several runs.")
}
