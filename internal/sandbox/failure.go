package sandbox

import (
	"cmp"
	"fmt"
	"time"
)

// The types of the failures that the sandbox reports itself; any other is a Python exception's.
const (
	TypeTimeout = "Timeout"
	typeLimit   = "LimitExceeded"
	typeCrash   = "Crash"
)

// Failure is an exception that the code raised, a limit that it passed, or its crash.
type Failure struct {
	Type    string `json:"type"`
	Message string `json:"message"`
	// Line is in the tool's own code, or 0.
	Line int `json:"line"`
	// Errno names the system's error behind an OSError ("ENOSPC").
	Errno string `json:"errno"`
}

func (f *Failure) Error() string {
	text := cmp.Or(f.Type, "Exception") // a class can be given no name, and no text would mean success
	if f.Line > 0 {
		text += fmt.Sprintf(" at line %d", f.Line)
	}
	if f.Message != "" {
		text += ": " + f.Message
	}
	return text
}

func overLimit(format string, args ...any) *Failure {
	return &Failure{Type: typeLimit, Message: fmt.Sprintf(format, args...)}
}

func timedOut(limit time.Duration) *Failure {
	return &Failure{Type: TypeTimeout, Message: fmt.Sprintf("the tool timed out: it ran past its limit of %s (timeout_ms) and was stopped", limit)}
}

func memoryLimit() string { return fmt.Sprintf("a call may use %d MiB of memory", maxMemory>>20) }

func scratchLimit() string {
	return fmt.Sprintf("a call may keep %d files and %d MiB in its folder", maxScratchFiles, maxScratchBytes>>20)
}

// explained names the limit behind an exception, which Python cannot know.
func (f *Failure) explained() *Failure {
	var limit string
	switch {
	case f.Type == "MemoryError" || f.Errno == "ENOMEM":
		limit = memoryLimit()
	case f.Errno == "ENOSPC" || f.Errno == "EFBIG":
		limit = scratchLimit()
	case f.Errno == "EMFILE":
		limit = fmt.Sprintf("a call may have %d files open", maxOpenFiles)
	case f.Errno == "EPERM" || f.Errno == "EACCES" || f.Errno == "EROFS":
		limit = "the sandbox allows no other processes, no sockets, and no files outside the call's own folder"
	default:
		return f
	}
	if f.Message == "" {
		f.Message = "over the limit"
	}
	f.Message += " (" + limit + ")"
	return f
}
