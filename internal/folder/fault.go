package folder

import (
	"errors"
	"fmt"

	"toolcrib/internal/catalog"
)

// Fail records a fault. If err is a *LineError, the subject gains its line.
func (s *Scan) Fail(path string, err error) {
	if at, ok := errors.AsType[*LineError](err); ok {
		path = fmt.Sprintf("%s:%d", path, at.Line)
	}
	s.Faults = append(s.Faults, catalog.Fault{Subject: path, Cause: err.Error(), Hint: catalog.HintOf(err)})
}

// LineError is a fault at one line of a file.
type LineError struct {
	Line int
	Err  error
}

func (e *LineError) Error() string { return e.Err.Error() }

func (e *LineError) Unwrap() error { return e.Err }

// Expect records a fault for each folder that the config names and that is not there.
func (s *Scan) Expect(roots ...string) {
	for _, root := range roots {
		if !stampOf(root).mode.IsDir() {
			s.Fail(root, catalog.Errorf(catalog.Invalid, "config.json names this folder, but there is none").
				WithHint("Create the folder, or take it out of config.json."))
		}
	}
}

// brokenEntry is what a file would have been, but for its fault.
type brokenEntry struct {
	entry catalog.Entry
	fault catalog.Fault
}

// FailEntry is Fail for a file that was meant to be this server's tool.
func (s *Scan) FailEntry(server, tool, path string, err error) {
	s.Fail(path, err)
	s.broken = append(s.broken, brokenEntry{catalog.Entry{Name: catalog.Name(server, tool), Server: server, Tool: tool}, s.Faults[len(s.Faults)-1]})
}

// Explain gives the fault of the file that a name was meant for, or nil.
func (s *Scan) Explain(name string, visible func(*catalog.Entry) bool) error {
	for _, b := range s.broken {
		if (name == b.entry.Name || name == b.entry.Tool || name == b.entry.Spelled()) && visible(&b.entry) {
			return catalog.Errorf(catalog.Unavailable, "%s cannot be used: %s: %s", name, b.fault.Subject, b.fault.Cause).WithHint("%s", b.fault.Hint)
		}
	}
	return nil
}
