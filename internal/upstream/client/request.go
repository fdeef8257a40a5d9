package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"golang.org/x/net/http/httpguts"

	"toolcrib/internal/catalog"
	"toolcrib/internal/wire"
)

// maxRounds stops a server that asks for input without end.
const maxRounds = 64

// longestQuote is the most of a server's words that an error repeats.
const longestQuote = 400

// Request is one request on a client's behalf.
type Request struct {
	Method string
	// Params has no _meta.
	Params wire.Object
	// Meta is passed on as _meta, and its trace context as HTTP headers too.
	Meta json.RawMessage
	// Peer gets the server's progress, logs and questions. It may be nil.
	Peer catalog.Peer
	// Schema is a called tool's input schema, which may ask for headers.
	Schema json.RawMessage
	// Timeout replaces the one that the session was opened with.
	Timeout time.Duration
}

// ToolCall is the request that calls a tool. arguments is a JSON object, or empty.
func ToolCall(name string, arguments, schema json.RawMessage) Request {
	if len(arguments) == 0 {
		arguments = json.RawMessage("{}")
	}
	params := wire.Object{{Key: "name", Value: wire.Quote(name)}, {Key: "arguments", Value: arguments}}
	return Request{Method: wire.MethodCallTool, Params: params, Schema: schema}
}

// call is a Request under way, over all its rounds.
type call struct {
	Request
	clock *clock
}

// Do sends a request, puts the server's questions to the peer, and gives the
// final result without the members that belong to this hop. An error that the
// server answers with is a *catalog.RPCError. Nothing is ever sent twice.
func (s *Session) Do(ctx context.Context, r Request) (json.RawMessage, error) {
	if r.Timeout == 0 {
		r.Timeout = CallTimeout(s.opts.Server)
	}
	ctx, clock := startClock(ctx, r.Timeout)
	defer clock.stop()
	result, err := s.rounds(ctx, &call{Request: r, clock: clock})
	switch {
	case errors.Is(err, errTimeUp):
		go s.endIfHung(max(r.Timeout, CallTimeout(s.opts.Server), time.Minute))
		return nil, catalog.Errorf(catalog.TimedOut, `%s did not answer within %v (its "timeout" setting); the outcome is unknown`, s.opts.Name, r.Timeout).
			WithHint(`Check whether the call took effect before you repeat it. For slow tools, raise "timeout" in the server's config.`)
	case errors.Is(err, ErrOutcomeUnknown):
		return nil, catalog.Errorf(catalog.Unavailable, "the outcome is unknown: after the call was sent, %w", err).
			WithHint("It was not retried. Check whether it took effect before you repeat it; the next call connects again.")
	}
	return result, err
}

// endIfHung drops a server that says nothing at all after a timeout, not even to
// a ping, so that the next call gets a new one. A slow tool is given its time again.
func (s *Session) endIfHung(patience time.Duration) {
	ctx, cancel := context.WithTimeout(s.life, patience)
	defer cancel()
	before := s.heard.Load()
	// A modern server has no ping, and says so.
	if _, err := s.request(ctx, wire.MethodPing, nil); errors.Is(err, context.DeadlineExceeded) && s.heard.Load() == before {
		s.end(fmt.Errorf("hangs: after a timeout it said nothing for %v", patience))
	}
}

func (s *Session) rounds(ctx context.Context, c *call) (json.RawMessage, error) {
	s.raiseLogging(ctx, c.Peer)
	meta, params := wire.EndToEnd(wire.AsObject(c.Meta)), c.Params
	header := s.headers(c, meta)
	for round := range maxRounds {
		x := s.newExchange(c)
		x.header = header
		answer, err := s.roundTrip(ctx, x, c.Method, s.withMeta(params, meta, x))
		if round > 0 && errors.Is(err, ErrNotDelivered) {
			// Starting over would repeat whatever the earlier rounds did.
			return nil, s.lost(errors.New("went away while it waited for input"))
		} else if err != nil {
			return nil, err
		}
		if answer.Fields == nil {
			return nil, catalog.Errorf(catalog.Failed, "%s answered with a result that is not an object%s", s.opts.Name, quoteIfShort(answer.Result))
		}
		if answer.Fields.Text("resultType") != wire.ResultInputRequired {
			return withoutHop(answer), nil
		}
		responses, err := s.gather(ctx, c, answer.Fields.Get("inputRequests"), round)
		if err != nil {
			return nil, err
		}
		params = c.Params.With("inputResponses", responses).With("requestState", answer.Fields.Get("requestState"))
	}
	return nil, catalog.Errorf(catalog.Failed, "%s asked for input %d times in one call without finishing it", s.opts.Name, maxRounds)
}

// quoteIfShort gives a server's words whole or not at all: cutting them could
// split a secret, which would then not be redacted.
func quoteIfShort(words []byte) string {
	if len(words) == 0 || len(words) > longestQuote {
		return ""
	}
	return ": " + string(words)
}

