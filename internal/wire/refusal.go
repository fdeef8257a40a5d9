package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"toolcrib/internal/catalog"
)

// The limits on one message, in either direction.
const (
	MaxMessageBytes = 64 << 20
	MaxDepth        = 256
)

// The causes of a Refusal that callers tell apart.
var (
	ErrSyntax   = errors.New("the message is not valid JSON")
	ErrTooDeep  = errors.New("the message is nested more than 256 levels deep")
	ErrTooLarge = errors.New("the message is too large")
)

// Refusal is input that is not taken as a message. The stream that it came
// from is still good.
type Refusal struct {
	Cause error
	// ID is the message's id, if it could be made out, so that the call
	// that it belongs to can fail at once.
	ID json.RawMessage
	// HasMethod tells a request or notification from a response.
	HasMethod bool
}

func (r *Refusal) Error() string { return r.Cause.Error() }

func (r *Refusal) Unwrap() error { return r.Cause }

// Response is the answer to a refused request.
func (r *Refusal) Response() *Message {
	code := int64(catalog.RPCInvalidRequest)
	if errors.Is(r.Cause, ErrSyntax) {
		code = catalog.RPCParseError
	}
	return &Message{ID: r.ID, Error: &catalog.RPCError{Code: code, Message: r.Error()}}
}

// TooLarge is the error for a message of more than limit bytes.
func TooLarge(limit int) error { return fmt.Errorf("%w: the limit is %d bytes", ErrTooLarge, limit) }

// envelopeFinder picks the id out of a message that is too large, too deep or
// too broken to parse, in constant memory. Some SDKs put the id last.
type envelopeFinder struct {
	depth             int
	inString, escaped bool
	// member is the start of the top-level member that is being read.
	member    []byte
	id        json.RawMessage
	hasMethod bool
}

func (f *envelopeFinder) feed(chunk []byte) {
	const longestMember = 512
	for _, c := range chunk {
		switch {
		case f.inString:
			f.inString, f.escaped = f.escaped || c != '"', !f.escaped && c == '\\'
		case c == '"':
			f.inString = true
		case c == '{' || c == '[':
			if f.depth++; f.depth == 1 {
				continue
			}
		case f.depth == 1 && (c == ',' || c == '}'):
			f.endMember()
			continue
		case c == '}' || c == ']':
			f.depth--
		}
		if f.depth == 1 && len(f.member) < longestMember {
			f.member = append(f.member, c)
		}
	}
}

func (f *envelopeFinder) endMember() {
	key, value, _ := bytes.Cut(f.member, []byte(":"))
	switch string(bytes.TrimSpace(key)) {
	case `"id"`:
		if value = bytes.TrimSpace(value); validID(value) && Check(value) == nil {
			f.id = bytes.Clone(value)
		}
	case `"method"`:
		f.hasMethod = true
	}
	f.member = f.member[:0]
}

func (f *envelopeFinder) refuse(cause error) *Refusal {
	return &Refusal{Cause: cause, ID: f.id, HasMethod: f.hasMethod}
}
