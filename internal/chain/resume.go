package chain

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/jq"
	"toolcrib/internal/store"
	"toolcrib/internal/wire"
)

// childSeparator joins a run's id to that of a run inside it.
const childSeparator = "."

// Lookup reads a run of any caller's.
func (e *Engine) Lookup(ctx context.Context, id string) (store.ChainRun, error) {
	if err := e.Flush(ctx); err != nil {
		return store.ChainRun{}, err
	}
	record, err := e.store.ChainRun(ctx, catalog.Visible(id))
	if errors.Is(err, store.ErrNotFound) {
		err = unknownRun(id)
	}
	return record, err
}

func unknownRun(id string) error {
	return catalog.Errorf(catalog.NotFound, "no run has the id %q", catalog.Clip(id, 80)).
		WithHint("A run belongs to its caller, and is kept as long as the call log. Send the steps again.")
}

func (e *Engine) resume(ctx context.Context, call catalog.Call, request Request) (*Answer, error) {
	id := request.Resume
	if outer, _, nested := strings.Cut(id, childSeparator); nested && jq.IsName(outer) {
		return nil, invalid("%s is a part of the run %s", catalog.Clip(id, 80), catalog.Clip(outer, 80)).WithHint("Resume that.")
	}
	if string(request.Steps) == "[]" { // some models fill in every field
		request.Steps = nil
	}
	if request.DryRun {
		return nil, invalid(`"dry_run" does not go with "resume"`)
	}
	answer, claimed, err := e.claim(ctx, call, request, catalog.Visible(id))
	if claimed {
		return answer, err
	}
	record, err := e.Lookup(ctx, id)
	switch {
	case err != nil:
		return nil, err
	case record.Caller != call.Caller.ID:
		return nil, unknownRun(id)
	case record.Status == store.RunFinished:
		return nil, invalid("the run %s has already finished; nothing was repeated", id)
	}
	return nil, stillRunning(id)
}

func stillRunning(id string) error {
	return catalog.Errorf(catalog.Unavailable, "the run %s is still running", id).
		WithHint("Wait for it. If its process has ended, it can be resumed %v later.", lease)
}

// resumeChild goes on with a nested run, if an earlier attempt left one unfinished.
func (e *Engine) resumeChild(ctx context.Context, call catalog.Call, request Request, id string) (answer *Answer, known bool, err error) {
	if answer, known, err = e.claim(ctx, call, request, id); known {
		return answer, true, err
	}
	if record, err := e.Lookup(ctx, id); err == nil && record.Status != store.RunFinished {
		return nil, true, stillRunning(id)
	}
	return nil, false, nil
}

// claim takes a stopped run and goes on with it. claimed is false if there is none to take.
func (e *Engine) claim(ctx context.Context, call catalog.Call, request Request, id string) (answer *Answer, claimed bool, err error) {
	record, calls, err := e.store.ClaimChainRun(ctx, id, call.Caller.ID, time.Now().Add(lease))
	if err != nil {
		return nil, !errors.Is(err, store.ErrNotFound), err
	}
	c, err := e.prepareAgain(ctx, call, request, record, calls)
	var doubtful []store.ChainCall
	if err == nil {
		doubtful, err = inDoubt(c, calls)
	}
	if err != nil {
		// The run goes back as it was, so it can be tried again.
		record.Status, record.Request = store.RunFailed, nil
		released := e.store.PutChainRun(context.WithoutCancel(ctx), record, doubtful)
		return nil, true, cmp.Or(released, error(reword(err, "%w", err).With("run_id", id)))
	}
	j := e.newJournal(record, c)
	j.earlier = make(map[string]store.ChainCall, len(calls))
	for _, made := range calls {
		j.earlier[made.Place] = made
	}
	answer, err = e.execute(ctx, c, j)
	return answer, true, err
}

// prepareAgain checks the stored request with the caller's corrections.
func (e *Engine) prepareAgain(ctx context.Context, call catalog.Call, again Request, record store.ChainRun, calls []store.ChainCall) (*chain, error) {
	var kept storedRequest
	if err := json.Unmarshal(record.Request, &kept); err != nil {
		return nil, err
	}
	if slices.Contains(kept.Redacted, "steps") && absent(again.Steps) || slices.Contains(kept.Redacted, "inputs") && absent(again.Inputs) {
		return nil, invalid("the run's %s held a secret, which was not stored", strings.Join(kept.Redacted, " and ")).WithHint(`Send them again, beside "resume".`)
	}
	request := kept.Request
	request.Resume = record.ID
	request.MCPPath, call.ReadOnly = kept.MCPPath, call.ReadOnly || kept.ReadOnly
	request.SaveAs, request.Description = cmp.Or(again.SaveAs, kept.SaveAs), cmp.Or(again.Description, kept.Description)
	if !absent(again.Steps) {
		request.Steps = again.Steps
	}
	if !absent(again.Inputs) {
		corrected, err := wire.ParseObject(unquoted(again.Inputs))
		if err != nil {
			return nil, invalid(`"inputs" must be an object`)
		}
		var inputs wire.Object
		if !slices.Contains(kept.Redacted, "inputs") {
			inputs = wire.AsObject(kept.Inputs)
		}
		for _, field := range corrected {
			inputs = inputs.With(field.Key, field.Value)
		}
		request.Inputs = inputs.JSON()
	}
	c, err := e.prepare(ctx, call, request)
	if err != nil {
		return nil, err
	}
	for _, made := range calls {
		s := c.step(stepOf(made.Place))
		if made.State == callWithheld && s != nil && !s.entry.ReadOnly {
			return nil, s.blame(invalid("it finished, but its result held a secret and was not stored").
				WithHint(`Send "steps" without it, beside "resume".`))
		}
		if made.State == callDone && (s == nil || s.entry.Name != made.Tool) {
			return nil, invalid("the finished step %q (%s) is not among the steps", stepOf(made.Place), made.Tool).
				WithHint(`Send the whole chain. A finished step keeps its id and its tool, and is not run again.`)
		}
	}
	return c, nil
}

// inDoubt refuses, once, to repeat the writes that were under way when a process ended.
func inDoubt(c *chain, calls []store.ChainCall) (doubtful []store.ChainCall, err error) {
	for _, made := range calls {
		if made.State != callStarted {
			continue
		}
		made.State = callFailed
		doubtful = append(doubtful, made)
		if s := c.step(stepOf(made.Place)); s != nil && err == nil {
			err = s.blame(catalog.Errorf(catalog.Unavailable, "its call was under way when the run's process ended, so its outcome is unknown").
				WithHint("Check whether it took effect. Resuming once more makes the call again."))
		}
	}
	return doubtful, err
}
