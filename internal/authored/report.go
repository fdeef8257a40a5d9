package authored

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/sandbox"
)

// The most bytes of each text that a caller gets.
const (
	maxOutput = 1 << 20
	maxError  = 5_000
)

// Report is how a run ended.
type Report struct {
	// Value is what the tool returned, unless it failed.
	Value json.RawMessage
	// Error is "" unless the tool failed; Detail says more about an error in its code.
	Error    string
	Detail   *ErrorDetail
	Printed  string
	Duration time.Duration

	// relayed is an external source's own result.
	relayed catalog.Result
}

// ErrorDetail places a failure in a tool's code.
type ErrorDetail struct {
	Type    string `json:"error_type"`
	Message string `json:"message"`
	Line    int    `json:"line_number,omitempty"`
	// Context is the lines around Line, with their numbers.
	Context []string `json:"code_context,omitempty"`
}

// reportOf redacts before it cuts, since the door would not know half a secret.
func (s *Service) reportOf(outcome sandbox.Outcome, code string) Report {
	report := Report{Value: outcome.Result, Printed: outcome.Printed, Duration: outcome.Duration}
	redacts := s.door.Config().Settings.RedactSecretsInOutput != config.Disabled
	fit := func(text string, limit int) string {
		if len(text) <= limit {
			return text
		}
		size := len(text)
		if redacts {
			text = s.door.Redact(text)
		}
		return fmt.Sprintf("%s\n[truncated: %d bytes, and the limit is %d]", catalog.Clip(text, limit), size, limit)
	}
	report.Printed = fit(report.Printed, maxOutput)
	if failure := outcome.Failure; failure != nil {
		failure.Type, failure.Message = fit(failure.Type, maxError), fit(failure.Message, maxError)
		report.Error = failure.Error()
		report.Detail = &ErrorDetail{failure.Type, failure.Message, failure.Line, linesAround(code, failure.Line)}
	} else if len(report.Value) > maxOutput {
		if redacts {
			report.Value = s.door.RedactJSON(report.Value)
		}
		report.Value = catalog.JSON(fit(textOf(report.Value), maxOutput))
	}
	return report
}

func linesAround(code string, line int) (shown []string) {
	const either = 2
	lines := strings.Split(strings.TrimRight(withLF(code), "\n"), "\n")
	for n := max(1, line-either); line > 0 && n <= min(len(lines), line+either); n++ {
		mark := " "
		if n == line {
			mark = ">"
		}
		shown = append(shown, fmt.Sprintf("%s %d | %s", mark, n, catalog.Clip(lines[n-1], 300)))
	}
	return shown
}

// textOf gives a string as it is, and any other value as JSON.
func textOf(value json.RawMessage) string {
	if parsed := gjson.ParseBytes(value); parsed.Type == gjson.String {
		return parsed.Str
	}
	return string(value)
}

// Explanation is a failure with the code around it, and what was printed before.
func (r Report) Explanation() string {
	text := r.Error
	if r.Detail != nil && r.Detail.Context != nil {
		text += "\n\n" + strings.Join(r.Detail.Context, "\n")
	}
	if r.Printed != "" {
		text += "\n\nPrinted:\n" + r.Printed
	}
	return text
}

func (r Report) result() catalog.Result {
	if r.relayed != nil {
		return r.relayed
	}
	type execution struct {
		Printed    string       `json:"stdout"`
		DurationMS int64        `json:"duration_ms"`
		Detail     *ErrorDetail `json:"error_detail,omitempty"`
	}
	reply := catalog.Reply{Meta: map[string]execution{"execution": {r.Printed, r.Duration.Milliseconds(), r.Detail}}}
	if r.Error != "" {
		reply.IsError, reply.Text = true, r.Explanation()
		return reply.Result()
	}
	reply.Text = textOf(r.Value)
	// Clients of the older protocol revisions accept only an object here.
	if r.Value[0] == '{' {
		reply.Structured = r.Value
	}
	return reply.Result()
}
