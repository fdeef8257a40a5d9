package client

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"sync/atomic"
	"time"

	"toolcrib/internal/wire"
)

// streamable is Streamable HTTP: a POST for each message, answered with JSON or with events.
type streamable struct {
	*web
	// Both are set by a legacy handshake.
	id, version atomic.Pointer[string]
}

func newStreamable(s *Session) (*streamable, error) {
	w, err := newWeb(s)
	return &streamable{web: w}, err
}

func (t *streamable) sessionHeader() http.Header {
	header := http.Header{}
	if id := t.id.Load(); id != nil {
		header.Set(wire.HeaderSession, *id)
	}
	if version := t.version.Load(); version != nil {
		header.Set(wire.HeaderVersion, *version)
	}
	return header
}

func (t *streamable) send(ctx context.Context, m *wire.Message, x *exchange) error {
	header := t.sessionHeader()
	header.Set("Content-Type", "application/json")
	header.Set("Accept", "application/json, "+eventStream)
	if m.Method == wire.MethodDiscover || m.Method != "" && t.session.facts.modern() {
		header.Set(wire.HeaderVersion, wire.Modern)
		header.Set(wire.HeaderMethod, m.Method)
		if name, named := wire.NameOf(m.Method, m.Fields); named {
			header.Set(wire.HeaderName, wire.EncodeHeader(name))
		}
	}
	body := m.Append(nil)
	if x == nil {
		response, err := t.post(ctx, header, body)
		if err != nil {
			return err
		}
		return response.Body.Close()
	}
	if maps.Copy(header, x.header); x.call == nil {
		// Our own requests can be repeated. This unsent header lets net/http do so if a kept connection has died.
		header["Idempotency-Key"] = nil
	}
	go t.exchange(ctx, x, m.Method, header, body)
	return nil
}

func (t *streamable) post(ctx context.Context, header http.Header, body []byte) (*http.Response, error) {
	response, err := t.do(ctx, http.MethodPost, t.url, header, body)
	if header.Get(wire.HeaderSession) != "" && forgotten(err) {
		err = t.session.notDelivered(errors.New("has ended the session"))
	}
	if errors.Is(err, ErrNotDelivered) {
		t.session.expired.Store(true)
	}
	return response, err
}

func (t *streamable) exchange(caller context.Context, x *exchange, method string, header http.Header, body []byte) {
	// A stream is read to its end even after the answer, or its connection could not be used again.
	const lingerTime = time.Second
	s := t.session
	ctx, cancel := context.WithCancel(s.life)
	defer cancel()
	defer context.AfterFunc(caller, func() {
		if x.isAnswered() {
			Sleep(ctx, lingerTime)
		}
		cancel()
	})()
	response, err := t.post(ctx, header, body) //nolint:bodyclose // its reader closes it
	if refusal, ok := errors.AsType[*StatusError](err); ok && !refusal.NeedsLogin() {
		if m, unreadable := wire.Parse(refusal.body); unreadable == nil && m.Error != nil {
			x.finish(m, nil)
		}
	}
	if err == nil {
		if id := response.Header.Get(wire.HeaderSession); id != "" && method == wire.MethodInitialize {
			t.id.Store(&id)
		}
		if mediaType(response) == eventStream {
			err = t.follow(ctx, response, x, header.Get(wire.HeaderMethod) == "")
		} else {
			err = t.readWhole(response, x)
		}
	}
	// When the session or the call has ended, the caller gives that as the reason.
	if err != nil && ctx.Err() == nil {
		x.finish(nil, err)
	}
}

func (t *streamable) readWhole(response *http.Response, x *exchange) error {
	defer response.Body.Close()
	s := t.session
	body := bytes.NewBuffer(make([]byte, 0, min(max(response.ContentLength, 0), wire.MaxMessageBytes)+bytes.MinRead))
	_, err := body.ReadFrom(io.LimitReader(response.Body, wire.MaxMessageBytes+1))
	switch {
	case err != nil:
		return s.lost(fmt.Errorf("broke off its answer: %w", err))
	case body.Len() > wire.MaxMessageBytes:
		return s.unreadable(wire.TooLarge(wire.MaxMessageBytes))
	}
	if s.receive(bytes.TrimSpace(body.Bytes()), x); x.isFinished() {
		return nil
	}
	return s.lost(fmt.Errorf("answered HTTP %d with %s instead of an MCP result; its url may be wrong", response.StatusCode, cmp.Or(mediaType(response), "nothing")))
}

