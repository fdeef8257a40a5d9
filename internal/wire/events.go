package wire

import (
	"bufio"
	"bytes"
	"io"
	"strconv"
	"time"
)

// Event is one server-sent event.
type Event struct {
	// Name is "message" unless the event has another.
	Name string
	// Data may be empty: a server sends such an event to set ID or Retry.
	Data  []byte
	ID    string
	Retry time.Duration
}

// AppendEvent adds a message to dst as a server-sent event.
func AppendEvent(dst []byte, m *Message) []byte {
	return append(m.Append(append(dst, "event: message\ndata: "...)), "\n\n"...)
}

// EventReader reads a text/event-stream.
type EventReader struct {
	in    *bufio.Reader
	limit int
	// afterReturn is set when the last line ended with CR, which LF may follow.
	afterReturn bool
}

// NewEventReader reads events whose data is at most limit bytes.
func NewEventReader(in io.Reader, limit int) *EventReader {
	return &EventReader{in: bufio.NewReaderSize(in, 16<<10), limit: limit}
}

// Next gives the next event, in memory of its own. An event over the limit is
// skipped with a *Refusal, after which reading goes on. An event that the end
// of the stream cuts short is dropped.
func (r *EventReader) Next() (Event, error) {
	event, started := Event{Name: "message"}, false
	var envelope *envelopeFinder
	overflow := func(chunk []byte) {
		if envelope == nil {
			envelope = &envelopeFinder{}
			envelope.feed(event.Data)
			event.Data = nil
		}
		envelope.feed(chunk)
	}
	for {
		line, spilled, err := r.line(overflow)
		switch {
		case err != nil:
			return Event{}, err
		case spilled:
			continue
		case len(line) == 0 && envelope != nil:
			return Event{}, envelope.refuse(TooLarge(r.limit))
		case len(line) == 0 && started:
			return event, nil
		}
		name, value, _ := bytes.Cut(bytes.TrimPrefix(line, []byte(byteOrderMark)), []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		if string(name) == "data" && (envelope != nil || len(event.Data)+len(value) > r.limit) {
			overflow(value)
		} else if event.set(string(name), value) {
			started = true
		}
	}
}

func (e *Event) set(field string, value []byte) (known bool) {
	switch field {
	case "data":
		if e.Data == nil {
			e.Data = value
		} else {
			e.Data = append(append(e.Data, '\n'), value...)
		}
	case "event":
		if len(value) > 0 {
			e.Name = string(value)
		}
	case "id":
		e.ID = string(value)
	case "retry":
		if ms, err := strconv.ParseUint(string(value), 10, 31); err == nil {
			e.Retry = time.Duration(ms) * time.Millisecond
		}
	default:
		return false
	}
	return true
}

// line reads up to LF, CR or CRLF. A line over the limit goes to overflow instead.
func (r *EventReader) line(overflow func([]byte)) (line []byte, spilled bool, err error) {
	for {
		if _, err := r.in.Peek(1); err != nil {
			return nil, false, err
		}
		buffered, _ := r.in.Peek(r.in.Buffered())
		if r.afterReturn && buffered[0] == '\n' {
			r.afterReturn = false
			_, _ = r.in.Discard(1)
			continue
		}
		chunk, _, _ := bytes.Cut(buffered, []byte("\n"))
		chunk, _, r.afterReturn = bytes.Cut(chunk, []byte("\r"))
		line = append(line, chunk...)
		if spilled = spilled || len(line) > r.limit+len("data: "); spilled {
			overflow(line)
			line = line[:0]
		}
		_, _ = r.in.Discard(min(len(chunk)+1, len(buffered)))
		if len(chunk) < len(buffered) {
			return line, spilled, nil
		}
	}
}
