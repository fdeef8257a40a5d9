package transfer

import (
	"bufio"
	"context"
	"io"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/crib"
	"toolcrib/internal/store"
)

// usageLine begins with the keys of toolselect's log, so that what reads one reads both.
type usageLine struct {
	Timestamp  time.Time `json:"timestamp"`
	Tool       string    `json:"tool"`
	Task       string    `json:"task"`
	Success    bool      `json:"success"`
	DurationMS float64   `json:"durationMs"`

	Outcome  catalog.Code `json:"outcome"`
	Error    string       `json:"error,omitempty"`
	Caller   string       `json:"caller"`
	Parent   string       `json:"parent,omitempty"`
	SearchID string       `json:"searchId,omitempty"`
}

// ExportUsage writes the call log as JSON Lines, the oldest call first.
func ExportUsage(ctx context.Context, c *crib.Crib, to io.Writer) error {
	out := bufio.NewWriter(to)
	err := c.EachLoggedCall(ctx, func(call store.Call) error {
		_, err := out.Write(append(c.RedactJSON(catalog.JSON(usageLine{
			Timestamp: call.At.UTC(), Tool: call.Entry, Task: call.Task, Success: call.Outcome == catalog.OK,
			DurationMS: float64(call.Duration.Microseconds()) / 1000,
			Outcome:    call.Outcome, Error: call.Error, Caller: call.Caller, Parent: call.Parent, SearchID: call.SearchID,
		})), '\n'))
		return err
	})
	if err != nil {
		return err
	}
	return out.Flush()
}
