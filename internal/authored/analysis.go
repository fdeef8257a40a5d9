package authored

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"toolcrib/internal/catalog"
	"toolcrib/internal/pysig"
	"toolcrib/internal/sandbox"
)

// ErrNoMain is Analyse's error for valid Python that has no `async def main`.
var ErrNoMain = errors.New("the code has no async main function")

// Analysis is what a tool's code says about itself.
type Analysis struct {
	// Summary is the start of main's docstring.
	Summary string
	Schema  json.RawMessage
	Imports []string
}

// Analyse reads a tool's code without running it.
func (s *Service) Analyse(ctx context.Context, code string) (Analysis, error) {
	if err := checkLength("code", code, maxCode); err != nil {
		return Analysis{}, err
	}
	outline, err := s.Sandbox().Outline(ctx, code)
	if failure, ok := errors.AsType[*sandbox.Failure](err); ok {
		return Analysis{}, catalog.Errorf(catalog.Invalid, "the code is not valid Python: %w", failure).
			WithHint("%s", strings.Join(linesAround(code, failure.Line), "\n")).
			With("valid", false).With("has_main", false).With("line", failure.Line)
	} else if err != nil {
		return Analysis{}, err
	}
	main := pysig.Read(withLF(code)).Main
	if !outline.HasMain || main == nil {
		return Analysis{}, catalog.Errorf(catalog.Invalid, "%w", ErrNoMain).
			WithHint("Define `async def main(...)` at the top level, with a typed parameter for each argument.")
	}
	var params []pysig.Param
	for _, p := range main.Params {
		if !slices.Contains([]string{"http", "self", "cls"}, p.Name) {
			params = append(params, optionalIfNullable(p))
		}
	}
	return Analysis{Summary: main.Doc, Schema: pysig.Schema(params, main.Open), Imports: outline.Imports}, nil
}

// optionalIfNullable lets a parameter that takes None be left out or be null, with or without a default.
func optionalIfNullable(p pysig.Param) pysig.Param {
	switch {
	case p.Type.Nullable():
		p.Required = false
	case p.Required || p.Default != nil:
	case p.Type.AnyOf != nil:
		p.Type.AnyOf = append(p.Type.AnyOf, pysig.Type{Name: "null"})
	case p.Type.Name != "":
		p.Type = pysig.Type{AnyOf: []pysig.Type{p.Type, {Name: "null"}}}
	}
	return p
}

// withLF ends lines where Python does.
func withLF(code string) string { return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(code) }
