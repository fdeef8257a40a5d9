package catalog

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// Result is the JSON of an MCP tool result. It stays bytes so that digits, key
// order, unknown fields and unknown content blocks reach the caller as sent.
type Result json.RawMessage

// MarshalJSON gives the bytes unchanged.
func (r Result) MarshalJSON() ([]byte, error) { return json.RawMessage(r).MarshalJSON() }

// IsError reports whether the tool said that it failed.
func (r Result) IsError() bool {
	return bytes.Contains(r, []byte(`"isError"`)) && gjson.GetBytes(r, "isError").Bool()
}

// Text joins the text blocks with newlines.
func (r Result) Text() string {
	var texts []string
	for _, block := range gjson.GetBytes(r, "content").Array() {
		if block.Get("type").Str == "text" {
			texts = append(texts, block.Get("text").Str)
		}
	}
	return strings.Join(texts, "\n")
}

// OtherBlocks gives the content blocks that are not text.
func (r Result) OtherBlocks() []json.RawMessage {
	var blocks []json.RawMessage
	for _, block := range gjson.GetBytes(r, "content").Array() {
		if block.Get("type").Str != "text" {
			blocks = append(blocks, json.RawMessage(block.Raw))
		}
	}
	return blocks
}

// Structured gives structuredContent, or nil.
func (r Result) Structured() json.RawMessage {
	if found := gjson.GetBytes(r, "structuredContent"); found.Type != gjson.Null {
		return json.RawMessage(found.Raw)
	}
	return nil
}

// Value is what a result means to a program: its structured content, else its
// text if that is JSON, else its text as a JSON string.
func (r Result) Value() json.RawMessage {
	if structured := r.Structured(); structured != nil {
		return structured
	}
	text := r.Text()
	if trimmed := bytes.TrimSpace([]byte(text)); json.Valid(trimmed) {
		return trimmed
	}
	return JSON(text)
}

// Reply is the parts of a result that toolcrib writes itself.
type Reply struct {
	Text       string
	Blocks     []json.RawMessage // follow the text
	Structured any
	IsError    bool
	Meta       any
}

// Result encodes the reply.
func (r Reply) Result() Result {
	text := JSON(struct {
		Type string `json:"type"`
		Text string `json:"text"`
	}{"text", r.Text})
	return Result(JSON(struct {
		Content    []json.RawMessage `json:"content"`
		Structured any               `json:"structuredContent,omitempty"`
		IsError    bool              `json:"isError,omitempty"`
		Meta       any               `json:"_meta,omitempty"`
	}{append([]json.RawMessage{text}, r.Blocks...), r.Structured, r.IsError, r.Meta}))
}

// TextResult is a result of one text block.
func TextResult(text string) Result { return Reply{Text: text}.Result() }

// JSONResult gives a value both as structured content and as JSON text,
// since some clients show the model only one of the two.
func JSONResult(value any) Result {
	encoded := JSON(value)
	return Reply{Text: string(encoded), Structured: encoded}.Result()
}

// ErrorResult turns an error into a result that a model can act on.
func ErrorResult(err error) Result {
	reply := Reply{Text: Explain(err), IsError: true}
	if known, ok := errors.AsType[*Error](err); ok && len(known.Data) > 0 {
		data := map[string]any{"error": known.Code, "message": reply.Text}
		for key, value := range known.Data {
			data[key] = value
		}
		reply.Structured = data
	}
	return reply.Result()
}

// JSON encodes a value of our own making, without escaping HTML. It panics on
// a value that cannot be encoded, which only a bug can produce: check other
// people's bytes with json.Valid before they go into one.
func JSON(value any) json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(fmt.Sprintf("encode %T: %v", value, err))
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}
