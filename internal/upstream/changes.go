package upstream

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/tidwall/pretty"

	"toolcrib/internal/catalog"
	"toolcrib/internal/store"
	"toolcrib/internal/wire"
)

// reviewed gives the part of a tool's definition that steers a model or the
// policy, in a form that does not depend on key order, escapes or white space.
func reviewed(definition []byte) []byte {
	fields := wire.AsObject(definition)
	var kept wire.Object
	for _, key := range []string{"title", "description", "inputSchema", "outputSchema", "annotations"} {
		var value any
		decoder := json.NewDecoder(bytes.NewReader(fields.Get(key)))
		if decoder.UseNumber(); decoder.Decode(&value) == nil && value != nil {
			kept = kept.With(key, catalog.JSON(value))
		}
	}
	return kept.JSON()
}

func definitions(server string, tools []json.RawMessage) []store.ToolDefinition {
	noted := make([]store.ToolDefinition, len(tools))
	for i, tool := range tools {
		id := "d_" + digest([]byte(server + "\x00" + toolName(tool)))[:16]
		noted[i] = store.ToolDefinition{ID: id, Server: server, Digest: digest(reviewed(tool)), JSON: tool}
	}
	return noted
}

// holds reports whether a change keeps its tool from being called.
func (p *Pool) holds(change store.ToolChange) bool {
	return change.Status == catalog.Rejected || change.Status == catalog.Pending && p.holdChanged.Load()
}

func heldError(name string, change store.ToolChange) error {
	if change.Status == catalog.Rejected {
		return catalog.Errorf(catalog.Denied, "%s has changed its description or schema, and a person rejected the change", name).
			WithHint("Use another tool.")
	}
	return catalog.Errorf(catalog.Held, "%s has changed its description or schema, and is held until a person has reviewed the change", name).
		With("approval_id", change.ID)
}

// Changes gives the tools whose description or schema has changed, for a person to review.
func (p *Pool) Changes(ctx context.Context) ([]catalog.Approval, error) {
	changes, err := p.host.Store.ToolChanges(ctx)
	if err != nil {
		return nil, err
	}
	var approvals []catalog.Approval
	for _, change := range changes {
		if _, err := p.server(ctx, change.Server); err != nil {
			continue // no longer in the config
		}
		effect := "The tool is in use as it is now. Rejecting the change stops that."
		if p.holds(change) {
			effect = "The tool is refused, and agents see its old text, until the change is approved."
		}
		approvals = append(approvals, catalog.Approval{
			ID: change.ID, Kind: catalog.ApproveDefinition, Status: change.Status, Version: change.Digest,
			Subject: catalog.Name(change.Server, toolName(change.After)), Language: "json", Notes: effect,
			Body: p.host.Redact(string(pretty.Pretty(reviewed(change.After)))), Previous: p.host.Redact(string(pretty.Pretty(reviewed(change.Before)))),
			RequestedBy: change.Server, RequestedAt: change.ChangedAt, DecidedBy: change.DecidedBy, DecidedAt: change.DecidedAt, Reason: change.Reason,
		})
	}
	return approvals, nil
}
