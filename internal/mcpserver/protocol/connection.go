package protocol

import (
	"encoding/json"
	"errors"

	"toolcrib/internal/catalog"
	"toolcrib/internal/wire"
)

// manageSession serves the legacy methods that are about the connection itself.
func (x *exchange) manageSession() (json.RawMessage, error) {
	params, from := x.request.Params, x.session
	var err error
	switch x.request.Method {
	case wire.MethodInitialize:
		return x.initialize()
	case wire.MethodSetLevel:
		level := params.Text("level")
		if wire.LogRank(level) < 0 {
			return nil, notALevel(level)
		}
		from.update(func() { from.logLevel = level })
	case wire.MethodSubscribe:
		var stop func()
		updated := func(params json.RawMessage) {
			from.notify(wire.NotifyResourceUpdated, withMeta(params, wire.MetaSubscriptionID, nil))
		}
		if stop, err = x.server.service.Subscribe(x.ctx, &x.request, params.Text("uri"), updated); err == nil {
			err = from.keep(params.Text("uri"), stop)
		}
	case wire.MethodUnsubscribe:
		err = from.keep(params.Text("uri"), nil)
	}
	return json.RawMessage("{}"), err
}

func (x *exchange) initialize() (json.RawMessage, error) {
	version := x.request.Params.Text("protocolVersion")
	if !wire.IsLegacy(version) {
		version = wire.LatestLegacy
	}
	x.capabilities = x.request.Params.Object("capabilities").JSON()
	x.session.update(func() { x.session.capabilities = x.capabilities })
	about, err := x.server.service.Describe(x.ctx, &x.request)
	if err != nil {
		return nil, err
	}
	return about.fields().With("protocolVersion", wire.Quote(version)).With("serverInfo", about.Info).JSON(), nil
}

func (x *exchange) discover() (json.RawMessage, error) {
	about, err := x.server.service.Describe(x.ctx, &x.request)
	if err != nil {
		return nil, err
	}
	return withMeta(about.fields().With("supportedVersions", catalog.JSON(wire.Versions())).JSON(), wire.MetaServerInfo, about.Info), nil
}

func (d Description) fields() wire.Object {
	fields := wire.Object{{Key: "capabilities", Value: d.Capabilities}}
	if d.Instructions != "" {
		return fields.With("instructions", wire.Quote(d.Instructions))
	}
	return fields
}

// withMeta sets one key of an object's _meta; a nil value removes it.
func withMeta(object json.RawMessage, key string, value json.RawMessage) json.RawMessage {
	fields := wire.AsObject(object)
	if meta := fields.Object("_meta").With(key, value); len(meta) > 0 {
		return fields.With("_meta", meta.JSON()).JSON()
	}
	return fields.Without("_meta").JSON()
}

// interests is the filter of a subscriptions/listen request.
type interests struct {
	Tools     bool     `json:"toolsListChanged,omitempty"`
	Prompts   bool     `json:"promptsListChanged,omitempty"`
	Resources bool     `json:"resourcesListChanged,omitempty"`
	URIs      []string `json:"resourceSubscriptions,omitempty"`
}

func (i interests) include(method string) bool {
	return i.Tools && method == wire.NotifyToolsChanged || i.Prompts && method == wire.NotifyPromptsChanged ||
		i.Resources && method == wire.NotifyResourcesChanged
}

// listen holds a modern client's stream of notices open.
func (x *exchange) listen() (json.RawMessage, error) {
	var wanted interests
	if json.Unmarshal(x.request.Params.Get("notifications"), &wanted) != nil || len(wanted.URIs) > maxSubscriptions {
		return nil, Errorf(catalog.RPCInvalidParams, `"notifications" must be an object that says what to listen for, with at most %d resources`, maxSubscriptions)
	}
	// The acknowledgement must come first, so notices queue until it is sent.
	notices := make(chan *wire.Message, 256)
	tagged := func(method string, params json.RawMessage) *wire.Message {
		return &wire.Message{Method: method, Params: withMeta(params, wire.MetaSubscriptionID, x.id)}
	}
	queue := func(method string, params json.RawMessage) {
		select {
		case notices <- tagged(method, params):
		default:
		}
	}
	defer x.server.service.Watch(x.ctx, x.request.Caller, func(method string) {
		if wanted.include(method) {
			queue(method, nil)
		}
	})()
	granted := wanted
	granted.URIs = nil
	for _, uri := range wanted.URIs {
		stop, err := x.server.service.Subscribe(x.ctx, &x.request, uri, func(params json.RawMessage) { queue(wire.NotifyResourceUpdated, params) })
		if err != nil {
			x.server.log.Debug("left a resource out of a subscription", "error", err)
			continue
		}
		defer stop()
		granted.URIs = append(granted.URIs, uri)
	}

	for next := tagged(wire.NotifyListening, catalog.JSON(map[string]any{"notifications": granted})); ; {
		if err := x.out.send(next); err != nil {
			return nil, errors.Join(errors.New("cannot send notices"), err)
		}
		select {
		case next = <-notices:
			continue
		case <-x.ctx.Done():
		case <-x.server.draining.Done():
		}
		return withMeta(nil, wire.MetaSubscriptionID, x.id), nil
	}
}
