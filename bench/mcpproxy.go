package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/proc"
)

const mcpproxyName = "mcpproxy-go over HTTP"

// startMCPProxy starts mcpproxy-go on a home's servers, and returns when it finds a tool.
func (l *lab) startMCPProxy(h *home, tool string) (*client, error) {
	address, err := freeAddress()
	if err != nil {
		return nil, err
	}
	var servers []object
	for name := range h.servers {
		command := h.serverCommand(name)
		servers = append(servers, object{"name": name, "protocol": "stdio", "command": command[0], "args": command[1:], "enabled": true, "quarantined": false})
	}
	off := object{"enabled": false}
	settings := filepath.Join(l.scratch, "mcpproxy.json")
	if err := os.WriteFile(settings, catalog.JSON(object{
		"listen": address, "data_dir": l.scratch, "mcpServers": servers,
		"tool_response_limit": 0, "quarantine_enabled": false, "require_mcp_auth": false, "enable_socket": false,
		"telemetry": off, "update_check": off, "tokenizer": off, // the tokenizer would download its vocabulary
	}), 0o600); err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(l.ctx, l.mcpproxy, "serve", "--config", settings, "--log-dir", l.scratch)
	// As it stops, it may remove the containers of every copy of it, so it must not find Docker.
	cmd.Env = environment("MCPPROXY_TELEMETRY=false", "MCPPROXY_DISABLE_AUTO_UPDATE=true", "DO_NOT_TRACK=1", "HEADLESS=true",
		"HOME="+l.scratch, "DOCKER_CONTEXT=", "DOCKER_HOST=unix://"+filepath.Join(l.scratch, "no-docker"))
	tree, err := proc.Start(cmd)
	if err != nil {
		return nil, err
	}
	l.afterPart(func() { tree.Stop(time.Second, func() {}) })
	for patience := time.After(5 * time.Minute); ; {
		c := &client{transport: &overHTTP{url: "http://" + address + "/mcp"}}
		if err = c.findsTool(tool); err == nil {
			return c, nil
		}
		select {
		case <-tree.Done():
			return nil, fmt.Errorf("%s ended early: %v", cmd, cmd.ProcessState)
		case <-patience:
			return nil, fmt.Errorf("%s is not ready: %w", cmd, err)
		case <-time.After(time.Second):
		}
	}
}

func (c *client) findsTool(tool string) error {
	if err := c.initialize(); err != nil {
		return err
	}
	result, _, err := c.call("retrieve_tools", object{"query": tool})
	if err == nil && !strings.Contains(result.Raw, ":"+tool) {
		return fmt.Errorf("%s is not indexed", tool)
	}
	return err
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// overHTTP is the Streamable HTTP transport.
type overHTTP struct{ url, session string }

func (t *overHTTP) send(message []byte) error {
	_, _, err := t.exchange(message)
	return err
}

func (t *overHTTP) exchange(message []byte) ([]byte, time.Duration, error) {
	const sessionHeader = "Mcp-Session-Id"
	request, err := http.NewRequest(http.MethodPost, t.url, bytes.NewReader(message))
	if err != nil {
		return nil, 0, err
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	if t.session != "" {
		request.Header.Set(sessionHeader, t.session)
	}
	start := time.Now()
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, 0, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	took := time.Since(start)
	t.session = cmp.Or(t.session, response.Header.Get(sessionHeader))
	// In a stream of events, the answer is the last.
	if at := bytes.LastIndex(append([]byte("\n"), body...), []byte("\ndata:")); at >= 0 {
		body = body[at+len("data:"):]
	}
	return body, took, err
}
