package chain

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"toolcrib/internal/catalog"
	"toolcrib/internal/chain/jsonpath"
	"toolcrib/internal/chain/transform"
	"toolcrib/internal/schema"
	"toolcrib/internal/wire"
)

// The words that mean something in an mcpPath.
const (
	Placeholder = "CHAIN_RESULT"
	// ByModel, as a transform, hands the data back for the model to reshape.
	ByModel = "<TRANSFORM_BY_CLAUDE>"
	// Unfilled stands in a planned path for a value that the model must supply.
	Unfilled = "<FILL_BY_CLAUDE>"
	// bareMark stands for an unquoted Placeholder, to make toolArgs valid JSON.
	bareMark = `"\u0000` + Placeholder + `\u0000"`
)

// legacyStep is what only a step of an mcpPath has.
type legacyStep struct {
	inputPath, outputPath *jsonpath.Path
	byModel               bool
}

// placeholder is a value or key in which Placeholder occurs.
type placeholder struct {
	bare bool
	// around is the text before, between and after the occurrences in a string.
	around []string
	isKey  bool
}

// NeedsTransform stops an mcpPath whose data the model must reshape.
type NeedsTransform struct {
	// Completed counts the steps whose tools ran.
	Completed int
	Data      json.RawMessage
	Cause     string
}

func (n *NeedsTransform) Error() string { return n.Cause }

func (s *step) parseLegacy(fields wire.Object) (err error) {
	s.tool, s.legacy = fields.Text("toolName"), &legacyStep{}
	if s.tool == "" {
		return invalid(`it names no "toolName"`)
	}
	for _, field := range fields {
		switch text := wire.Text(field.Value); {
		case field.Key == "toolArgs" || absent(field.Value) || string(field.Value) == `""`:
		case field.Key == "inputPath" && s.position > 0:
			s.legacy.inputPath, err = jsonpath.Parse(cmp.Or(text, "."))
		case field.Key == "outputPath":
			s.legacy.outputPath, err = jsonpath.Parse(cmp.Or(text, "."))
		case field.Key == "outputTransform" && text == ByModel:
			s.legacy.byModel = true
		case field.Key == "outputTransform":
			s.transform, err = transform.Parse(cmp.Or(text, string(field.Value)))
		}
		if err != nil {
			return err
		}
	}
	arguments := fields.Get("toolArgs")
	if absent(arguments) {
		arguments = json.RawMessage("{}")
	} else if arguments[0] == '"' {
		arguments = markBare(cmp.Or(strings.TrimSpace(wire.Text(arguments)), "{}"))
	}
	if arguments, err = s.lookThrough(arguments); err != nil {
		return err
	}
	whole := string(arguments) == bareMark || wire.Text(arguments) == Placeholder
	switch err := wire.Check(arguments); {
	case err != nil || arguments[0] != '{' && !whole:
		return invalid("toolArgs is not a JSON object: %s", catalog.Clip(strings.ReplaceAll(string(arguments), bareMark, Placeholder), 120))
	case strings.Contains(string(arguments), `"`+Unfilled+`"`):
		return invalid("toolArgs still holds %s", Unfilled).WithHint("Put the value in its place.")
	case s.position > 0:
		s.arguments, err = parseTemplate(arguments, placeholderHole)
		return err
	case whole || strings.Contains(string(arguments), bareMark):
		return invalid("the first step has no %s", Placeholder)
	}
	s.arguments = &template{tail: arguments}
	return nil
}

// markBare replaces the placeholders that stand outside strings.
func markBare(text string) json.RawMessage {
	var out []byte
	for i, quoted := 0, false; i < len(text); i++ {
		if !quoted && strings.HasPrefix(text[i:], Placeholder) {
			out, i = append(out, bareMark...), i+len(Placeholder)-1
			continue
		}
		if out = append(out, text[i]); text[i] == '"' {
			quoted = !quoted
		} else if text[i] == '\\' && i+1 < len(text) {
			out, i = append(out, text[i+1]), i+1
		}
	}
	return out
}

func placeholderHole() holeFinder {
	return holeFinder{Placeholder, func(value gjson.Result, isKey bool) (hole, bool, error) {
		p := &placeholder{bare: value.Raw == bareMark, around: strings.Split(value.Str, Placeholder), isKey: isKey}
		if p.bare {
			p.around = []string{"", ""}
		}
		return hole{placeholder: p}, value.Type == gjson.String, nil
	}}
}

