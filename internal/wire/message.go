// Package wire is MCP as it travels: JSON-RPC messages whose ids, params and
// results stay bytes, their framing as lines and as server-sent events, and the
// names and headers of each protocol revision. The front and the upstream
// client both use it. A message is scanned once and never decoded whole.
package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"

	"toolcrib/internal/catalog"
)

// Message is a request (ID and Method), a notification (Method alone) or a
// response (ID with Result or Error).
type Message struct {
	ID     json.RawMessage
	Method string
	Params json.RawMessage
	Result json.RawMessage
	Error  *catalog.RPCError
	// Fields is Params or Result, split. Parse fills it in the same scan. When
	// a message is encoded it stands in for an empty Params or Result, which
	// saves a copy of a large value.
	Fields Object
}

// IsRequest reports whether the message wants an answer.
func (m *Message) IsRequest() bool { return m.Method != "" && m.ID != nil }

// IsResponse reports whether the message is an answer.
func (m *Message) IsResponse() bool { return m.Method == "" }

// Parse checks and splits one message, which shares data's memory. Its error is a *Refusal.
func Parse(data []byte) (*Message, error) {
	m, err := parse(data)
	if err != nil {
		var envelope envelopeFinder
		envelope.feed(data)
		return nil, envelope.refuse(err)
	}
	return m, nil
}

func parse(data []byte) (*Message, error) {
	s := scanner{data: data}
	if s.peek() != '{' {
		if err := Check(data); err != nil {
			return nil, err
		}
		return nil, errors.New("a message must be a JSON object")
	}
	m := &Message{}
	var version, method, failure json.RawMessage
	body := func() (err error) {
		if m.Fields = nil; s.peek() != '{' {
			return s.value()
		}
		m.Fields, err = s.object()
		return err
	}
	err := s.members(func(key []byte) (err error) {
		switch Text(key) {
		case "jsonrpc":
			version, err = s.capture(s.value)
		case "id":
			m.ID, err = s.capture(s.value)
		case "method":
			method, err = s.capture(s.value)
		case "params":
			m.Params, err = s.capture(body)
		case "result":
			m.Result, err = s.capture(body)
		case "error":
			failure, err = s.capture(s.value)
		default:
			err = s.value()
		}
		return err
	})
	if err == nil {
		err = s.end()
	}
	if err != nil {
		return nil, err
	}
	if Text(version) != "2.0" {
		return nil, errors.New(`"jsonrpc" must be "2.0"`)
	}
	if method != nil {
		return m, m.finishCall(method)
	}
	return m, m.finishResponse(failure)
}

func (m *Message) finishCall(method json.RawMessage) error {
	if m.Method = Text(method); m.Method == "" {
		return errors.New(`"method" must be a name`)
	}
	if m.ID != nil && !validID(m.ID) {
		return errors.New(`"id" must be a string or a number`)
	}
	if IsNull(m.Params) {
		m.Params = nil
	}
	if m.Result != nil || m.Params != nil && m.Fields == nil {
		return errors.New(`a request has "params", which is an object, and no "result"`)
	}
	return nil
}

func (m *Message) finishResponse(failure json.RawMessage) error {
	if IsNull(m.ID) {
		m.ID = nil
	}
	if m.Params != nil || IsNull(failure) && (m.Result == nil || m.ID == nil) {
		return errors.New(`a message needs "method", or "id" with "result" or "error"`)
	}
	if IsNull(failure) {
		return nil
	}
	m.Result, m.Fields, m.Error = nil, nil, &catalog.RPCError{}
	if json.Unmarshal(failure, m.Error) != nil {
		// The call failed all the same, and its caller should hear how.
		m.Error = &catalog.RPCError{Code: catalog.RPCInternalError, Message: string(failure)}
	}
	return nil
}

func validID(id []byte) bool { return len(id) > 0 && (id[0] == '"' || id[0] == '-' || id[0]-'0' <= 9) }

// IsNull reports whether a value is absent or null.
func IsNull(value []byte) bool { return len(value) == 0 || string(value) == "null" }

// IDKey gives a map key for an id or a progress token. Two spellings of one
// string have one key; the string "1" and the number 1 do not.
func IDKey(id json.RawMessage) string {
	if bytes.IndexByte(id, '\\') >= 0 {
		return `"` + Text(id) + `"`
	}
	return string(id)
}

// Append adds the message's JSON to dst, on one line.
func (m *Message) Append(dst []byte) []byte {
	start := len(dst)
	dst = append(slices.Grow(dst, 96+len(m.ID)+max(len(m.Params), len(m.Result), m.Fields.size())), `{"jsonrpc":"2.0"`...)
	if m.ID != nil {
		dst = append(append(dst, `,"id":`...), m.ID...)
	} else if m.IsResponse() {
		dst = append(dst, `,"id":null`...)
	}
	switch {
	case m.Method != "":
		dst = appendQuoted(append(dst, `,"method":`...), m.Method)
		if len(m.Params) > 0 || m.Fields != nil {
			dst = m.appendBody(append(dst, `,"params":`...), m.Params)
		}
	case m.Error != nil:
		dst = append(append(dst, `,"error":`...), catalog.JSON(m.Error)...)
	default:
		dst = m.appendBody(append(dst, `,"result":`...), m.Result)
	}
	// In valid JSON a line break can only be white space.
	for _, lineBreak := range []byte("\n\r") {
		for rest := dst[start:]; ; {
			at := bytes.IndexByte(rest, lineBreak)
			if at < 0 {
				break
			}
			rest[at], rest = ' ', rest[at+1:]
		}
	}
	return append(dst, '}')
}

func (m *Message) appendBody(dst []byte, whole json.RawMessage) []byte {
	if len(whole) > 0 {
		return append(dst, whole...)
	}
	return m.Fields.Append(dst)
}
