package chain

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/jq"
	"toolcrib/internal/store"
	"toolcrib/internal/wire"
)

// run is one attempt at a chain.
type run struct {
	*chain
	engine   *Engine
	journal  *journal
	progress *progress
	// outer is set when the run is a step of another.
	outer  *parent
	budget *budget
	held   atomic.Int64 // this run's share of budget.bytes

	// variables changes only between groups of steps.
	variables jq.Variables
	values    []value
	blocks    [][]json.RawMessage
	// stopping keeps further calls from starting. Those under way finish, so
	// that their outcome is known.
	stopping atomic.Bool
}

// parent is what a step's call tells the chain that it may turn out to run.
type parent struct {
	budget  *budget
	depth   int
	childID string
	resumed bool
}

type parentKey struct{}

// enclosing gives the run of which this very call is a step, or nil.
func enclosing(ctx context.Context, call catalog.Call) *parent {
	if outer, ok := ctx.Value(parentKey{}).(*parent); ok && outer.depth == len(call.Within) {
		return outer
	}
	return nil
}

// errStopping ends a step because another failed.
var errStopping = errors.New("stopped because another step failed")

func (e *Engine) execute(ctx context.Context, c *chain, j *journal) (*Answer, error) {
	r := &run{
		chain: c, engine: e, journal: j, progress: newProgress(c), outer: enclosing(ctx, c.call), budget: &budget{},
		variables: jq.Variables{inputsVariable: c.inputs.JSON()},
		values:    make([]value, len(c.steps)), blocks: make([][]json.RawMessage, len(c.steps)),
	}
	if above, ok := ctx.Value(parentKey{}).(*parent); ok {
		r.budget = above.budget
	}
	defer func() { r.budget.bytes.Add(-r.held.Load()) }()
	j.start(ctx)
	for rest := c.steps; len(rest) > 0; {
		size := 1
		for size < len(rest) && rest[size].group == rest[0].group {
			size++
		}
		if err := r.group(ctx, rest[:size]); err != nil {
			return nil, r.stop(ctx, err)
		}
		rest = rest[size:]
	}
	return r.finish(ctx), nil
}

// group runs steps beside each other, and gives the error of the first that failed.
func (r *run) group(ctx context.Context, steps []*step) error {
	failures := make([]error, len(steps))
	var others sync.WaitGroup
	for i := 1; i < len(steps); i++ {
		others.Go(func() { failures[i] = r.step(ctx, steps[i]) })
	}
	failures[0] = r.step(ctx, steps[0])
	others.Wait()
	for _, s := range steps {
		if given := r.values[s.position].json; given != nil {
			r.variables[s.id] = given
		}
	}
	return cmp.Or(slices.DeleteFunc(failures, func(err error) bool { return errors.Is(err, errStopping) })...)
}

func (r *run) step(ctx context.Context, s *step) error {
	began := time.Now()
	trace := Trace{ID: s.id, Tool: s.entry.Name, Status: StepRunning}
	r.journal.trace(s.position, trace)
	trace.Status = StepOK
	v, err := r.evaluate(ctx, s, &trace)
	trace.MS = float64(time.Since(began).Microseconds()/10) / 100
	if err != nil {
		trace.Status, trace.Error = StepError, catalog.Clip(err.Error(), 300)
		if catalog.CodeOf(err) == catalog.Held {
			trace.Status = StepHeld
		}
	}
	r.journal.trace(s.position, trace)
	if err != nil {
		if !s.passesOver(ctx, err) {
			r.stopping.Store(true)
			return s.blame(err)
		}
		v = null()
	}
	r.values[s.position] = v
	r.progress.report(ctx, s, 1, "")
	return nil
}

// passesOver reports whether the chain goes on after an error. A call that
// waits for approval stops it regardless, or the call would never be made.
func (s *step) passesOver(ctx context.Context, err error) bool {
	return s.tolerant && ctx.Err() == nil && catalog.CodeOf(err) != catalog.Held &&
		!errors.Is(err, errLimit) && !errors.Is(err, jq.ErrRunaway) && !errors.Is(err, errStopping) && !errors.Is(err, errJournal)
}

// hold counts bytes that the run keeps to its end.
func (r *run) hold(bytes int) error {
	r.held.Add(int64(bytes))
	return r.budget.add(bytes)
}

func (r *run) finish(ctx context.Context) *Answer {
	ctx = context.WithoutCancel(ctx)
	last := len(r.steps) - 1
	answer := &Answer{
		RunID: r.journal.id, Result: r.values[last].json, Trace: r.journal.traced(),
		Blocks: r.blocks[last], Untouched: r.values[last].untouched,
	}
	if r.request.MCPPath && answer.Untouched == nil { // its result is always text
		answer.Result = wire.Quote(string(answer.Result))
	}
	// The work is done, so what fails from here on must not hide the result.
	if err := r.journal.close(ctx, store.RunFinished, ""); err != nil {
		answer.Warnings = append(answer.Warnings, err.Error())
	}
	r.engine.notes.addLinks(r.links(answer.Trace))
	if r.request.SaveAs != "" {
		if name, err := r.engine.save(ctx, r.chain); err != nil {
			answer.Warnings = append(answer.Warnings, "the chain was not saved: "+err.Error())
		} else {
			answer.Saved = name
		}
	}
	return answer
}

// stop stores the run so that it can be resumed, and says how.
func (r *run) stop(ctx context.Context, cause error) error {
	failure, status := reword(cause, "%w", cause), store.RunFailed
	if failure.Code == catalog.Held {
		status = store.RunHeld
	} else if ctx.Err() != nil {
		status = store.RunInterrupted
	}
	ctx = context.WithoutCancel(ctx)
	stored := r.journal.close(ctx, status, failure.Message)
	if r.outer != nil && stored == nil {
		return failure // the outer run is the one to resume
	}
	trace := r.journal.traced()
	failure = failure.With("run_id", r.journal.id).With("trace", trace)
	hint := []string{failure.Hint, TraceHeading + summary(trace) + "."}
	var soFar wire.Object
	for _, s := range r.steps {
		if given := r.values[s.position].json; given != nil {
			soFar = soFar.With(s.id, given)
		}
	}
	if handle, err := r.engine.door.Keep(ctx, r.call.Caller, soFar.JSON()); err == nil {
		failure = failure.With("handle", handle)
		hint = append(hint, `Their values: read_result {"handle":"`+handle+`"}.`)
	}
	if stored != nil {
		return failure.WithHint("%s\nThe run cannot be resumed: %v", lines(hint), stored)
	}
	when := `Add corrected "steps" or "inputs" if need be.`
	if status == store.RunHeld {
		when = "Do so once the call is approved."
	}
	return failure.WithHint("%s\nTo go on without repeating finished calls: run_chain {\"resume\":%q}. %s", lines(hint), r.journal.id, when)
}

// links gives the plain paths that carried data in steps that worked.
func (r *run) links(trace []Trace) []store.ChainLink {
	var links []store.ChainLink
	for _, s := range r.steps {
		for _, h := range s.arguments.holes {
			source := r.source(s, h)
			if source == nil || source.forEach != nil || h.param() == "" || trace[s.position].Status != StepOK || trace[source.position].Status != StepOK {
				continue
			}
			link := store.ChainLink{Source: source.entry.Name, Target: s.entry.Name, Param: h.param(), Path: (&jq.Path{Keys: h.expr.Path().Keys}).String()}
			if source.transform != nil {
				link.Transform = source.transform.Name
			}
			links = append(links, link)
		}
	}
	return links
}
