package protocol

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"runtime/debug"

	"toolcrib/internal/catalog"
	"toolcrib/internal/wire"
)

// exchange is one request on its way to its response.
type exchange struct {
	server  *Server
	session *session
	access  Access
	out     stream
	id      json.RawMessage
	request Request

	capabilities  json.RawMessage
	logLevel      string
	progressToken json.RawMessage

	// refused is why the request will not run.
	refused error
	ctx     context.Context
	cancel  context.CancelCauseFunc
	leave   func()
}

// accept reads a request and registers it, so that a cancellation that follows
// it on the same connection finds it. The caller must go on to call answer.
func (s *Server) accept(ctx context.Context, from *session, access Access, m *wire.Message, out stream) *exchange {
	x := &exchange{server: s, session: from, access: access, out: out, id: m.ID}
	x.ctx, x.cancel = context.WithCancelCause(ctx)
	x.request = Request{Method: m.Method, Params: m.Fields.Without("_meta"), Caller: access.Caller, Peer: x}
	x.request.Caller.Client = from.name
	if x.refused = x.readMeta(m.Fields.Object("_meta")); x.refused == nil {
		x.refused = from.begin(x)
	}
	var admitted bool
	if x.leave, admitted = s.admit(); !admitted {
		x.refused, x.leave = Errorf(catalog.RPCInternalError, "%v; the request was not run", errShuttingDown), func() {}
	}
	return x
}

func (x *exchange) readMeta(meta wire.Object) error {
	if token := meta.Get(wire.MetaProgressToken); !wire.IsNull(token) {
		x.progressToken = token
	}
	if passed := wire.EndToEnd(meta); len(passed) > 0 {
		x.request.Meta = passed.JSON()
	}
	version := meta.Text(wire.MetaVersion)
	if (version == "" || wire.IsLegacy(version)) && x.request.Method != wire.MethodDiscover {
		x.capabilities, x.logLevel = x.session.declared()
		if x.logLevel == "" {
			x.logLevel = "info"
		}
		return nil
	}
	x.request.Modern, x.capabilities, x.logLevel = true, meta.Get(wire.MetaCapabilities), meta.Text(wire.MetaLogLevel)
	if x.request.Caller.Client == "" {
		x.request.Caller.Client = catalog.Clip(meta.Object(wire.MetaClientInfo).Text("name"), 100)
	}
	switch {
	case version == "":
		return missingMeta(wire.MetaVersion)
	case version != wire.Modern:
		return unsupportedVersion(version)
	case wire.AsObject(x.capabilities) == nil:
		return missingMeta(wire.MetaCapabilities)
	case x.logLevel != "" && wire.LogRank(x.logLevel) < 0:
		return notALevel(x.logLevel)
	}
	return nil
}

func missingMeta(key string) error {
	return Errorf(catalog.RPCInvalidParams, "params._meta lacks %q, which protocol %s requires", key, wire.Modern)
}

func notALevel(level string) error {
	return Errorf(catalog.RPCInvalidParams, "%q is not a log level; use debug, info, notice, warning, error, critical, alert or emergency", catalog.Clip(level, 100))
}

// answer runs the request and hands its response to deliver. The response is
// nil if the client withdrew the request.
func (x *exchange) answer(deliver func(*wire.Message)) {
	defer x.leave()
	defer x.cancel(nil)
	defer context.AfterFunc(x.server.alive, func() { x.cancel(errShuttingDown) })()

	var result json.RawMessage
	err := x.refused
	if err == nil {
		result, err = x.server.guard(x.dispatch)
	}
	x.session.finish(x)
	cause := context.Cause(x.ctx)
	switch {
	case errors.Is(cause, errWithdrawn):
		deliver(nil)
	case err != nil && cause != nil:
		deliver(&wire.Message{ID: x.id, Error: Errorf(catalog.RPCInternalError, "%v; the request was stopped, and its outcome is unknown", cause)})
	case err != nil:
		deliver(&wire.Message{ID: x.id, Error: rpcError(err, x.request.Modern)})
	case x.request.Modern:
		deliver(&wire.Message{ID: x.id, Fields: x.modernResult(result)})
	default:
		deliver(&wire.Message{ID: x.id, Result: legacyResult(result)})
	}
}

// guard keeps a bug in one call from ending every client's.
func (s *Server) guard(run func() (json.RawMessage, error)) (result json.RawMessage, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			s.log.Error("a request panicked", "cause", cause, "stack", string(debug.Stack()))
			err = errors.New("toolcrib hit a bug while it served this request; its log has the details")
		}
	}()
	return run()
}

func (x *exchange) dispatch() (json.RawMessage, error) {
	switch method := x.request.Method; method {
	case wire.MethodInitialize, wire.MethodPing, wire.MethodSetLevel, wire.MethodSubscribe, wire.MethodUnsubscribe:
		if x.request.Modern {
			return nil, Errorf(catalog.RPCMethodNotFound, "protocol %s has no method %q", wire.Modern, method)
		}
		return x.manageSession()
	case wire.MethodDiscover:
		return x.discover()
	case wire.MethodListen:
		if !x.request.Modern {
			return nil, UnknownMethod(method)
		}
		return x.listen()
	case wire.MethodCallTool, wire.MethodGetPrompt, wire.MethodReadResource:
		if x.request.Modern {
			return x.runInRounds()
		}
	}
	return x.server.service.Handle(x.ctx, &x.request)
}

// legacyResult wraps structured content that is not an object, over which a
// legacy client would refuse the whole result.
func legacyResult(result json.RawMessage) json.RawMessage {
	const key = "structuredContent"
	if !bytes.Contains(result, []byte(key)) {
		return result
	}
	fields := wire.AsObject(result)
	if value := fields.Get(key); !wire.IsNull(value) && value[0] != '{' {
		return fields.With(key, wire.Object{{Key: "result", Value: value}}.JSON()).JSON()
	}
	return result
}

// modernResult adds what the modern revision requires and a legacy upstream left out.
func (x *exchange) modernResult(result json.RawMessage) wire.Object {
	fields := wire.AsObject(result)
	if fields.Get("resultType") == nil {
		fields = fields.With("resultType", wire.Quote(wire.ResultComplete))
	}
	if cacheable(x.request.Method) && fields.Text("resultType") == wire.ResultComplete {
		if fields.Get("ttlMs") == nil {
			fields = fields.With("ttlMs", json.RawMessage("0"))
		}
		// What is public at its source may still be barred to another caller here.
		if fields.Get("cacheScope") == nil || x.request.Caller.Remote {
			fields = fields.With("cacheScope", wire.Quote("private"))
		}
	}
	if meta := fields.Object("_meta"); meta.Get(wire.MetaServerInfo) == nil {
		fields = fields.With("_meta", meta.With(wire.MetaServerInfo, x.server.info).JSON())
	}
	return fields
}

func cacheable(method string) bool {
	switch method {
	case wire.MethodDiscover, wire.MethodListTools, wire.MethodListPrompts, wire.MethodListResources,
		wire.MethodListTemplates, wire.MethodReadResource:
		return true
	}
	return false
}
