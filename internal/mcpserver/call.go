package mcpserver

import (
	"encoding/json"
	"errors"

	"toolcrib/internal/catalog"
	"toolcrib/internal/mcpserver/protocol"
	"toolcrib/internal/wire"
)

// onBehalf is a call with only the request's own rights and way back.
func onBehalf(r *protocol.Request) catalog.Call {
	return catalog.Call{Meta: r.Meta, Caller: r.Caller, Peer: r.Peer}
}

func toolCall(r *protocol.Request) (catalog.Call, error) {
	call := onBehalf(r)
	if call.Name, call.Arguments = r.Params.Text("name"), r.Params.Get("arguments"); call.Name == "" {
		return call, protocol.Errorf(catalog.RPCInvalidParams, `tools/call needs "name", a string`)
	}
	return call, nil
}

// clientMustAct reports whether an error is for the client program, which a
// tool result would hide it from, rather than for the model.
func clientMustAct(err error) bool {
	rpc, ok := errors.AsType[*catalog.RPCError](err)
	return ok && (rpc.Code == wire.CodeMissingCapability || rpc.Code == wire.CodeURLElicitationRequired)
}

// errorResult words a failure for the model. For a tool with an output schema
// the data moves to _meta, or the client would report a mismatch instead.
func errorResult(err error, typed bool) json.RawMessage {
	result := catalog.ErrorResult(err)
	if data := result.Structured(); typed && data != nil {
		return wire.AsObject(result).Without("structuredContent").With("_meta", data).JSON()
	}
	return json.RawMessage(result)
}
