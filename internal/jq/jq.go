// Package jq runs jq expressions on JSON bytes, within bounds.
//
// Numbers keep their digits and objects their key order. An expression reads no
// environment, file or further input. A plain path is answered from the bytes.
// Anything else runs in a worker process, because gojq has no cap on memory and
// Go cannot put one on a goroutine.
package jq

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/itchyny/gojq"

	"toolcrib/internal/catalog"
)

// Variables gives the values of an expression's variables, named without "$".
type Variables map[string]json.RawMessage

// Expr is a checked expression. It is safe for concurrent use.
type Expr struct {
	source    string
	variables []string
	path      *Path
	query     *gojq.Query
}

// Run compiles an expression and runs it. One output is given as it is; none
// or several are given as an array. The input and variables must be valid JSON.
func Run(ctx context.Context, source string, input json.RawMessage, variables Variables) (json.RawMessage, error) {
	e, err := Compile(source)
	if err != nil {
		return nil, err
	}
	value, _, err := e.Run(ctx, input, variables)
	return value, err
}

// Compile checks an expression. Its errors have the code catalog.Invalid.
func Compile(source string) (*Expr, error) {
	if len(source) > MaxSourceBytes {
		return nil, catalog.Errorf(catalog.Invalid, "the jq expression has %d bytes, and the limit is %d", len(source), MaxSourceBytes).
			WithHint("Keep data out of the expression.")
	}
	if strings.TrimSpace(source) == "" {
		return nil, catalog.Errorf(catalog.Invalid, "the jq expression is empty").WithHint(`Use "." for the whole value.`)
	}
	e := &Expr{source: source}
	query, err := gojq.Parse(source)
	if syntax, ok := errors.AsType[*gojq.ParseError](err); ok {
		return nil, e.errorf("%v at byte %d", syntax, syntax.Offset)
	} else if err != nil {
		return nil, e.errorf("%w", err)
	}
	if path, ok := plainPath(query); ok {
		if e.path = &path; path.Variable != "" {
			e.variables = []string{path.Variable}
		}
		return e, nil
	}
	e.query = query
	// The compiler knows the scopes, and names one free variable at a time.
	for len(e.variables) <= maxVariables {
		if _, err = compile(query, e.variables); err == nil {
			return e, nil
		}
		name, free := strings.CutPrefix(err.Error(), "variable not defined: $")
		if !free || slices.Contains(e.variables, name) {
			return nil, e.errorf("%w", err)
		}
		e.variables = append(e.variables, name)
	}
	return nil, e.errorf("it uses more than %d variables", maxVariables)
}

func compile(query *gojq.Query, variables []string) (*gojq.Code, error) {
	names := make([]string, len(variables))
	for i, name := range variables {
		names[i] = "$" + name
	}
	return gojq.Compile(query, gojq.WithVariables(names))
}

// String gives the expression as it was written.
func (e *Expr) String() string { return e.source }

// Variables names the variables that the expression needs to be given.
func (e *Expr) Variables() []string { return e.variables }

// Path gives the expression as a plain path, or nil if it is more than that.
func (e *Expr) Path() *Path { return e.path }

// Iterates reports whether the expression is written to give a stream of
// outputs, as ".rows[]" is, however many it gives in one run.
func (e *Expr) Iterates() bool { return e.path == nil && iterates(e.query) }

// Run gives the number of outputs, and the output itself if there is one, else
// an array of them. The value may share memory with the input or a variable.
func (e *Expr) Run(ctx context.Context, input json.RawMessage, variables Variables) (value json.RawMessage, outputs int, err error) {
	if len(input) == 0 {
		input = json.RawMessage("null")
	}
	operands := []operand{{inputName, input}}
	for _, name := range e.variables {
		if len(variables[name]) == 0 {
			return nil, 0, e.errorf("$%s is not defined", name)
		}
		operands = append(operands, operand{name, variables[name]})
	}
	if e.path != nil {
		// A path that does not apply is left to gojq, which words the error.
		if value, ok := e.path.Select(operands[len(operands)-1].value); ok {
			return value, 1, nil
		}
	}
	value, outputs, err = workers.run(ctx, e.source, operands)
	if failure, ok := errors.AsType[*catalog.Error](err); ok {
		described := e.errorf("%w", failure)
		described.Code, described.Hint = failure.Code, failure.Hint
		return nil, 0, described
	}
	if outputs == 1 {
		value = value[1 : len(value)-1]
	}
	return value, outputs, err
}

func (e *Expr) errorf(format string, args ...any) *catalog.Error {
	return catalog.Errorf(catalog.Invalid, "jq `%s`: "+format, append([]any{catalog.Clip(e.source, 120)}, args...)...)
}
