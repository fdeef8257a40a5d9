package sandbox

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"sync"
	"time"

	"toolcrib/internal/catalog"
)

// maxRequests is how many of a job's requests are served at once; more wait.
const maxRequests = 16

// Service does something for tool code. The request is untrusted, and an error is raised in the code.
type Service func(ctx context.Context, request json.RawMessage) (any, error)

// Job is one call of a tool.
type Job struct {
	Code string
	// Arguments is a JSON object.
	Arguments json.RawMessage
	Secrets   map[string]string
	// Imports are the modules that the code may import; "*" allows all.
	Imports []string
	// Packages are installed from PyPI first, unless they were before.
	Packages []string
	Timeout  time.Duration
	// HTTP and Tools serve the globals http and tools.
	HTTP, Tools Service

	outline bool
	path    []string
}

// Outcome is how a job ended. Its texts are whole and not redacted.
type Outcome struct {
	// Result is what main returned, as JSON, unless there is a Failure.
	Result  json.RawMessage
	Failure *Failure
	Printed string
	// Duration leaves out installing packages and starting Python.
	Duration time.Duration
}

// Outline is what reading a tool's code shows.
type Outline struct {
	// HasMain says that there is an async function main.
	HasMain bool     `json:"has_main"`
	Imports []string `json:"imports"`
}

// Run runs a tool. It gives an error only if the code could not be started or
// ctx ended; whatever the code does wrong is the outcome's Failure.
func (r *Runtime) Run(ctx context.Context, job Job) (outcome Outcome, err error) {
	refused := false
	defer func() {
		if refused {
			r.stopIfUnused() // so that the next call tests again, in case the cause has passed
		}
	}()
	err = r.with(ctx, func(p *pool) error {
		if refused = p.unconfined != nil && !r.options.AllowUnsandboxed; refused {
			return p.unconfined
		}
		if len(job.Packages) > 0 {
			dir, err := p.python.install(ctx, r.options.Dir, job.Packages)
			if err != nil {
				return err
			}
			job.path = []string{dir}
		}
		outcome, err = p.run(ctx, job)
		return err
	})
	return outcome, err
}

// Outline reads code without running it, and so needs no sandbox. A syntax error is a *Failure.
func (r *Runtime) Outline(ctx context.Context, code string) (outline Outline, err error) {
	err = r.with(ctx, func(p *pool) error {
		outcome, err := p.run(ctx, Job{Code: code, Timeout: startTimeout, outline: true})
		if err != nil {
			return err
		}
		if outcome.Failure != nil {
			return outcome.Failure
		}
		return json.Unmarshal(outcome.Result, &outline)
	})
	return outline, err
}

func (p *pool) run(ctx context.Context, job Job) (Outcome, error) {
	w, err := p.take()
	if err != nil {
		return Outcome{}, catalog.Errorf(catalog.Unavailable, "%w", err).WithHint("toolcrib doctor shows the state of the sandbox.")
	}
	defer p.pending.Go(w.discard)
	started := time.Now()
	// Whatever ends the job early cancels it, with a *Failure as the cause.
	running, stop := context.WithCancelCause(context.WithValue(ctx, nestingKey{}, nesting(ctx)+1))
	defer stop(nil)
	defer time.AfterFunc(job.Timeout, func() { stop(timedOut(job.Timeout)) }).Stop()
	defer context.AfterFunc(running, w.kill)()
	go w.watch(running, stop)

	last, err := w.converse(running, job)
	w.kill()
	<-w.silent
	outcome := Outcome{Printed: strings.ToValidUTF8(w.printed.String(), "\uFFFD"), Duration: time.Since(started)}
	switch {
	case ctx.Err() != nil:
		return outcome, ctx.Err()
	case w.flooded.Load():
		outcome.Failure = overLimit("the tool printed more than %d MiB", maxOutput>>20)
	case err == nil && last.Failure != nil:
		outcome.Failure = last.Failure.explained()
	case err == nil:
		outcome.Result = last.Result
	case errors.As(context.Cause(running), &outcome.Failure):
	case errors.Is(err, bufio.ErrTooLong):
		outcome.Failure = overLimit("the tool's result or request is larger than %d MiB", maxOutput>>20)
	case errors.Is(err, errGarbled):
		outcome.Failure = &Failure{Type: typeCrash, Message: err.Error()}
	default:
		outcome.Failure = &Failure{Type: typeCrash, Message: "the tool's process ended without an answer (" + w.wait() + ")"}
	}
	return outcome, nil
}

// message comes from a worker: a request for a service, or its last word.
type message struct {
	ID      int64           `json:"id"`
	Service string          `json:"service"`
	Request json.RawMessage `json:"request"`

	Result  json.RawMessage `json:"result"`
	Failure *Failure        `json:"failure"`
}

var errGarbled = errors.New("the tool wrote to toolcrib's own pipe")

// converse hands over the job, and serves its requests until its last message.
func (w *worker) converse(ctx context.Context, job Job) (message, error) {
	var writing sync.Mutex
	send := func(value any) {
		line := append(catalog.JSON(value), '\n')
		writing.Lock()
		defer writing.Unlock()
		_, _ = w.input.Write(line) // if the worker is gone, reading shows it
	}
	if len(job.Arguments) == 0 {
		job.Arguments = json.RawMessage("{}")
	}
	send(map[string]any{
		"code": job.Code, "arguments": job.Arguments, "secrets": job.Secrets,
		"imports": job.Imports, "path": job.path, "outline": job.outline,
	})
	services := map[string]Service{"http": job.HTTP, "tool": job.Tools}
	slots := make(chan struct{}, maxRequests)
	for w.messages.Scan() {
		var m message
		line := w.messages.Bytes()
		if json.Unmarshal(line, &m) != nil || (m.Service == "" && m.Result == nil && m.Failure == nil) {
			return m, errors.Join(w.messages.Err(), errGarbled)
		}
		if m.Service == "" {
			m.Result = json.RawMessage(strings.ToValidUTF8(string(m.Result), "\uFFFD"))
			return m, nil
		}
		select {
		case slots <- struct{}{}:
		case <-ctx.Done():
			return m, ctx.Err()
		}
		go func() {
			defer func() { <-slots }()
			send(answer(ctx, services[m.Service], m))
		}()
	}
	return message{}, errors.Join(w.messages.Err(), io.ErrUnexpectedEOF)
}

func answer(ctx context.Context, serve Service, m message) map[string]any {
	var value any
	err := error(catalog.Errorf(catalog.Denied, "this run has no %s service", m.Service))
	if serve != nil {
		value, err = serve(ctx, m.Request)
	}
	if err != nil {
		return map[string]any{"id": m.ID, "error": catalog.Explain(err), "code": catalog.CodeOf(err)}
	}
	return map[string]any{"id": m.ID, "value": value}
}
