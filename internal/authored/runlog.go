package authored

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
	"toolcrib/internal/secret"
)

// The most bytes of each text that the log keeps.
const (
	loggedArgument = 500
	loggedText     = 10_000
)

// logDelay gathers runs into one write, so that no call waits for the disk.
const logDelay = 250 * time.Millisecond

type runLog struct {
	writing sync.Mutex

	mu      sync.Mutex
	waiting []Run
}

// logRun redacts whatever the settings say: they are about answers, and this is stored.
func (s *Service) logRun(run Run, arguments json.RawMessage, report Report, err error) {
	if err != nil {
		report = Report{Error: err.Error(), Duration: time.Since(run.At)}
	}
	run.ID, run.DurationMS = uuid.NewString(), report.Duration.Milliseconds()
	run.Arguments = catalog.JSON(masked(gjson.ParseBytes(s.door.RedactJSON(arguments)), 0))
	if len(run.Arguments) > loggedText {
		run.Arguments = preview(run.Arguments)
	}
	run.Error, run.Printed = catalog.Clip(s.door.Redact(report.Error), maxError), catalog.Clip(s.door.Redact(report.Printed), loggedText)
	run.Result = json.RawMessage("null")
	if report.Error == "" {
		if run.Result = s.door.RedactJSON(report.Value); len(run.Result) > loggedText {
			run.Result = preview(run.Result)
		}
	}
	s.runs.mu.Lock()
	defer s.runs.mu.Unlock()
	if s.runs.waiting = append(s.runs.waiting, run); len(s.runs.waiting) == 1 {
		time.AfterFunc(logDelay, func() {
			if err := s.flushRuns(context.Background()); err != nil {
				s.log.Warn("cannot log runs of authored tools", "error", err)
			}
		})
	}
}

func preview(value json.RawMessage) json.RawMessage {
	return catalog.JSON(map[string]any{"_truncated": true, "_preview": catalog.Clip(string(value), loggedText)})
}

// masked hides the arguments whose names suggest a credential, and cuts long ones.
func masked(value gjson.Result, depth int) any {
	const deepest = 16
	switch {
	case value.Type == gjson.String:
		return catalog.Clip(value.Str, loggedArgument)
	case value.Type == gjson.JSON && depth == deepest:
		return "…"
	case value.IsArray():
		items := []any{}
		for _, item := range value.Array() {
			items = append(items, masked(item, depth+1))
		}
		return items
	case value.IsObject():
		fields := map[string]any{}
		for name, field := range value.Map() {
			if fields[name] = secret.Mark; !secret.SensitiveName(name) {
				fields[name] = masked(field, depth+1)
			}
		}
		return fields
	}
	return json.RawMessage(value.Raw)
}

func (s *Service) flushRuns(ctx context.Context) error {
	s.runs.writing.Lock()
	defer s.runs.writing.Unlock()
	s.runs.mu.Lock()
	runs := s.runs.waiting
	s.runs.waiting = nil
	s.runs.mu.Unlock()
	if runs == nil {
		return nil
	}
	return s.store.AddAuthoredRuns(context.WithoutCancel(ctx), runs)
}

// Runs lists a tool's last hundred runs, newest first. A remote caller sees only its own.
func (s *Service) Runs(ctx context.Context, caller catalog.Caller, tool Tool) ([]Run, error) {
	if err := s.flushRuns(ctx); err != nil {
		return nil, err
	}
	runs, err := s.store.AuthoredRuns(ctx, tool.ID)
	return where(runs, func(run Run) bool { return !caller.Remote || caller.Person || run.Caller == caller.ID }), err
}
