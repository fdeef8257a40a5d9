package chain

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"toolcrib/internal/catalog"
	"toolcrib/internal/jq"
	"toolcrib/internal/schema"
	"toolcrib/internal/wire"
)

// scope is what a step's holes are filled from.
type scope struct {
	step      *step
	previous  value
	variables jq.Variables
}

func (sc scope) filler(ctx context.Context) func(hole) (json.RawMessage, error) {
	return func(h hole) (json.RawMessage, error) {
		if h.placeholder != nil {
			wanted, _ := descend(schema.Root(sc.step.entry.InputSchema), h.at)
			if len(h.at) == 0 {
				wanted.Types = []string{"object"}
			}
			return h.placeholder.fill(sc.previous, wanted)
		}
		if h.usesItem() && sc.variables[itemVariable] == nil {
			return nil, nil
		}
		filling, outputs, err := h.expr.Run(ctx, sc.previous.json, sc.variables)
		if err == nil && outputs == 0 {
			err = invalid("jq `%s` gave no value", catalog.Clip(h.expr.String(), 120)).WithHint("Put it in [ ] to get a list that may be empty, or add // DEFAULT.")
		}
		return filling, err
	}
}

// allows evaluates a condition. One that gives no value is false, as in select.
func (sc scope) allows(ctx context.Context, condition *template) (bool, error) {
	answer, err := condition.fill(&claim{}, func(h hole) (json.RawMessage, error) {
		filling, outputs, err := h.expr.Run(ctx, sc.previous.json, sc.variables)
		if outputs > 1 {
			err = invalid(`"if" gave %d values`, outputs).WithHint("Use any(…) or all(…).")
		}
		return catalog.JSON(outputs == 1 && isTrue(filling)), err
	})
	return isTrue(answer), err
}

func isTrue(value json.RawMessage) bool { return !absent(value) && string(value) != "false" }

// evaluate runs a step and gives its value.
func (r *run) evaluate(ctx context.Context, s *step, trace *Trace) (v value, err error) {
	sc := scope{step: s, previous: null(), variables: r.variables}
	if s.group > 0 {
		sc.previous = r.values[s.group-1]
	}
	if s.legacy != nil && s.legacy.inputPath != nil {
		if sc.previous, err = selectPath(ctx, s.legacy.inputPath, sc.previous); err != nil {
			return v, reword(err, "inputPath: %w", err)
		}
	}
	perItem := s.condition != nil && slices.ContainsFunc(s.condition.holes, hole.usesItem)
	if s.condition != nil && !perItem {
		if allowed, err := sc.allows(ctx, s.condition); !allowed {
			trace.Status = StepSkipped
			return null(), err
		}
	}
	if s.forEach != nil {
		return r.loop(ctx, sc, perItem, trace)
	}
	done := r.perform(ctx, sc, s.arguments, s.id)
	if r.blocks[s.position] = done.blocks; done.reused {
		trace.Reused = 1
	}
	return done.value, done.err
}

// items gives the outputs of an expression that iterates, else the elements of its array.
func (sc scope) items(ctx context.Context, room *claim) (items []json.RawMessage, err error) {
	var list json.RawMessage
	if expr := sc.step.forEach.whole(); expr != nil {
		var outputs int
		list, outputs, err = expr.Run(ctx, sc.previous.json, sc.variables)
		if err = cmp.Or(err, room.add(len(list))); outputs == 1 && expr.Iterates() {
			return []json.RawMessage{list}, err
		}
	} else {
		list, err = sc.step.forEach.fill(room, sc.filler(ctx))
	}
	if err != nil {
		return nil, err
	}
	if list[0] != '[' {
		return nil, invalid("for_each needs an array, and got %s", catalog.Clip(string(list), 120))
	}
	if gjson.GetBytes(list, "#").Int() > MaxCalls {
		return nil, tooManyCalls()
	}
	return wire.Elements(list)
}

