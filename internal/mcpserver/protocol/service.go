// Package protocol is the server's side of MCP, for clients of both
// generations, over stdio and Streamable HTTP. It looks after handshakes,
// sessions, cancellation, questions and subscriptions, so that a Service sees
// one kind of request and need not know who sent it or how.
package protocol

import (
	"context"
	"encoding/json"

	"toolcrib/internal/catalog"
	"toolcrib/internal/wire"
)

// Service is what a Server offers. An *catalog.RPCError that it returns
// reaches the client as it is.
type Service interface {
	// Describe answers the handshake.
	Describe(ctx context.Context, r *Request) (Description, error)
	// Handle answers every request that is not about the connection itself.
	Handle(ctx context.Context, r *Request) (json.RawMessage, error)
	// Watch calls changed, with the method of a list_changed notification,
	// whenever one of the caller's lists changes.
	Watch(ctx context.Context, caller catalog.Caller, changed func(method string)) (stop func())
	// Subscribe calls updated with the params of each notice about a resource.
	Subscribe(ctx context.Context, r *Request, uri string, updated func(params json.RawMessage)) (stop func(), err error)
	// InputSchema gives the schema that the caller was shown for a tool, or nil.
	InputSchema(ctx context.Context, caller catalog.Caller, tool string) json.RawMessage
}

// Description is what a server says of itself.
type Description struct {
	Info         json.RawMessage
	Capabilities json.RawMessage
	Instructions string
}

// Request is a client's request, without what belongs to its hop.
type Request struct {
	Method string
	Params wire.Object
	// Meta is the _meta to pass on, or nil.
	Meta   json.RawMessage
	Caller catalog.Caller
	Peer   catalog.Peer
	// Modern is set for a client of the 2026-07-28 revision.
	Modern bool
}
