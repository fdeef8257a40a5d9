package main

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"toolcrib/internal/eval"
)

// route is a way to the echo tool.
type route struct {
	*client
	// wrap gives the tool and the arguments that ask for an echo.
	wrap func(echo object) (tool string, arguments object)
}

func direct(echo object) (string, object) { return "echo", echo }

// echoing makes a contestant that sends a text, and checks that it comes back.
func (r route) echoing(text string) contestant {
	return func(int) (time.Duration, error) {
		result, took, err := r.call(r.wrap(object{"text": text}))
		if err == nil && result.Get("content.0.text").Str != text {
			err = fmt.Errorf("the echo was %.200s", result.Raw)
		}
		return took, err
	}
}

// measureCalls times an echo through each gateway, less its time with none.
func measureCalls(l *lab) error {
	routes, err := l.openRoutes()
	if err != nil {
		return err
	}
	for _, size := range []struct {
		name  string
		bytes int
		limit float64
	}{{"20 B", 20, 1.0 / 10}, {"100 KB", 100_000, 1.0 / 3}} {
		const sentence = "The quick brown fox jumps over the lazy dog. "
		text := strings.Repeat(sentence, size.bytes/len(sentence)+1)[:size.bytes]
		var contestants []contestant
		for _, r := range routes {
			contestants = append(contestants, r.echoing(text))
		}
		took, err := l.manyTurns().run(contestants...)
		if err != nil {
			return err
		}
		added := func(i int) quantity { return milliseconds(took[i].median() - took[0].median()) }
		what := "Time added to a call of " + size.name
		l.report.beside(what, added(1), "FastMCP's proxy", added(2), size.limit)
		if l.mcpproxy != "" {
			l.report.beside(what, added(1), mcpproxyName, added(3), noTarget)
		}
	}
	return nil
}

// openRoutes gives the server itself, toolcrib, FastMCP, and mcpproxy if there is one.
func (l *lab) openRoutes() ([]route, error) {
	const server = "mock"
	h, err := l.newHome(l.scratch, "echo")
	if err != nil {
		return nil, err
	}
	if err := h.offer(server, []eval.Tool{{
		Name: "echo", Description: "Gives its text back.",
		InputSchema: json.RawMessage(`{"type":"object","properties":{"text":{"type":"string"}},"required":["text"]}`),
	}}); err != nil {
		return nil, err
	}
	if err := h.sync(); err != nil {
		return nil, err
	}
	command := h.serverCommand(server)
	fastMCP, err := l.python("fastmcp_proxy.py", command...)
	if err != nil {
		return nil, err
	}
	var routes []route
	for _, cmd := range []*exec.Cmd{exec.CommandContext(l.ctx, command[0], command[1:]...), h.command("serve"), fastMCP} {
		s, err := l.connect(cmd)
		if err != nil {
			return nil, err
		}
		routes = append(routes, route{s.client, direct})
	}
	routes[1].wrap = func(echo object) (string, object) {
		return "call_tool", object{"name": server + "__echo", "arguments": echo}
	}
	if l.mcpproxy == "" {
		return routes, nil
	}
	proxy, err := l.startMCPProxy(h, "echo")
	return append(routes, route{proxy, func(echo object) (string, object) {
		return "call_tool_read", object{"name": server + ":echo", "args": echo}
	}}), err
}
