package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
)

// Code is the kind of a failure. The values are stored in the call log.
type Code string

// The ways in which a call ends.
const (
	OK          Code = "ok"
	Failed      Code = "failed"      // the tool ran and reported an error
	Unavailable Code = "unavailable" // its server or runtime could not be reached
	TimedOut    Code = "timeout"
	Cancelled   Code = "cancelled"
	NotFound    Code = "not_found"
	Invalid     Code = "invalid" // bad arguments or other input
	Denied      Code = "denied"
	Held        Code = "held" // waits for a person's approval
)

// IsToolFailure reports whether the tool is to blame. A bad argument, a refusal
// and a cancellation say nothing about it.
func (c Code) IsToolFailure() bool { return c == Failed || c == Unavailable || c == TimedOut }

// Error is a failure with its cause and the next step.
type Error struct {
	Code    Code
	Message string
	// Hint is the next step. Agents see it, so it never holds the command that approves.
	Hint string
	// Data is for programs; it becomes an error result's structured content.
	Data map[string]any

	cause error
}

// Errorf makes an Error. Like fmt.Errorf, it wraps the operand of %w.
func Errorf(code Code, format string, args ...any) *Error {
	cause := fmt.Errorf(format, args...)
	return &Error{Code: code, Message: cause.Error(), cause: cause}
}

// WithHint sets the next step.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// With adds a field for programs.
func (e *Error) With(key string, value any) *Error {
	if e.Data == nil {
		e.Data = map[string]any{}
	}
	e.Data[key] = value
	return e
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.cause }

// CodeOf classifies any error.
func CodeOf(err error) Code {
	if known, ok := errors.AsType[*Error](err); ok {
		return known.Code
	}
	if rpc, ok := errors.AsType[*RPCError](err); ok && rpc.Code == RPCInvalidParams {
		return Invalid
	}
	switch {
	case err == nil:
		return OK
	case errors.Is(err, context.Canceled):
		return Cancelled
	case errors.Is(err, context.DeadlineExceeded):
		return TimedOut
	}
	return Failed
}

// HintOf gives an error's next step, or "".
func HintOf(err error) string {
	if known, ok := errors.AsType[*Error](err); ok {
		return known.Hint
	}
	return ""
}

// Explain gives an error's cause and, on a second line, its next step.
func Explain(err error) string {
	if hint := HintOf(err); hint != "" {
		return err.Error() + "\n" + hint
	}
	return err.Error()
}

// The error codes that JSON-RPC itself defines.
const (
	RPCParseError     = -32700
	RPCInvalidRequest = -32600
	RPCMethodNotFound = -32601
	RPCInvalidParams  = -32602
	RPCInternalError  = -32603
)

// RPCError is a JSON-RPC error, kept whole so that it can be passed on.
type RPCError struct {
	Code    int64           `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data,omitempty"`
}

func (e *RPCError) Error() string { return e.Message }
