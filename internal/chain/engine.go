// Package chain checks, runs, resumes and saves pipelines of tool calls, so
// that data moves from tool to tool without passing through a model.
package chain

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"log/slog"
	"strings"

	"toolcrib/internal/catalog"
	"toolcrib/internal/store"
)

// The limits on one run. Calls and bytes are counted over nested chains too.
const (
	MaxSteps       = 100
	MaxCalls       = 10_000
	MaxDepth       = 8
	MaxConcurrency = 32
	// MaxBytes bounds the results, values and arguments that a run holds at once.
	MaxBytes = 256 << 20
)

// RunPrefix starts every run's id.
const RunPrefix = "run_"

// TraceHeading starts the part of a stopped run's hint that is about the run and not the cause.
const TraceHeading = "Steps so far: "

// Door is what a chain needs of the rest of toolcrib.
type Door interface {
	// Admit gives the entry that a call means, or the error with which Call
	// would refuse it. held says that the call would wait for approval.
	Admit(ctx context.Context, call catalog.Call) (entry *catalog.Entry, held bool, err error)
	Call(ctx context.Context, call catalog.Call) (catalog.Result, error)
	// Redact takes the secrets out of JSON.
	Redact(data json.RawMessage) json.RawMessage
	// Keep stores a value for read_result, and gives its handle.
	Keep(ctx context.Context, caller catalog.Caller, value json.RawMessage) (string, error)
}

// Engine runs chains. It is safe for concurrent use.
type Engine struct {
	door  Door
	store *store.Store
	notes *notebook
}

// New makes an Engine. settings is asked each time that one is needed.
func New(door Door, db *store.Store, settings func() Settings, log *slog.Logger) *Engine {
	return &Engine{door: door, store: db, notes: &notebook{door: door, store: db, settings: settings, log: log}}
}

// Flush writes what is otherwise written within a second: finished runs, and
// what was learned. Call it before reading those, and before the store closes.
func (e *Engine) Flush(ctx context.Context) error { return e.notes.flush(ctx) }

// Request is what run_chain takes.
type Request struct {
	Steps       json.RawMessage `json:"steps,omitempty"`
	Inputs      json.RawMessage `json:"inputs,omitempty"`
	DryRun      bool            `json:"dry_run,omitempty"`
	SaveAs      string          `json:"save_as,omitempty"`
	Description string          `json:"description,omitempty"`
	// Resume names a stopped run. Steps and Inputs, if given, replace the run's own.
	Resume string `json:"resume,omitempty"`
	// MCPPath says that Steps are written as Tool Box and mcp-tool-chainer write them.
	MCPPath bool `json:"-"`
}

// Answer is the end of a run that finished, or of a check that passed.
type Answer struct {
	RunID    string          `json:"run_id,omitempty"`
	Result   json.RawMessage `json:"result"`
	Trace    []Trace         `json:"trace"`
	Saved    string          `json:"saved,omitempty"`
	Warnings []string        `json:"warnings,omitempty"`

	// Blocks are the last step's content blocks other than text.
	Blocks []json.RawMessage `json:"-"`
	// Untouched is the last call's result, if nothing reshaped it.
	Untouched catalog.Result `json:"-"`
}

// Reply is the answer as run_chain gives it.
func (a *Answer) Reply() catalog.Result {
	encoded := catalog.JSON(a)
	return catalog.Reply{Text: string(encoded), Structured: encoded, Blocks: a.Blocks}.Result()
}

// Trace tells how one step went.
type Trace struct {
	ID     string  `json:"id"`
	Tool   string  `json:"tool"`
	Status string  `json:"status"`
	MS     float64 `json:"ms"`
	// Items and Failed count a loop's items.
	Items  int `json:"items,omitempty"`
	Failed int `json:"failed,omitempty"`
	// Reused counts the calls that an earlier attempt had finished.
	Reused int    `json:"reused,omitempty"`
	Error  string `json:"error,omitempty"`
}

// The values of Trace.Status.
const (
	StepOK      = "ok"
	StepError   = "error"
	StepHeld    = "held"
	StepSkipped = "skipped"
	StepRunning = "running"
	StepChecked = "checked" // nothing was run
)

// Run does what a request asks. call is the call of the entry that runs the
// chain, under its catalog name; the steps have its rights.
func (e *Engine) Run(ctx context.Context, call catalog.Call, request Request) (*Answer, error) {
	if len(call.Within) >= MaxDepth {
		return nil, tooDeep()
	}
	if request.Resume != "" {
		return e.resume(ctx, call, request)
	}
	id := RunPrefix + strings.ToLower(rand.Text()[:16])
	if outer := enclosing(ctx, call); outer != nil {
		if id = outer.childID; outer.resumed {
			if answer, known, err := e.resumeChild(ctx, call, request, id); known {
				return answer, err
			}
		}
	}
	c, err := e.prepare(ctx, call, request)
	if err != nil {
		return nil, err
	}
	if !c.onlyCheck {
		return e.execute(ctx, c, e.newJournal(store.ChainRun{ID: id, Caller: call.Caller.ID, Chain: call.Name}, c))
	}
	answer := &Answer{Warnings: c.warnings}
	for _, s := range c.steps {
		answer.Trace = append(answer.Trace, Trace{ID: s.id, Tool: s.entry.Name, Status: StepChecked})
	}
	if request.SaveAs != "" {
		if answer.Saved, err = e.save(ctx, c); err != nil {
			return nil, err
		}
	}
	return answer, nil
}

// prepare parses and checks a request. It runs nothing.
func (e *Engine) prepare(ctx context.Context, call catalog.Call, request Request) (*chain, error) {
	c, err := parse(request)
	if err != nil {
		return nil, err
	}
	c.call = call
	// A chain can be saved before anybody has inputs for it.
	c.open = request.SaveAs != "" && request.Resume == "" && len(c.inputs) == 0 && len(c.missingInputs()) > 0
	if c.onlyCheck = request.DryRun || c.open; !request.DryRun && c.open {
		c.warnings = []string{"the chain was saved but not run, since it needs inputs and none were given"}
	}
	if request.SaveAs != "" {
		if err := e.maySave(ctx, c); err != nil {
			return nil, err
		}
	}
	return c, e.check(ctx, c).err()
}

func tooDeep() error {
	return catalog.Errorf(catalog.Invalid, "chains are nested deeper than the limit of %d", MaxDepth).WithHint("Put more of the steps in one chain.")
}

// ToolResult is the answer as a saved chain gives it: like any tool's, so that
// its value in another chain is the value of its last step.
func (a *Answer) ToolResult() catalog.Result {
	if a.Untouched != nil {
		return a.Untouched
	}
	reply := catalog.Reply{Text: cmp.Or(string(a.Result), "null"), Blocks: a.Blocks}
	var text string
	if reply.Text[0] == '{' {
		reply.Structured = a.Result
	} else if reply.Text[0] == '"' && json.Unmarshal(a.Result, &text) == nil && !json.Valid([]byte(text)) {
		reply.Text = text
	}
	return reply.Result()
}
