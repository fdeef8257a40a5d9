package testkit

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

// Client is the official SDK's client, connected to toolcrib. It decodes what
// it gets, so a test of exact bytes needs "call --json" or a raw connection.
type Client struct {
	*mcp.ClientSession
	T testing.TB
}

// Serve starts "toolcrib serve" with these flags and connects to it over stdio.
func (h *Home) Serve(flags ...string) *Client {
	h.T.Helper()
	return Connect(h.T, h.Stdio(flags...), nil)
}

// Connect connects over any transport, until the test ends.
func Connect(t testing.TB, transport mcp.Transport, options *mcp.ClientOptions) *Client {
	t.Helper()
	return ConnectAs(t, transport, "", options)
}

// Answer is a tool's result.
type Answer struct {
	Text       string
	Structured gjson.Result
	IsError    bool
}

// Try calls a tool by name, whether or not it succeeds. The arguments are any
// value that encodes as an object, a string of JSON, or nil.
func (c *Client) Try(name string, arguments any) Answer {
	c.T.Helper()
	if text, ok := arguments.(string); ok {
		arguments = json.RawMessage(text)
	}
	ctx, cancel := context.WithTimeout(c.T.Context(), Patience)
	defer cancel()
	result, err := c.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: arguments})
	if err != nil {
		return Answer{Text: err.Error(), IsError: true}
	}
	var texts []string
	for _, block := range result.Content {
		if text, ok := block.(*mcp.TextContent); ok {
			texts = append(texts, text.Text)
		}
	}
	structured, err := json.Marshal(result.StructuredContent)
	if err != nil {
		c.T.Fatal(err)
	}
	return Answer{strings.Join(texts, "\n"), gjson.ParseBytes(structured), result.IsError}
}

// Call calls a tool that must succeed.
func (c *Client) Call(name string, arguments any) Answer {
	c.T.Helper()
	answer := c.Try(name, arguments)
	if answer.IsError {
		c.T.Fatalf("%s failed: %s", name, answer.Text)
	}
	return answer
}

// Fail calls a tool that must fail.
func (c *Client) Fail(name string, arguments any) Answer {
	c.T.Helper()
	answer := c.Try(name, arguments)
	if !answer.IsError {
		c.T.Fatalf("%s succeeded, want a failure: %s", name, answer.Text)
	}
	return answer
}
