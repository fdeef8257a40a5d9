package protocol

import (
	"bytes"
	"context"
	"errors"
	"math"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/wire"
)

// writeTime is how long a client may take to read one message.
const writeTime = time.Minute

// Access is what the listener has decided about an HTTP request.
type Access struct {
	Caller       catalog.Caller
	MaxBodyBytes int64
	// Throttle, unless nil, is told how many requests have come, and gives an
	// error and a time to wait if they are too many.
	Throttle func(requests int) (wait time.Duration, err error)
	// OnRevoked, unless nil, calls stop with the reason if the caller's right ends before unwatch is called.
	OnRevoked func(stop func(cause error)) (unwatch func())
}

func (a Access) watch(stop func(cause error)) (unwatch func()) {
	if a.OnRevoked == nil {
		return func() {}
	}
	return a.OnRevoked(stop)
}

// ServeHTTP serves Streamable HTTP.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request, access Access) {
	switch r.Method {
	case http.MethodPost:
		s.post(w, r, access)
	case http.MethodGet, http.MethodDelete:
		if r.Header.Get(wire.HeaderSession) != "" {
			s.serveSession(w, r, access)
			return
		}
		fallthrough
	default:
		w.Header().Set("Allow", http.MethodPost)
		Refuse(w, http.StatusMethodNotAllowed, errors.New("this is an MCP endpoint (Streamable HTTP): POST JSON-RPC messages to it"))
	}
}

// Refuse answers an HTTP request with a JSON-RPC error, which clients show.
func Refuse(w http.ResponseWriter, status int, err error) {
	code := int64(catalog.RPCInvalidRequest)
	if status >= http.StatusInternalServerError {
		code = catalog.RPCInternalError
	}
	writeJSON(w, status, (&wire.Message{Error: Errorf(code, "%s", catalog.Explain(err))}).Append(nil))
}

func writeJSON(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTime)) // not every writer has deadlines
	w.WriteHeader(status)
	_, _ = w.Write(body) // nobody is left to tell
}

func (s *Server) post(w http.ResponseWriter, r *http.Request, access Access) {
	body, status, err := readBody(w, r, access.MaxBodyBytes)
	if err != nil {
		Refuse(w, status, err)
		return
	}
	messages, batch, badInput := parseInput(body)
	if badInput == nil && messages[0].Method == wire.MethodInitialize {
		r.Header.Del(wire.HeaderSession) // some clients start again with the id of the session that they lost
	}
	from, release, err := s.sessionOf(r, access.Caller)
	if err != nil {
		Refuse(w, http.StatusNotFound, err)
		return
	}
	defer release()
	if badInput != nil {
		if response := from.refuse(badInput); response != nil {
			writeJSON(w, http.StatusBadRequest, response.Append(nil))
		} else {
			Refuse(w, http.StatusBadRequest, badInput)
		}
		return
	}
	var requests []*wire.Message
	for _, m := range messages {
		if m.IsRequest() {
			requests = append(requests, m)
		} else if !from.receive(m) && m.ID != nil && !strings.HasPrefix(wire.Text(m.ID), s.instance) {
			Refuse(w, http.StatusConflict, errors.New("this answer is to a question from another toolcrib process: another replica, "+
				"or one that has stopped. Have the load balancer keep each caller on one replica"))
			return
		}
	}
	if len(requests) == 0 {
		w.WriteHeader(http.StatusAccepted)
	} else if s.allow(w, r, access, requests) {
		s.respond(w, r, from, access, requests, batch)
	}
}

func readBody(w http.ResponseWriter, r *http.Request, limit int64) (body []byte, status int, err error) {
	// A web page cannot send this type to another origin without asking first.
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		return nil, http.StatusUnsupportedMediaType, errors.New("send the header Content-Type: application/json")
	}
	var read bytes.Buffer
	if r.ContentLength <= limit {
		read.Grow(int(min(max(r.ContentLength, 0), 1<<20)) + bytes.MinRead)
		if _, err = read.ReadFrom(http.MaxBytesReader(w, r.Body, limit)); err == nil {
			return bytes.TrimPrefix(read.Bytes(), []byte("\xef\xbb\xbf")), 0, nil
		}
		if _, over := errors.AsType[*http.MaxBytesError](err); !over {
			return nil, http.StatusBadRequest, catalog.Errorf(catalog.Invalid, "read the request: %w", err)
		}
	}
	return nil, http.StatusRequestEntityTooLarge,
		catalog.Errorf(catalog.Invalid, "%w", wire.TooLarge(int(limit))).WithHint("Send less, or raise http.maxBodyBytes in toolcrib's config.")
}

// allow checks the rate and the headers, and answers the client if they are wrong.
func (s *Server) allow(w http.ResponseWriter, r *http.Request, access Access, requests []*wire.Message) bool {
	reject := func(status int, m *wire.Message, err error) bool {
		writeJSON(w, status, (&wire.Message{ID: m.ID, Error: rpcError(err, false)}).Append(nil))
		return false
	}
	if s.draining.Err() != nil {
		w.Header().Set("Retry-After", "1")
		return reject(http.StatusServiceUnavailable, requests[0], errors.New(errShuttingDown.Error()+"; the request was not run"))
	}
	if access.Throttle != nil {
		if wait, err := access.Throttle(len(requests)); err != nil {
			w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(wait.Seconds()))))
			return reject(http.StatusTooManyRequests, requests[0], err)
		}
	}
	for _, m := range requests {
		if err := s.checkHeaders(r, access.Caller, m); err != nil {
			return reject(http.StatusBadRequest, m, err)
		}
	}
	return true
}

func (s *Server) respond(w http.ResponseWriter, r *http.Request, from *session, access Access, messages []*wire.Message, batch bool) {
	out := newResponse(w, r)
	defer out.close()
	requests := make([]*exchange, len(messages))
	for i, m := range messages {
		adoptTrace(r.Header, m)
		requests[i] = s.accept(context.WithoutCancel(r.Context()), from, access, m, out)
	}
	first := requests[0]
	// Set now, since a slow handshake sends its headers ahead to keep the connection open.
	if first.request.Method == wire.MethodInitialize && !first.request.Modern {
		w.Header().Set(wire.HeaderSession, s.newSessionID(access.Caller, first.request.Params.Object("capabilities").JSON()))
	}
	stop := func(cause error) {
		for _, x := range requests {
			x.cancel(cause)
		}
	}
	// Hanging up cancels a request, except in a legacy session, which has a notification for that.
	if r.Header.Get(wire.HeaderSession) == "" || first.request.Modern {
		defer context.AfterFunc(r.Context(), func() { stop(context.Canceled) })()
	}
	defer access.watch(stop)()

	done := make(chan []*wire.Message, 1)
	go answerAll(requests, func(responses []*wire.Message) { done <- responses })
	responses := out.relay(done)
	status := http.StatusOK
	if len(responses) == 1 && first.request.Modern {
		status = statusOf(responses[0].Error)
	}
	out.finish(status, responses, batch)
}

// statusOf gives the HTTP status that the modern revision sets for an error.
func statusOf(err *catalog.RPCError) int {
	if err != nil {
		switch err.Code {
		case catalog.RPCMethodNotFound:
			return http.StatusNotFound
		case catalog.RPCInvalidParams, wire.CodeMissingCapability, wire.CodeUnsupportedVersion, wire.CodeHeaderMismatch:
			return http.StatusBadRequest
		}
	}
	return http.StatusOK
}
