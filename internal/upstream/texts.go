package upstream

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/yosida95/uritemplate/v3"

	"toolcrib/internal/catalog"
	"toolcrib/internal/upstream/client"
	"toolcrib/internal/wire"
)

func isTemplate(e *catalog.Entry) bool {
	return wire.AsObject(e.Definition).Text(client.Templates.Key()) == e.Ref
}

// Expands reports whether an entry is a resource template that can give a URI.
func Expands(e *catalog.Entry, uri string) bool {
	if e.Kind != catalog.KindResource || !strings.Contains(e.Ref, "{") {
		return false
	}
	template, err := uritemplate.New(e.Ref)
	return err == nil && template.Regexp().MatchString(uri)
}

// readResource gives one text or image as such, and anything else as embedded resources.
func (s *server) readResource(ctx context.Context, e *catalog.Entry, call catalog.Call) (catalog.Result, error) {
	uri := e.Ref
	if isTemplate(e) {
		var err error
		if uri, err = expandTemplate(e.Ref, wire.AsObject(call.Arguments)); err != nil {
			return nil, catalog.Errorf(catalog.Failed, "server %q has a resource template, %q, that cannot be filled in: %w", s.name, e.Ref, err)
		}
	}
	result, err := s.do(ctx, client.Request{Method: wire.MethodReadResource, Params: wire.Object{{Key: "uri", Value: wire.Quote(uri)}}}, call, nil)
	if err != nil {
		return nil, err
	}
	contents, _ := wire.Elements(wire.AsObject(result).Get("contents"))
	var blocks []json.RawMessage
	for _, content := range contents {
		switch fields := wire.AsObject(content); {
		case len(contents) == 1 && fields.Get("text") != nil:
			blocks = append(blocks, block("text").With("text", fields.Get("text")).JSON())
		case len(contents) == 1 && strings.HasPrefix(fields.Text("mimeType"), "image/"):
			blocks = append(blocks, block("image").With("data", fields.Get("blob")).With("mimeType", fields.Get("mimeType")).JSON())
		default:
			blocks = append(blocks, block("resource").With("resource", content).JSON())
		}
	}
	return resultOf(blocks), nil
}

func expandTemplate(uri string, arguments wire.Object) (string, error) {
	template, err := uritemplate.New(uri)
	if err != nil {
		return "", err
	}
	values := uritemplate.Values{}
	for _, argument := range arguments {
		if !wire.IsNull(argument.Value) {
			values.Set(argument.Key, uritemplate.String(wire.Text(argument.Value)))
		}
	}
	return template.Expand(values)
}

// getPrompt gives a prompt's messages in order, with their roles if it is a conversation.
func (s *server) getPrompt(ctx context.Context, e *catalog.Entry, call catalog.Call) (catalog.Result, error) {
	params := wire.Object{{Key: "name", Value: wire.Quote(e.Ref)}, {Key: "arguments", Value: wire.AsObject(call.Arguments).JSON()}}
	result, err := s.do(ctx, client.Request{Method: wire.MethodGetPrompt, Params: params}, call, nil)
	if err != nil {
		return nil, err
	}
	messages, _ := wire.Elements(wire.AsObject(result).Get("messages"))
	conversation := slices.ContainsFunc(messages, func(m json.RawMessage) bool { return wire.AsObject(m).Text("role") != "user" })
	var blocks []json.RawMessage
	for _, message := range messages {
		fields := wire.AsObject(message)
		if conversation {
			blocks = append(blocks, block("text").With("text", wire.Quote("["+fields.Text("role")+"]")).JSON())
		}
		if fields.Object("content") != nil {
			blocks = append(blocks, fields.Get("content"))
		}
	}
	return resultOf(blocks), nil
}

func block(kind string) wire.Object { return wire.Object{{Key: "type", Value: wire.Quote(kind)}} }

func resultOf(blocks []json.RawMessage) catalog.Result {
	return catalog.Result(wire.Object{{Key: "content", Value: jsonArray(blocks)}}.JSON())
}

func jsonArray(items []json.RawMessage) []byte {
	array := []byte{'['}
	for i, item := range items {
		if i > 0 {
			array = append(array, ',')
		}
		array = append(array, item...)
	}
	return append(array, ']')
}
