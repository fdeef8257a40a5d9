package wire

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"
)

// scanner checks JSON and finds where its values end, without decoding them.
// It accepts what encoding/json accepts, about ten times as fast on long strings.
type scanner struct {
	data  []byte
	at    int
	depth int
}

func (s *scanner) fault() error {
	if s.at >= len(s.data) {
		return fmt.Errorf("%w: it ends too soon", ErrSyntax)
	}
	return fmt.Errorf("%w: unexpected %q at byte %d", ErrSyntax, s.data[s.at], s.at+1)
}

// peek skips white space and gives the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	for ; s.at < len(s.data); s.at++ {
		if c := s.data[s.at]; c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

func (s *scanner) end() error {
	if s.peek(); s.at < len(s.data) {
		return s.fault()
	}
	return nil
}

// capture runs scan and gives the bytes that it passed over.
func (s *scanner) capture(scan func() error) (json.RawMessage, error) {
	s.peek()
	start := s.at
	err := scan()
	return s.data[start:s.at:s.at], err
}

func (s *scanner) value() error {
	switch s.peek() {
	case '"':
		return s.text()
	case '{':
		return s.members(func([]byte) error { return s.value() })
	case '[':
		return s.list('[', ']', s.value)
	case 't':
		return s.word("true")
	case 'f':
		return s.word("false")
	case 'n':
		return s.word("null")
	}
	return s.number()
}

// members calls scanValue, with the quoted key, at the start of each value of an object.
func (s *scanner) members(scanValue func(key []byte) error) error {
	return s.list('{', '}', func() error {
		if s.peek() != '"' {
			return s.fault()
		}
		key, err := s.capture(s.text)
		if err != nil {
			return err
		}
		if s.peek() != ':' {
			return s.fault()
		}
		s.at++
		return scanValue(key)
	})
}

func (s *scanner) object() (Object, error) {
	fields := make(Object, 0, 4)
	err := s.members(func(key []byte) error {
		value, err := s.capture(s.value)
		fields = append(fields, Field{Text(key), value})
		return err
	})
	return fields, err
}

func (s *scanner) list(opening, closing byte, item func() error) error {
	if s.peek() != opening {
		return s.fault()
	}
	if s.depth++; s.depth > MaxDepth {
		return ErrTooDeep
	}
	s.at++
	for more := s.peek() != closing; more; {
		if err := item(); err != nil {
			return err
		}
		if more = s.peek() == ','; more {
			s.at++
		}
	}
	if s.peek() != closing {
		return s.fault()
	}
	s.at++
	s.depth--
	return nil
}

func (s *scanner) text() error {
	s.at++
	for {
		s.at = skipPlain(s.data, s.at)
		if s.take(`"`) {
			return nil
		}
		if !s.take(`\`) || !s.escape() {
			return s.fault()
		}
	}
}

func (s *scanner) escape() bool {
	const hex = "0123456789abcdefABCDEF"
	return s.take(`n"\/bfrt`) || s.take("u") && s.take(hex) && s.take(hex) && s.take(hex) && s.take(hex)
}

// skipPlain finds the next quote, backslash or control code, eight bytes at a time.
func skipPlain(data []byte, at int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; at+8 <= len(data); at += 8 {
		word := binary.LittleEndian.Uint64(data[at:])
		// Each subtraction borrows into a byte's high bit only where it finds its kind.
		if (((word^ones*'"')-ones)|((word^ones*'\\')-ones)|(word-ones*' '))&^word&highs != 0 {
			break
		}
	}
	for at < len(data) && data[at] >= ' ' && data[at] != '"' && data[at] != '\\' {
		at++
	}
	return at
}

func (s *scanner) number() error {
	s.take("-")
	valid := s.take("0") || s.digits()
	if valid && s.take(".") {
		valid = s.digits()
	}
	if valid && s.take("eE") {
		s.take("+-")
		valid = s.digits()
	}
	if !valid {
		return s.fault()
	}
	return nil
}

func (s *scanner) digits() bool {
	start := s.at
	for s.at < len(s.data) && s.data[s.at]-'0' <= 9 {
		s.at++
	}
	return s.at > start
}

func (s *scanner) word(word string) error {
	for i := range word {
		if !s.take(word[i : i+1]) {
			return s.fault()
		}
	}
	return nil
}

// take passes over the next byte if it is one of these.
func (s *scanner) take(these string) bool {
	if s.at < len(s.data) && (s.data[s.at] == these[0] || len(these) > 1 && strings.IndexByte(these, s.data[s.at]) > 0) {
		s.at++
		return true
	}
	return false
}

// Check is json.Valid with a cause, and with the limit on nesting.
func Check(data []byte) error {
	s := scanner{data: data}
	if err := s.value(); err != nil {
		return err
	}
	return s.end()
}

// Elements splits a JSON array, such as a batch of messages.
func Elements(data []byte) ([]json.RawMessage, error) {
	s := scanner{data: data}
	var elements []json.RawMessage
	err := s.list('[', ']', func() error {
		element, err := s.capture(s.value)
		elements = append(elements, element)
		return err
	})
	if err != nil {
		return nil, err
	}
	return elements, s.end()
}

// Text decodes a JSON string. It gives "" for any other value.
func Text(value []byte) string {
	if len(value) < 2 || value[0] != '"' {
		return ""
	}
	if inner := value[1 : len(value)-1]; skipPlain(inner, 0) == len(inner) && utf8.Valid(inner) {
		return string(inner)
	}
	var text string
	if json.Unmarshal(value, &text) != nil {
		return ""
	}
	return text
}
