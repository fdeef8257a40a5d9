// Package demo is a small MCP server that is built in, so that toolcrib can be
// tried with nothing else installed.
package demo

import (
	"encoding/json"
	"errors"
	"io"
	"slices"

	"toolcrib/internal/catalog"
	"toolcrib/internal/version"
	"toolcrib/internal/wire"
)

// Serve speaks MCP 2025-11-25 over a pair of streams until the input ends.
func Serve(in io.Reader, out io.Writer) error {
	lines, replies := wire.NewLineReader(in, wire.MaxMessageBytes), wire.NewLineWriter(out)
	for {
		line, err := lines.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		request, err := wire.Parse(line)
		if err != nil || !request.IsRequest() {
			continue
		}
		reply := &wire.Message{ID: request.ID}
		reply.Result, reply.Error = answer(request)
		if err := replies.Write(reply); err != nil {
			return err
		}
	}
}

func answer(request *wire.Message) (json.RawMessage, *catalog.RPCError) {
	switch request.Method {
	case "initialize":
		return catalog.JSON(map[string]any{
			"protocolVersion": "2025-11-25",
			"capabilities":    map[string]any{"tools": struct{}{}},
			"serverInfo":      map[string]string{"name": "workshop", "version": version.String()},
		}), nil
	case "ping":
		return json.RawMessage("{}"), nil
	case "tools/list":
		return catalog.JSON(map[string]any{"tools": tools()}), nil
	case "tools/call":
		return call(request.Fields.Text("name"), request.Fields.Get("arguments"))
	}
	return nil, &catalog.RPCError{Code: catalog.RPCMethodNotFound, Message: "unknown method " + request.Method}
}

func call(name string, raw json.RawMessage) (json.RawMessage, *catalog.RPCError) {
	all := tools()
	i := slices.IndexFunc(all, func(t tool) bool { return t.Name == name })
	var args arguments
	if i < 0 || len(raw) > 0 && json.Unmarshal(raw, &args) != nil {
		return nil, &catalog.RPCError{Code: catalog.RPCInvalidParams, Message: "unknown tool or bad arguments"}
	}
	text, err := all[i].run(args)
	if err != nil {
		return json.RawMessage(catalog.ErrorResult(err)), nil
	}
	return json.RawMessage(catalog.TextResult(text)), nil
}
