package chain

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"toolcrib/internal/catalog"
	"toolcrib/internal/schema"
	"toolcrib/internal/wire"
)

// outcome is how one call ended.
type outcome struct {
	value  value
	blocks []json.RawMessage
	// reused says that an earlier attempt made the call.
	reused bool
	err    error
}

// perform makes one call, unless an earlier attempt did. It is the result that
// is remembered, so a call whose transform then fails is not repeated either.
func (r *run) perform(ctx context.Context, sc scope, arguments *template, place string) (done outcome) {
	s := sc.step
	var result catalog.Result
	switch earlier := r.journal.recall(place); {
	case earlier.State == callDone:
		result, done.reused = earlier.Outcome, true
	case earlier.State == callPassedOver && s.tolerant:
		return outcome{reused: true, err: errors.New(wire.Text(earlier.Outcome))}
	default:
		if result, done.err = r.send(ctx, sc, arguments, place); done.err != nil {
			return done
		}
	}
	done.value, done.err = r.keep(ctx, s, result)
	if s.position == len(r.steps)-1 {
		done.blocks = result.OtherBlocks()
	}
	return done
}

// keep makes a step's value from a result, and counts both.
func (r *run) keep(ctx context.Context, s *step, result catalog.Result) (value, error) {
	if s.transform != nil {
		r.budget.shaping.Lock()
		defer r.budget.shaping.Unlock()
	}
	if err := r.hold(len(result)); err != nil {
		return value{}, err
	}
	v, err := s.take(ctx, result)
	if err == nil {
		err = r.hold(len(v.json))
	}
	return v, err
}

func (r *run) send(ctx context.Context, sc scope, template *template, place string) (catalog.Result, error) {
	s := sc.step
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case r.stopping.Load():
		return nil, errStopping
	case r.budget.calls.Add(1) > MaxCalls:
		return nil, tooManyCalls()
	}
	room := &claim{from: r.budget}
	defer room.release()
	arguments, err := template.fill(room, sc.filler(ctx))
	if err == nil {
		arguments, err = s.settle(arguments)
	}
	if err != nil {
		return nil, err
	}
	if err := r.journal.begin(ctx, place, s.entry); err != nil {
		return nil, err
	}
	result, err := r.through(ctx, s, arguments, place)
	switch {
	case err == nil:
		r.journal.end(place, s.entry, callDone, result)
	case s.passesOver(ctx, err):
		r.journal.end(place, s.entry, callPassedOver, wire.Quote(catalog.Clip(err.Error(), 300)))
	default:
		r.journal.end(place, s.entry, callFailed, nil)
	}
	return result, err
}

// settle deals with the references that came out null where the tool takes no
// null: an optional parameter is left out, and a required one is an error.
func (s *step) settle(arguments json.RawMessage) (json.RawMessage, error) {
	if len(s.arguments.holes) == 0 {
		return arguments, nil
	}
	fields, err := wire.ParseObject(arguments)
	if arguments[0] != '{' {
		return nil, invalid("the arguments must be an object, and came out as %s", catalog.Clip(string(arguments), 120))
	} else if err != nil {
		return nil, invalid("the arguments: %w", err)
	}
	for _, h := range s.arguments.holes {
		name := h.param()
		if h.expr == nil || name == "" || string(fields.Get(name)) != "null" || s.takesNull(name) {
			continue
		}
		if param, _ := descend(schema.Root(s.entry.InputSchema), h.at); param.Required {
			return nil, invalid("%q must be %s, and `%v` gave null", name, param.TypeText(), h.expr).
				WithHint("The path matches nothing, or its step was skipped or failed.")
		}
		fields = fields.Without(name)
		arguments = fields.JSON()
	}
	return arguments, nil
}

func (s *step) takesNull(param string) bool {
	found := schema.Check(s.entry.InputSchema, wire.Object{}.With(param, null().json).JSON())
	return !slices.ContainsFunc(found, func(p schema.Problem) bool { return p.Field == param })
}

// through sends a call through the door. A result that reports an error is an error.
func (r *run) through(ctx context.Context, s *step, arguments json.RawMessage, place string) (catalog.Result, error) {
	call := s.nested(r.call, s.entry.Name, arguments)
	call.Peer = r.progress.peer(s)
	bounded := context.WithValue(ctx, parentKey{}, &parent{
		budget: r.budget, depth: len(call.Within), childID: r.journal.id + childSeparator + digest([]byte(place)), resumed: r.journal.resumed,
	})
	if s.timeout > 0 {
		var cancel context.CancelFunc
		bounded, cancel = context.WithTimeout(bounded, s.timeout)
		defer cancel()
	}
	result, err := r.engine.door.Call(bounded, call)
	if err == nil && result.IsError() {
		err = catalog.Errorf(catalog.Failed, "%s", catalog.Clip(cmp.Or(result.Text(), string(result.Structured()), "the tool reported an error"), 2000))
	}
	// A server's protocol error is this step's failure, and must not pass for the chain's own.
	if _, fromServer := errors.AsType[*catalog.RPCError](err); fromServer {
		err = reword(err, "%s", catalog.Clip(err.Error(), 2000))
	}
	if err == nil || bounded.Err() == nil {
		return result, err
	}
	failure := catalog.Errorf(catalog.CodeOf(ctx.Err()), "%w", ctx.Err())
	if ctx.Err() == nil && errors.Is(bounded.Err(), context.DeadlineExceeded) {
		failure = catalog.Errorf(catalog.TimedOut, `timed out after the step's "timeout" of %v`, s.timeout)
	}
	if !s.entry.ReadOnly {
		failure.Hint = "Whether the call took effect is unknown; resuming makes it again."
	}
	return nil, failure
}