// position is how far a stream of events has been read.
type position struct {
	lastID string
	retry  time.Duration
}

// follow reads a request's events. A legacy server may close the stream early,
// and expects to be asked for the rest.
func (t *streamable) follow(ctx context.Context, response *http.Response, x *exchange, resumable bool) error {
	const maxFruitless = 3
	at := position{retry: time.Second}
	for fruitless := 0; ; fruitless++ {
		before := at.lastID
		if t.readEvents(response, x, &at); x.isFinished() {
			return nil
		} else if at.lastID != before {
			fruitless = 0
		}
		if !resumable || at.lastID == "" || fruitless >= maxFruitless || !Sleep(ctx, at.retry) {
			break
		}
		var err error
		if response, err = t.get(ctx, at); err != nil { //nolint:bodyclose // readEvents closes it
			break
		}
	}
	return t.session.lost(errors.New("closed the stream without an answer"))
}

func (t *streamable) readEvents(response *http.Response, origin *exchange, at *position) {
	defer response.Body.Close()
	t.session.eachEvent(response.Body, origin, func(event wire.Event) {
		at.lastID, at.retry = cmp.Or(event.ID, at.lastID), cmp.Or(event.Retry, at.retry)
	})
}

// eachEvent receives the messages of a stream until it ends, and shows every event to seen.
func (s *Session) eachEvent(stream io.Reader, origin *exchange, seen func(wire.Event)) {
	for events := wire.NewEventReader(stream, wire.MaxMessageBytes); ; {
		event, err := events.Next()
		if errors.Is(err, wire.ErrTooLarge) {
			s.refused(err, origin)
			continue
		} else if err != nil {
			return
		}
		seen(event)
		if data := bytes.TrimSpace(event.Data); event.Name == "message" && len(data) > 0 && !s.receive(data, origin) {
			s.opts.Log(string(data[:min(len(data), maxLogLine)]))
		}
	}
}

var errNoStream = errors.New("has no stream of events")

func (t *streamable) get(ctx context.Context, at position) (*http.Response, error) {
	header := t.sessionHeader()
	if at.lastID != "" {
		header.Set("Last-Event-ID", at.lastID)
	}
	return t.stream(ctx, header)
}

func (w *web) stream(ctx context.Context, header http.Header) (*http.Response, error) {
	header.Set("Accept", eventStream)
	response, err := w.do(ctx, http.MethodGet, w.url, header, nil)
	if err == nil && mediaType(response) != eventStream {
		_ = response.Body.Close()
		return nil, w.session.lost(errNoStream)
	}
	return response, err
}

// listen keeps a legacy server's own stream open. One that refuses it is not asked again.
func (t *streamable) listen(opened func()) {
	s := t.session
	var at position
	for pace, worked := (Backoff{}), false; ; {
		response, err := t.get(s.life, at)
		opened()
		refusal, _ := errors.AsType[*StatusError](err)
		switch {
		case err == nil:
			worked = true
			t.readEvents(response, nil, &at)
		case worked && t.id.Load() != nil && forgotten(err):
			// A call that is just being sent gets its own refusal first, and is sent again.
			s.expired.Store(true)
			Sleep(s.life, briefly)
			s.end(errors.New("has ended the session"))
		case errors.Is(err, errNoStream),
			refusal != nil && (refusal.Status < http.StatusInternalServerError || refusal.Status == http.StatusNotImplemented):
			return
		}
		if !pace.Wait(s.life, at.retry) {
			return
		}
	}
}

func (t *streamable) close() {
	if t.id.Load() == nil || t.session.expired.Load() {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), stopGrace)
	defer cancel()
	if response, err := t.do(ctx, http.MethodDelete, t.url, t.sessionHeader(), nil); err == nil {
		_ = response.Body.Close()
	}
}