// gather gets the answers for one input_required result.
func (s *Session) gather(ctx context.Context, c *call, requests json.RawMessage, round int) (json.RawMessage, error) {
	var questions map[string]catalog.Question
	if !wire.IsNull(requests) && json.Unmarshal(requests, &questions) != nil {
		return nil, catalog.Errorf(catalog.Failed, "%s asked for input in a form that cannot be read", s.opts.Name)
	}
	if len(questions) == 0 {
		// The server only wants to be asked again.
		Sleep(ctx, time.Duration(round)*50*time.Millisecond)
		return nil, context.Cause(ctx)
	}
	if c.Peer == nil {
		return nil, catalog.Errorf(catalog.Failed, "%s has a question for the client, and this caller cannot answer questions", s.opts.Name).
			WithHint("Call the tool from an MCP client that supports elicitation, sampling or roots.")
	}
	answers, err := c.ask(ctx, questions)
	if err != nil {
		return nil, err
	}
	var responses wire.Object
	for key, answer := range answers {
		responses = append(responses, wire.Field{Key: key, Value: answer})
	}
	return responses.JSON(), nil
}

func (c *call) ask(ctx context.Context, questions map[string]catalog.Question) (map[string]json.RawMessage, error) {
	defer c.clock.pause()()
	return c.Peer.Ask(ctx, questions)
}

// request makes a request of our own, within ctx.
func (s *Session) request(ctx context.Context, method string, params wire.Object) (*wire.Message, error) {
	x := s.newExchange(nil)
	return s.roundTrip(ctx, x, method, s.withMeta(params, nil, x))
}

func (s *Session) withMeta(params, meta wire.Object, x *exchange) wire.Object {
	peer := x.peer()
	if peer != nil && peer.WantsProgress() {
		meta = meta.With(wire.MetaProgressToken, x.id)
	}
	if s.facts.modern() {
		meta = append(slices.Clip(meta), modernMeta(x.call)...)
	}
	if len(meta) == 0 {
		return params
	}
	return params.With("_meta", meta.JSON())
}

// modernMeta says who is asking. Our own requests claim all that we can relay,
// so that a server lists the tools which need it; a call claims what its client can answer.
func modernMeta(c *call) wire.Object {
	capabilities, level := json.RawMessage(relayedCapabilities), ""
	if c != nil {
		var own wire.Object
		if c.Peer != nil {
			own, level = wire.AsObject(c.Peer.Capabilities()), c.Peer.LogLevel()
		}
		capabilities = slices.DeleteFunc(own, func(f wire.Field) bool {
			return f.Key != "elicitation" && f.Key != "sampling" && f.Key != "roots"
		}).JSON()
	}
	meta := wire.Object{
		{Key: wire.MetaVersion, Value: wire.Quote(wire.Modern)},
		{Key: wire.MetaClientInfo, Value: clientInfo()},
		{Key: wire.MetaCapabilities, Value: capabilities},
	}
	if level != "" {
		meta = append(meta, wire.Field{Key: wire.MetaLogLevel, Value: wire.Quote(level)})
	}
	return meta
}

func withoutHop(answer *wire.Message) json.RawMessage {
	result := answer.Fields
	meta := result.Object("_meta")
	kept := wire.EndToEnd(meta)
	if result.Get("resultType") == nil && len(kept) == len(meta) {
		return answer.Result
	}
	if len(kept) == 0 {
		return result.Without("resultType", "_meta").JSON()
	}
	return result.Without("resultType").With("_meta", kept.JSON()).JSON()
}

func (s *Session) headers(c *call, meta wire.Object) http.Header {
	if s.opts.Server.URL == "" {
		return nil
	}
	header := http.Header{}
	for _, key := range []string{wire.MetaTraceParent, wire.MetaTraceState} {
		if value := meta.Text(key); value != "" && httpguts.ValidHeaderFieldValue(value) {
			header.Set(key, value)
		}
	}
	if s.facts.modern() {
		marks, _ := wire.ParamHeaders(c.Schema) // List leaves out a tool whose marks are wrong
		for _, mark := range marks {
			if value, present := mark.Value(c.Params.Get("arguments")); present {
				header.Set(mark.Header, wire.EncodeHeader(value))
			}
		}
	}
	return header
}

// raiseLogging has a legacy server log as much as its most curious client
// wants. Each peer drops what is below its own level.
func (s *Session) raiseLogging(ctx context.Context, peer catalog.Peer) {
	if peer == nil || s.facts.modern() {
		return
	}
	level := peer.LogLevel()
	if level == "" || s.facts.capability("logging") == nil {
		return
	}
	s.logging.Lock()
	defer s.logging.Unlock()
	if s.logLevel != "" && wire.LogRank(s.logLevel) <= wire.LogRank(level) {
		return
	}
	s.logLevel = level
	ctx, cancel := context.WithTimeout(ctx, briefly)
	defer cancel()
	if _, err := s.request(ctx, wire.MethodSetLevel, wire.Object{{Key: "level", Value: wire.Quote(level)}}); err != nil {
		s.logf("%s failed: %v", wire.MethodSetLevel, err)
	}
}
