package main

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
)

type object = map[string]any

// transport carries one message at a time. Each ends with a newline.
type transport interface {
	send(message []byte) error
	exchange(message []byte) (answer []byte, took time.Duration, err error)
}

// client speaks MCP. It encodes before the clock starts and decodes after it
// stops, so that the times are the server's.
type client struct {
	transport
	lastID int
}

// session is a client with the child that it speaks to.
type session struct {
	*client
	*process
}

func (l *lab) connect(cmd *exec.Cmd) (session, error) {
	p, err := l.start(cmd)
	if err != nil {
		return session{}, err
	}
	s := session{&client{transport: p}, p}
	return s, s.initialize()
}

func (c *client) initialize() error {
	if _, _, err := c.request("initialize", object{
		"protocolVersion": "2025-11-25", "capabilities": object{}, "clientInfo": object{"name": "bench", "version": "1"},
	}); err != nil {
		return err
	}
	return c.send([]byte(`{"jsonrpc":"2.0","method":"notifications/initialized"}` + "\n"))
}

func (c *client) request(method string, params object) (result gjson.Result, took time.Duration, err error) {
	c.lastID++
	answer, took, err := c.exchange(append(catalog.JSON(object{"jsonrpc": "2.0", "id": c.lastID, "method": method, "params": params}), '\n'))
	if err != nil {
		return result, 0, err
	}
	if result = gjson.GetBytes(answer, "result"); !result.Exists() || result.Get("isError").Bool() {
		return result, 0, fmt.Errorf("%s was answered with %.500s", method, answer)
	}
	return result, took, nil
}

func (c *client) call(tool string, arguments object) (gjson.Result, time.Duration, error) {
	return c.request("tools/call", object{"name": tool, "arguments": arguments})
}

var errNotIndexed = errors.New("the search did not use meaning for every tool")

// find is toolcrib's search. With errNotIndexed the time is still good.
func (c *client) find(query string) (time.Duration, error) {
	result, took, err := c.call("find_tools", object{"query": query})
	if err != nil {
		return 0, err
	}
	found := result.Get("structuredContent")
	if !found.Get("results").IsArray() {
		return 0, fmt.Errorf("find_tools gave %.500s", result.Raw)
	}
	if notice := found.Get("notice").Str; found.Get("keyword_only").Bool() || strings.Contains(notice, "Keyword search only") {
		return took, fmt.Errorf("%w: %s", errNotIndexed, notice)
	}
	return took, nil
}

func (c *client) listTools() error {
	result, _, err := c.request("tools/list", object{})
	if err == nil && result.Get("tools.#").Int() == 0 {
		return errors.New("tools/list gave no tool")
	}
	return err
}
