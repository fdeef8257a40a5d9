package crib

import (
	"cmp"
	"context"
	"slices"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/store"
)

// Report is the outcome of a use that did not pass through the door.
type Report struct {
	Tool, Task string
	Success    bool
	Duration   time.Duration
	Notes      string
	// At is now if it is zero.
	At time.Time
	// ImportID, unless 0, keeps a line of an imported log from counting twice.
	ImportID int64
}

// Record logs reports and learns from them as from calls. They are on disk, and
// count in the next search, when it returns. It gives how many were new.
func (c *Crib) Record(ctx context.Context, caller catalog.Caller, reports ...Report) (added int, err error) {
	entries := map[string]*catalog.Entry{}
	for _, report := range reports {
		if entries[report.Tool] == nil {
			if entries[report.Tool], err = c.lookUp(ctx, caller, report.Tool); err != nil {
				return 0, err
			}
			if err := c.refuseAnyDenied(caller, entries[report.Tool]); err != nil {
				return 0, err
			}
		}
	}
	if err := c.flushCalls(ctx); err != nil { // outcomes count in the order that they happened
		return 0, storeError(err)
	}
	// Large batches rewrite each memory less often; small ones let other writers in.
	for batch := range slices.Chunk(reports, 20_000) {
		calls := make([]store.Call, len(batch))
		for i, r := range batch {
			entry := entries[r.Tool]
			calls[i] = store.Call{
				At: cmp.Or(r.At, time.Now()), Caller: caller.ID, Client: caller.Client, Entry: entry.Name, Kind: entry.Kind, Outcome: catalog.Failed,
				Error: c.taskText(r.Notes), Duration: r.Duration, Task: c.taskText(r.Task), Reported: true, ImportID: r.ImportID,
			}
			if r.Success {
				calls[i].Outcome = catalog.OK
			}
		}
		some, err := c.addCalls(ctx, calls)
		if added += some; err != nil {
			return added, storeError(err)
		}
	}
	c.absorbLessons(ctx)
	return added, nil
}
