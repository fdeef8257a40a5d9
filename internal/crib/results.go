package crib

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/jq"
	"toolcrib/internal/schema"
	"toolcrib/internal/store"
)

// resultLife is how long a handle works.
const resultLife = 7 * 24 * time.Hour

const readResultSchema = `{"type":"object","properties":{"handle":{"type":"string"},` +
	`"offset":{"type":"integer","minimum":0},"jq":{"type":"string","description":"Selects from the result, e.g. .rows[0:5]"}},"required":["handle"]}`

func (c *Crib) openResults(context.Context) error {
	c.hooks.tidy = append(c.hooks.tidy, func(ctx context.Context) error { return c.store.TrimResults(ctx, time.Now().Add(-resultLife)) })
	tool := Tool{
		Entry: catalog.Entry{
			Name:        "read_result",
			Description: "Read more of a result that was too large to return whole: a page at offset, or a jq selection.",
			InputSchema: json.RawMessage(readResultSchema), ReadOnly: true, Conduit: true,
		},
		Toolset: CoreToolset, relays: true,
	}
	tool.Run = func(ctx context.Context, call catalog.Call) (_ catalog.Result, err error) {
		if call.Arguments, err = objectArguments(&tool.Entry, call.Arguments); err != nil {
			return nil, err
		}
		call.Arguments = loosened(call.Arguments)
		if err := schema.CheckArguments(tool.Name, tool.InputSchema, call.Arguments); err != nil {
			return nil, err
		}
		return Typed(c.readResult)(ctx, call)
	}
	c.AddTools(tool)
	return nil
}

// keepResult stores a redacted result for read_result, and gives its handle.
func (c *Crib) keepResult(ctx context.Context, caller catalog.Caller, result catalog.Result) (string, error) {
	handle := newID("r")
	return handle, storeError(c.store.PutResult(context.WithoutCancel(ctx), handle, caller.ID, result))
}

// newID gives an unguessable id that is short enough for a model to copy.
func newID(prefix string) string { return prefix + "_" + strings.ToLower(rand.Text()[:16]) }

// pageIfLarge gives the first page of a result that is over the limit. If it
// cannot be stored it goes out whole: the tool has run, and nothing may be lost.
func (c *Crib) pageIfLarge(ctx context.Context, caller catalog.Caller, result catalog.Result) catalog.Result {
	limit := c.Config().MaxResultBytes
	if limit <= 0 || len(result) <= limit {
		return result
	}
	text := pagedText(result, limit)
	if len(text) <= limit {
		return result
	}
	handle, err := c.keepResult(ctx, caller, result)
	if err != nil {
		c.Log.Warn("cannot store a large result; sending it whole", "error", err)
		return result
	}
	reply := pageOf(handle, text, 0, limit)
	reply.Blocks, reply.IsError = result.OtherBlocks(), result.IsError()
	if meta := gjson.GetBytes(result, "_meta"); meta.IsObject() {
		reply.Meta = json.RawMessage(meta.Raw)
	}
	return reply.Result()
}

// pagedText is the result's text. Where only the structured content is large,
// that follows the text, so that paging reaches it too.
func pagedText(result catalog.Result, limit int) string {
	text, structured := result.Text(), result.Structured()
	// Structured content that repeats the text is longer only by its quoting.
	if len(text) > limit || len(structured) <= limit || len(structured) < 2*len(text) {
		return text
	}
	return strings.TrimPrefix(text+"\n"+string(structured), "\n")
}

// page is the structured form of a page. Some clients show the model only
// this, so it has the notice and the text as well.
type page struct {
	Notice     string `json:"notice"`
	Handle     string `json:"handle"`
	Offset     int    `json:"offset"`
	NextOffset int    `json:"next_offset,omitempty"`
	TotalBytes int    `json:"total_bytes"`
	Text       string `json:"text"`
}

func pageOf(handle, text string, offset, limit int) catalog.Reply {
	const noticeRoom, smallestPage = 250, 100
	start := runeStart(text, offset)
	end := runeStart(text, start+max(limit-noticeRoom, smallestPage))
	p := page{Handle: handle, Offset: start, TotalBytes: len(text), Text: text[start:end]}
	p.Notice = fmt.Sprintf("[Bytes %d to %d of %d: the end of result %s.]", start, end, len(text), handle)
	if end < len(text) {
		p.NextOffset = end
		p.Notice = fmt.Sprintf(`[Truncated: bytes %d to %d of %d. For more, call read_result with {"handle":%q,"offset":%d}, or select with "jq".]`,
			start, end, len(text), handle, end)
	}
	return catalog.Reply{Text: p.Notice + "\n" + p.Text, Structured: p}
}

func runeStart(text string, at int) int {
	at = min(at, len(text))
	for at > 0 && at < len(text) && !utf8.RuneStart(text[at]) {
		at--
	}
	return at
}

type readResultArguments struct {
	Handle string `json:"handle"`
	Offset int    `json:"offset"`
	JQ     string `json:"jq"`
}

func (c *Crib) readResult(ctx context.Context, call catalog.Call, args readResultArguments) (catalog.Result, error) {
	stored, err := c.store.Result(ctx, args.Handle, call.Caller.ID)
	if errors.Is(err, store.ErrNotFound) {
		return nil, catalog.Errorf(catalog.NotFound, "there is no stored result %q", catalog.Clip(args.Handle, 80)).
			WithHint("Results are kept for a week. Check the handle, or call the tool again.")
	} else if err != nil {
		return nil, storeError(err)
	}
	if args.JQ != "" {
		return c.selectFrom(ctx, call.Caller, stored, args.JQ)
	}
	limit := c.Config().MaxResultBytes
	if limit <= 0 {
		limit = config.Default().MaxResultBytes
	}
	text := pagedText(stored, limit)
	if args.Offset > len(text) {
		return nil, catalog.Errorf(catalog.Invalid, "offset %d is past the end of the result", args.Offset).WithHint("It has %d bytes.", len(text))
	}
	return pageOf(args.Handle, text, args.Offset, limit).Result(), nil
}

// selectFrom runs jq on a stored result's value. A selection that is itself too
// large is stored and paged like any result.
func (c *Crib) selectFrom(ctx context.Context, caller catalog.Caller, stored catalog.Result, expression string) (catalog.Result, error) {
	selected, err := jq.Run(ctx, expression, stored.Value(), nil)
	if err != nil {
		return nil, err
	}
	reply := catalog.Reply{Text: string(selected), Structured: map[string]json.RawMessage{"result": selected}}
	return c.pageIfLarge(ctx, caller, reply.Result()), nil
}
