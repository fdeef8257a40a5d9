package wire

import (
	"encoding/json"
	"slices"
	"unicode/utf8"

	"toolcrib/internal/catalog"
)

// Object is a JSON object split into its members, in order, with each value
// left as bytes. Its methods never change it. Where a key repeats, the last counts.
type Object []Field

// Field is one member of an Object.
type Field struct {
	Key   string
	Value json.RawMessage
}

// ParseObject checks and splits a JSON object. The values share data's memory.
func ParseObject(data []byte) (Object, error) {
	s := scanner{data: data}
	fields, err := s.object()
	if err == nil {
		err = s.end()
	}
	if err != nil {
		return nil, err
	}
	return fields, nil
}

// AsObject is ParseObject for a value that may be absent or something else,
// both of which give nil.
func AsObject(data []byte) Object {
	if len(data) == 0 {
		return nil
	}
	fields, _ := ParseObject(data)
	return fields
}

// Get gives a member's value, or nil.
func (o Object) Get(key string) json.RawMessage {
	for _, field := range slices.Backward(o) {
		if field.Key == key {
			return field.Value
		}
	}
	return nil
}

// Text gives a member that is a string, or "".
func (o Object) Text(key string) string { return Text(o.Get(key)) }

// Object gives a member that is an object, or nil.
func (o Object) Object(key string) Object { return AsObject(o.Get(key)) }

// With gives a copy with the member set, in its old place if it had one.
// An empty value removes the member.
func (o Object) With(key string, value json.RawMessage) Object {
	rest := o.Without(key)
	if len(value) == 0 {
		return rest
	}
	place := slices.IndexFunc(o, func(f Field) bool { return f.Key == key })
	if place < 0 {
		place = len(rest)
	}
	return slices.Insert(rest, place, Field{key, value})
}

// Without gives a copy that lacks these members.
func (o Object) Without(keys ...string) Object {
	rest := make(Object, 0, len(o)+1)
	for _, field := range o {
		if !slices.Contains(keys, field.Key) {
			rest = append(rest, field)
		}
	}
	return rest
}

// JSON encodes the object.
func (o Object) JSON() json.RawMessage { return o.Append(make([]byte, 0, o.size())) }

// Append adds the object's JSON to dst.
func (o Object) Append(dst []byte) []byte {
	dst = append(dst, '{')
	for i, field := range o {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(append(appendQuoted(dst, field.Key), ':'), field.Value...)
	}
	return append(dst, '}')
}

func (o Object) size() int {
	size := len("{}")
	for _, field := range o {
		size += len(field.Key) + len(`"":,`) + len(field.Value)
	}
	return size
}

// Quote encodes a JSON string.
func Quote(text string) json.RawMessage { return appendQuoted(make([]byte, 0, len(text)+2), text) }

func appendQuoted(dst []byte, text string) []byte {
	for _, c := range []byte(text) {
		if c < ' ' || c == '"' || c == '\\' || c >= utf8.RuneSelf {
			return append(dst, catalog.JSON(text)...)
		}
	}
	return append(append(append(dst, '"'), text...), '"')
}
