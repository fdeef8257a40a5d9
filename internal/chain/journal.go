package chain

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/store"
	"toolcrib/internal/wire"
)

// A durable write costs a disk sync, more than a quick chain takes altogether.
// So a run is stored only once it stops, or has lasted for storeEvery. Until
// then nobody can resume it, and so nothing can be repeated. From then on a call
// that may write is recorded before it is made.
const (
	// storeEvery is how far the stored results may lag.
	storeEvery = 200 * time.Millisecond
	// lease is how long a silent run counts as running.
	lease = 9 * time.Second
)

// The states of a call.
const (
	callStarted    = "started"
	callDone       = "done"
	callPassedOver = "passed_over" // it failed, and the chain went on
	callFailed     = "failed"
	callWithheld   = "withheld" // it is done, and its result held a secret
)

// placeSeparator follows the step's id in the place of a loop's call. No id holds it.
const placeSeparator = "\n"

var errJournal = errors.New("the run could not be recorded")

// storedRequest is what resuming a run needs besides its calls.
type storedRequest struct {
	Request
	MCPPath  bool `json:"mcp_path,omitempty"`
	ReadOnly bool `json:"read_only,omitempty"`
	// Redacted names the parts that held a secret, and must be given again.
	Redacted []string `json:"redacted,omitempty"`
}

// journal records one attempt at a run.
type journal struct {
	engine  *Engine
	id      string
	resumed bool
	// earlier holds the calls of earlier attempts, by place.
	earlier map[string]store.ChainCall
	timer   *time.Timer

	// writing makes writers take turns; one write serves all who waited for it.
	writing sync.Mutex
	record  store.ChainRun
	// unwritten is the chain, until its request has been stored.
	unwritten *chain

	mu             sync.Mutex
	stored, closed bool
	changed        map[string]store.ChainCall
	steps          []Trace
}

func (e *Engine) newJournal(record store.ChainRun, c *chain) *journal {
	if record.Status, record.Error, record.Request = store.RunRunning, "", nil; record.StartedAt.IsZero() {
		record.StartedAt = time.Now()
	}
	resumed := record.Attempt > 0
	return &journal{
		engine: e, id: record.ID, resumed: resumed, stored: resumed, record: record, unwritten: c,
		changed: map[string]store.ChainCall{}, steps: make([]Trace, len(c.steps)),
	}
}

// start begins to write in the background, until close.
func (j *journal) start(ctx context.Context) {
	ctx = context.WithoutCancel(ctx)
	j.mu.Lock()
	defer j.mu.Unlock()
	j.timer = time.AfterFunc(storeEvery, func() {
		// A failure shows at the next call that may write, or at the end.
		_ = j.write(ctx)
		j.mu.Lock()
		defer j.mu.Unlock()
		if !j.closed {
			j.timer.Reset(storeEvery)
		}
	})
}

func (j *journal) recall(place string) store.ChainCall { return j.earlier[place] }

func (j *journal) trace(position int, trace Trace) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.steps[position] = trace
}

// traced gives the steps that have started.
func (j *journal) traced() []Trace {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(j.steps), func(t Trace) bool { return t.Status == "" })
}

// begin comes before a call.
func (j *journal) begin(ctx context.Context, place string, tool *catalog.Entry) error {
	if tool.ReadOnly || !j.note(store.ChainCall{Place: place, Tool: tool.Name, State: callStarted}) {
		return nil
	}
	err := j.write(context.WithoutCancel(ctx))
	if err != nil {
		j.end(place, tool, callFailed, nil)
	}
	return err
}

func (j *journal) end(place string, tool *catalog.Entry, state string, outcome []byte) {
	j.note(store.ChainCall{Place: place, Tool: tool.Name, State: state, Outcome: outcome})
}

func (j *journal) note(call store.ChainCall) (stored bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.changed[call.Place] = call
	return j.stored
}

// close records how the attempt ended.
func (j *journal) close(ctx context.Context, status, cause string) error {
	j.writing.Lock()
	defer j.writing.Unlock()
	j.mu.Lock()
	j.closed = true
	stored := j.stored
	if j.timer != nil {
		j.timer.Stop()
	}
	if status == store.RunFinished {
		j.unwritten, j.changed = nil, map[string]store.ChainCall{}
	}
	j.mu.Unlock()
	j.record.Status, j.record.Error = status, cause
	if status == store.RunFinished && !stored {
		j.record.UpdatedAt = time.Now()
		j.engine.notes.addRun(j.record, j.traced())
		return nil
	}
	j.engine.notes.schedule() // old runs expire with the next batch
	return j.put(ctx)
}

// write stores what changed, and renews the lease when it is due.
func (j *journal) write(ctx context.Context) error {
	j.writing.Lock()
	defer j.writing.Unlock()
	j.mu.Lock()
	idle := j.closed || len(j.changed) == 0 && time.Until(j.record.LeasedUntil) > lease*2/3
	j.mu.Unlock()
	if idle {
		return nil
	}
	return j.put(ctx)
}

func (j *journal) put(ctx context.Context) error {
	j.mu.Lock()
	changed := j.changed
	j.stored, j.changed = true, map[string]store.ChainCall{}
	j.mu.Unlock()

	door, record := j.engine.door, j.record
	record.UpdatedAt, record.LeasedUntil = time.Now(), time.Now().Add(lease)
	record = redactRun(door, record, j.traced())
	if j.unwritten != nil {
		record.Request = j.unwritten.stored(door)
	}
	calls := make([]store.ChainCall, 0, len(changed))
	for _, call := range changed {
		// Results come redacted, unless a setting says otherwise. Then a later step must not get less than it would have.
		if redacted := door.Redact(call.Outcome); call.State == callDone && !bytes.Equal(redacted, call.Outcome) {
			call.State, call.Outcome = callWithheld, nil
		} else if call.Outcome != nil {
			call.Outcome = redacted
		}
		calls = append(calls, call)
	}
	err := j.engine.store.PutChainRun(ctx, record, calls)
	if err == nil {
		j.unwritten, j.record.LeasedUntil = nil, record.LeasedUntil
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	for place, call := range changed {
		if _, newer := j.changed[place]; !newer {
			j.changed[place] = call
		}
	}
	if errors.Is(err, store.ErrNotFound) {
		return fmt.Errorf("%w: it has been resumed elsewhere", errJournal)
	}
	return fmt.Errorf("%w: %w", errJournal, err)
}

func redactRun(door Door, record store.ChainRun, trace []Trace) store.ChainRun {
	record.Trace = door.Redact(catalog.JSON(trace))
	if record.Error != "" {
		record.Error = catalog.Clip(catalog.Visible(wire.Text(door.Redact(wire.Quote(record.Error)))), 2000)
	}
	return record
}

func (c *chain) stored(door Door) []byte {
	kept := storedRequest{Request: c.request, MCPPath: c.request.MCPPath, ReadOnly: c.call.ReadOnly}
	kept.Resume = ""
	for name, part := range map[string]*json.RawMessage{"steps": &kept.Steps, "inputs": &kept.Inputs} {
		if redacted := door.Redact(*part); !bytes.Equal(redacted, *part) {
			*part, kept.Redacted = redacted, append(kept.Redacted, name)
		}
	}
	return catalog.JSON(kept)
}

func stepOf(place string) string {
	id, _, _ := strings.Cut(place, placeSeparator)
	return id
}
