package catalog

import (
	"context"
	"encoding/json"
	"slices"
)

// Call is a request to run one entry.
type Call struct {
	// Name is any spelling that resolves.
	Name string
	// Arguments is a JSON object as the caller sent it; empty means {}.
	Arguments json.RawMessage
	// Meta is the request's _meta, less the keys that belong to one hop.
	Meta   json.RawMessage
	Caller Caller
	// Peer reaches the client while the call runs. It is nil when nobody listens.
	Peer Peer
	// SearchID names the search that led to this call, if the caller gave it.
	SearchID string
	// ReadOnly refuses every entry that is not known to be read-only.
	ReadOnly bool
	// Paged lets the door store an oversized result and return its first page.
	// Only a front that lists read_result sets it.
	Paged bool
	// Within names the entries whose runs led to this call, outermost first.
	Within []string
}

// Nested makes the call that a running entry sends on its caller's behalf:
// with the same rights, and with its whole result.
func (c Call) Nested(parent, name string, arguments json.RawMessage) Call {
	return Call{
		Name: name, Arguments: arguments, Caller: c.Caller, Peer: c.Peer, ReadOnly: c.ReadOnly,
		Within: append(slices.Clip(c.Within), parent),
	}
}

// Caller is who a call or a search is for.
type Caller struct {
	// ID owns calls, stored results, chain runs and held approvals.
	ID string
	// Client tells one connection of a caller from another, as far as the
	// transport can. It ties a call to the search before it.
	Client string
	// Patterns, unless nil, are the only entries that the caller may reach.
	Patterns []string
	// Remote is set for callers that came over HTTP with credentials.
	Remote bool
	// Person is set by the CLI and the admin UI, and never over MCP.
	Person bool
}

// LocalID is the Caller.ID of whoever owns the home: stdio clients and the CLI.
const LocalID = "local"

// Peer is the way back to the client whose call is running. It is safe for
// concurrent use, and hides which protocol generation the client speaks.
type Peer interface {
	// Capabilities is the client's own capabilities object.
	Capabilities() json.RawMessage
	// WantsProgress reports whether the client sent a progress token.
	WantsProgress() bool
	// LogLevel is the least level that the client asked for, or "".
	LogLevel() string
	// Notify sends a notification. The peer puts the client's own token into
	// a progress notification, and drops what the client did not ask for.
	Notify(ctx context.Context, method string, params json.RawMessage)
	// Ask puts questions (elicitation, sampling, roots) to the client and waits
	// for its answers, under the same keys. It fails at once, with an
	// *RPCError, if the client cannot answer one.
	Ask(ctx context.Context, questions map[string]Question) (map[string]json.RawMessage, error)
}

// Question is a request that a server makes of a client.
type Question struct {
	Method string          `json:"method"`
	Params json.RawMessage `json:"params,omitempty"`
}