func (p *placeholder) alone() bool {
	return !p.isKey && len(p.around) == 2 && p.around[0]+p.around[1] == ""
}

// fill gives what the placeholder becomes, where the schema asks for wanted.
func (p *placeholder) fill(previous value, wanted schema.Param) (json.RawMessage, error) {
	data, text := previous.json, previous.text()
	if previous.untouched != nil {
		if read, isData := transform.Read(text); isData && read[0] != '"' {
			data = read
		} else if structured := previous.untouched.Structured(); structured != nil && !wanted.Is("string") && accepts(wanted, typeOf(structured)) {
			data = structured
		}
	} else if p.unwraps(previous, wanted) {
		data = previous.sole
		text = value{json: data}.text()
	}
	if p.alone() && (p.bare || accepts(wanted, typeOf(data))) {
		return data, nil
	}
	if kind := typeOf(data); (kind == "object" || kind == "array") && json.Valid([]byte(text)) {
		text = string(pretty.Ugly([]byte(text)))
	}
	if len(text)*(len(p.around)-1) > MaxBytes/2 {
		return nil, tooLarge()
	}
	return wire.Quote(strings.Join(p.around, text)), nil
}

// unwraps reports whether a path's only match stands in for the list. That goes
// by the path and the parameter, so that more matches never change a type unnoticed.
func (p *placeholder) unwraps(previous value, wanted schema.Param) bool {
	typed := len(wanted.Types) > 0
	switch {
	case previous.sole == nil || wanted.Is("array"):
		return false
	case previous.sought:
		return typed || !p.alone()
	}
	return typed && p.alone() && !wanted.Is("string")
}

// take makes a step's value from its result. Here the text comes first, as it
// did in the old systems, and structured content serves where the text does not.
func (l *legacyStep) take(ctx context.Context, s *step, result catalog.Result) (v value, err error) {
	v = value{json: wire.Quote(result.Text()), untouched: result}
	if structured := result.Structured(); structured != nil && string(v.json) == `""` {
		v.json = wire.Quote(string(structured))
	}
	if l.outputPath != nil {
		if v, err = selectPath(ctx, l.outputPath, v); err != nil {
			return v, reword(err, "outputPath: %w", err)
		}
	}
	handBack := func(cause string) error {
		data := v.json
		if read, isData := transform.Read(v.text()); isData && v.untouched != nil {
			data = read
		}
		return &NeedsTransform{Completed: s.position + 1, Data: data, Cause: cause}
	}
	if l.byModel {
		return v, handBack("the transform is left to you")
	}
	if s.transform == nil {
		return v, nil
	}
	var reshaped json.RawMessage
	if v.untouched == nil {
		reshaped, err = reshape(s.transform, v.json)
	} else if reshaped, err = s.transform.ApplyText(v.text()); errors.Is(err, transform.ErrUnreadable) && result.Structured() != nil {
		reshaped, err = s.transform.Apply(result.Structured())
	}
	if err != nil && !errors.Is(err, transform.ErrUnreadable) {
		err = handBack(err.Error())
	}
	return value{json: reshaped}, err
}

func selectPath(ctx context.Context, path *jsonpath.Path, from value) (value, error) {
	candidates := []json.RawMessage{from.json}
	if from.untouched != nil {
		text := from.text()
		data, isData := transform.Read(text)
		// Some tools print a line before their JSON.
		if start := strings.IndexByte(text, '{'); !isData && start > 0 {
			data, isData = transform.Read(text[start:])
		}
		if candidates = nil; isData {
			candidates = append(candidates, data)
		}
		if structured := from.untouched.Structured(); structured != nil {
			candidates = append(candidates, structured)
		}
		candidates = append(candidates, from.json)
	}
	var first error
	for _, candidate := range candidates {
		selected, err := path.Select(ctx, candidate)
		if first = cmp.Or(first, err); errors.Is(err, jsonpath.ErrNoMatch) {
			continue
		}
		v := value{json: selected}
		if path.List && gjson.GetBytes(selected, "#").Int() == 1 {
			v.sole, v.sought = selected[1:len(selected)-1], path.Search
		}
		return v, err
	}
	return value{}, first
}