func (r *run) loop(ctx context.Context, sc scope, conditional bool, trace *Trace) (value, error) {
	s := sc.step
	listRoom, argumentRoom := &claim{from: r.budget}, &claim{from: r.budget}
	defer listRoom.release()
	defer argumentRoom.release()
	items, err := sc.items(ctx, listRoom)
	if err != nil || len(items) == 0 {
		return value{json: json.RawMessage("[]")}, err
	}
	if trace.Items = len(items); r.budget.calls.Load()+int64(len(items)) > MaxCalls {
		return value{}, tooManyCalls()
	}
	// What does not depend on the item is filled once.
	arguments, err := s.arguments.bind(argumentRoom, sc.filler(ctx))
	if err != nil {
		return value{}, err
	}
	var group errgroup.Group
	// Writes keep their order unless the step says otherwise.
	if group.SetLimit(cmp.Or(s.concurrency, 1)); s.concurrency == 0 && s.entry.ReadOnly {
		group.SetLimit(4)
	}
	var mu sync.Mutex
	outcomes, finished, seen := make([]outcome, len(items)), 0, map[string]int{}
	for i, item := range items {
		// An item is known by its content, so a corrected list resumes rightly too.
		hash := digest(item)
		seen[hash]++
		place := s.id + placeSeparator + hash + "." + strconv.Itoa(seen[hash])
		if outcomes[i].err = errStopping; r.stopping.Load() {
			continue
		}
		group.Go(func() error {
			outcomes[i] = r.item(ctx, sc, arguments, item, place, conditional)
			if err := outcomes[i].err; err != nil && !s.passesOver(ctx, err) {
				r.stopping.Store(true)
			}
			mu.Lock()
			defer mu.Unlock()
			finished++
			r.progress.report(ctx, s, float64(finished)/float64(len(items)+1), fmt.Sprintf("%d of %d", finished, len(items)))
			return nil
		})
	}
	_ = group.Wait() // the errors are in outcomes
	return r.collect(ctx, s, outcomes, trace)
}

func (r *run) item(ctx context.Context, sc scope, arguments *template, item json.RawMessage, place string, conditional bool) outcome {
	sc.variables = maps.Clone(sc.variables)
	sc.variables[itemVariable] = item
	if conditional {
		if allowed, err := sc.allows(ctx, sc.step.condition); !allowed {
			return outcome{value: null(), err: err}
		}
	}
	return r.perform(ctx, sc, arguments, place)
}

// collect makes a loop's value: one element for each item, null where it gave none.
func (r *run) collect(ctx context.Context, s *step, outcomes []outcome, trace *Trace) (value, error) {
	var failure, stopped error
	elements := make([][]byte, len(outcomes))
	for i, done := range outcomes {
		if elements[i] = done.value.json; done.reused {
			trace.Reused++
		}
		r.blocks[s.position] = append(r.blocks[s.position], done.blocks...)
		if errors.Is(done.err, errStopping) {
			stopped = errStopping
		} else if done.err != nil {
			err := reword(done.err, "item %d: %w", i+1, done.err).With("item", i+1)
			elements[i], trace.Error = null().json, cmp.Or(trace.Error, catalog.Clip(err.Message, 300))
			if trace.Failed++; failure == nil && !s.passesOver(ctx, err) {
				failure = err
			}
		}
	}
	if err := cmp.Or(failure, stopped); err != nil {
		return value{}, err
	}
	list := slices.Concat([]byte("["), bytes.Join(elements, []byte(",")), []byte("]"))
	return value{json: list}, r.hold(len(list))
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:10])
}

func summary(trace []Trace) string {
	parts := make([]string, len(trace))
	for i, step := range trace {
		parts[i] = step.ID + " " + step.Status
	}
	return strings.Join(parts, ", ")
}

func lines(parts []string) string { return strings.TrimSpace(strings.Join(parts, "\n")) }
