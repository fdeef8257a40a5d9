package mcpserver

import (
	"context"
	"encoding/json"

	"toolcrib/internal/catalog"
	"toolcrib/internal/mcpserver/protocol"
	"toolcrib/internal/wire"
)

// listOffers lists the prompts, resources or resource templates of every upstream.
func (t *toolbox) listOffers(ctx context.Context, r *protocol.Request) (json.RawMessage, error) {
	snapshot, err := t.crib.Settled(ctx)
	if err != nil {
		return nil, err
	}
	key, kind, address := "prompts", catalog.KindPrompt, "name"
	switch r.Method {
	case wire.MethodListResources:
		key, kind, address = "resources", catalog.KindResource, "uri"
	case wire.MethodListTemplates:
		key, kind, address = "resourceTemplates", catalog.KindResource, "uriTemplate"
	}
	var items []wire.Object
	visible := t.crib.Visible(r.Caller)
	for _, entry := range snapshot.Entries {
		if entry.Kind != kind || !visible(entry) {
			continue
		}
		item := wire.AsObject(entry.Definition)
		if item.Get(address) == nil {
			continue
		}
		if kind == catalog.KindPrompt {
			item = item.With(address, wire.Quote(entry.Name))
		}
		items = append(items, item)
	}
	return t.crib.RedactJSON(listResult(key, items)), nil
}

func (t *toolbox) Subscribe(context.Context, *protocol.Request, string, func(json.RawMessage)) (func(), error) {
	return nil, protocol.UnknownMethod(wire.MethodSubscribe)
}
