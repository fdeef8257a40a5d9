package web

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
	"toolcrib/internal/schema"
	"toolcrib/internal/wire"
)

// field is a parameter as a form's control.
type field struct {
	schema.Param
	// Key is the control's name.
	Key     verbatim
	Value   verbatim
	Choices []choice
	Example string
	// OneLine is for numbers; text and JSON get a box that grows.
	OneLine bool
}

func fieldsOf(r *request, params []schema.Param) []field {
	fields := make([]field, len(params))
	for i, param := range params {
		key := fmt.Sprint("arg", i)
		f := field{Param: param, Key: verbatim(key), Value: verbatim(r.posted(key)), Example: gjson.ParseBytes(param.Default).String()}
		options := param.Enum
		if len(options) == 0 && slices.Equal(param.Types, []string{"boolean"}) {
			options = []json.RawMessage{[]byte("true"), []byte("false")}
		}
		if len(options) > 0 {
			pairs := []string{"", "(not given)"}
			for _, option := range options {
				pairs = append(pairs, gjson.GetBytes(option, "@ugly").Raw, gjson.ParseBytes(option).String())
			}
			f.Choices = choices(r.posted(key), pairs...)
		}
		f.OneLine = len(param.Types) == 1 && (param.Is("number") || param.Is("integer"))
		fields[i] = f
	}
	return fields
}

// value gives what was typed as JSON, or nil if the parameter is left out.
// Numbers are passed as typed, so that none loses digits.
func (f field) value() (json.RawMessage, error) {
	text := string(f.Value)
	trimmed := []byte(strings.TrimSpace(text))
	isJSON, takesText := json.Valid(trimmed), len(f.Types) == 0 || f.Is("string")
	switch {
	case text == "" || len(trimmed) == 0 && !takesText:
		return nil, nil
	case f.Choices == nil && takesText && (!isJSON || len(f.Types) > 0 && !f.takes(gjson.ParseBytes(trimmed))):
		return wire.Quote(text), nil
	case !isJSON:
		return nil, catalog.Errorf(catalog.Invalid, "the value of %s is not of type %s", f.Name, f.TypeText()).
			WithHint(`Write it as JSON, such as 3.5, ["a", "b"] or {"key": "value"}.`)
	}
	return trimmed, nil
}

// takes reports whether the parameter has a type other than text that a value fits.
func (f field) takes(value gjson.Result) bool {
	return value.Type == gjson.Number && (f.Is("number") || f.Is("integer")) || value.IsBool() && f.Is("boolean") ||
		value.IsArray() && f.Is("array") || value.IsObject() && f.Is("object")
}

func argumentsOf(r *request, entry *catalog.Entry) (json.RawMessage, error) {
	if whole := r.postedWord("arguments"); whole != "" {
		return json.RawMessage(whole), nil
	}
	var members [][]byte
	for _, f := range fieldsOf(r, schema.Params(entry.InputSchema)) {
		value, err := f.value()
		if err != nil {
			return nil, err
		}
		if value != nil {
			members = append(members, fmt.Appendf(nil, "%s:%s", wire.Quote(f.Name), value))
		}
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(","))), nil
}

// trial is what came of trying an entry.
type trial struct {
	// HeldAs is the request's id, if policy holds the call.
	HeldAs string
	Failed bool
	Took   time.Duration
	// Text is shown unless it is the same as JSON.
	Text   string
	JSON   json.RawMessage
	Images []image
	// Others are the starts of the blocks that are neither text nor a picture.
	Others []string
	Cut    bool
}

type image struct{ Format, Data verbatim }

func try(r *request) (reply, error) {
	entry, err := r.entry(r.PathValue("name"))
	if err != nil {
		return reply{}, err
	}
	arguments, err := argumentsOf(r, entry)
	if err != nil {
		return reply{}, err
	}
	started := time.Now()
	result, err := r.crib.Call(r.ctx, catalog.Call{Name: entry.Name, Arguments: arguments, Caller: caller()})
	if catalog.CodeOf(err) == catalog.Held {
		if id := gjson.GetBytes(catalog.ErrorResult(err).Structured(), "approval_id").Str; id != "" {
			return reply{outcome: trial{HeldAs: id}}, nil
		}
	}
	if err != nil {
		return reply{}, err
	}
	return reply{outcome: trialOf(r.crib.RedactJSON(result), time.Since(started))}, nil
}

func trialOf(result catalog.Result, took time.Duration) trial {
	const mostShown = 200_000
	t := trial{Failed: result.IsError(), Took: took, Text: result.Text(), JSON: result.Structured()}
	if parsed := gjson.Parse(t.Text); (parsed.IsObject() || parsed.IsArray()) && gjson.Valid(t.Text) && len(t.Text) <= mostShown &&
		(t.JSON == nil || gjson.GetBytes(t.JSON, "@ugly").Raw == parsed.Get("@ugly").Raw) {
		t.Text, t.JSON = "", json.RawMessage(t.Text)
	}
	if t.Cut = len(t.Text) > mostShown || len(t.JSON) > mostShown; len(t.JSON) > mostShown {
		t.JSON = nil
	}
	t.Text = catalog.Clip(t.Text, mostShown)
	for _, block := range result.OtherBlocks() {
		format, isImage := strings.CutPrefix(gjson.GetBytes(block, "mimeType").Str, "image/")
		if isImage && slices.Contains([]string{"png", "jpeg", "gif", "webp"}, format) {
			t.Images = append(t.Images, image{verbatim(format), verbatim(gjson.GetBytes(block, "data").Str)})
		} else {
			t.Others = append(t.Others, catalog.Clip(string(block), 2000))
		}
	}
	return t
}
