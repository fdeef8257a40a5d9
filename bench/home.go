package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/eval"
)

// home is a toolcrib home whose tools come from stdio servers.
type home struct {
	lab *lab
	config.Home
	servers, settings object
}

func (l *lab) newHome(parent, name string) (*home, error) {
	h := &home{lab: l, Home: config.Home{Dir: filepath.Join(parent, name)}, servers: object{}}
	// Whole results are passed on, as the peers do.
	h.settings = object{"mcpServers": h.servers, "maxResultBytes": 0}
	return h, h.Create()
}

// indexedHome gives a home with this many tools, all searchable. Past the
// catalog's size, more servers offer its tools again. The indexing is kept
// between runs, but not what searches and calls write.
func (l *lab) indexedHome(size int) (*home, error) {
	name := fmt.Sprint("home-", size)
	kept, err := l.newHome(l.cache, name)
	if err != nil {
		return nil, err
	}
	for offered := 0; offered < size; offered += len(l.tools) {
		if err := kept.offer(serverName(len(kept.servers)), l.tools[:min(len(l.tools), size-offered)]); err != nil {
			return nil, err
		}
	}
	log.Printf("  syncing %d tools", size)
	if err := kept.sync(); err != nil {
		return nil, fmt.Errorf("%w\nIf another version of toolcrib made it, delete %s", err, kept.Dir)
	}
	copied := *kept
	if copied.Dir, err = os.MkdirTemp(l.scratch, name); err != nil {
		return nil, err
	}
	return &copied, os.CopyFS(copied.Dir, os.DirFS(kept.Dir))
}

func serverName(number int) string { return fmt.Sprint("vendor", number+1) }

// offer adds or replaces a server.
func (h *home) offer(server string, tools []eval.Tool) error {
	definitions := make([]any, len(tools))
	for i, tool := range tools {
		if tool.InputSchema == nil {
			tool.InputSchema = json.RawMessage(`{"type":"object"}`)
		}
		definitions[i] = struct {
			Name         string          `json:"name"`
			Description  string          `json:"description"`
			InputSchema  json.RawMessage `json:"inputSchema"`
			OutputSchema json.RawMessage `json:"outputSchema,omitempty"`
		}{tool.Name, tool.Description, tool.InputSchema, tool.OutputSchema}
	}
	file := h.Path(server + ".json")
	if err := os.WriteFile(file, catalog.JSON(definitions), 0o600); err != nil {
		return err
	}
	h.servers[server] = object{"command": h.lab.upstream, "args": []string{"-tools", file, "-starts", h.lab.startsFile()}}
	return h.saveConfig()
}

// serverCommand is the command line of a server.
func (h *home) serverCommand(server string) []string {
	return slices.Concat([]string{h.lab.upstream}, h.servers[server].(object)["args"].([]string))
}

func (h *home) saveConfig() error {
	return config.WriteFile(h.ConfigFile(), catalog.JSON(h.settings), 0o600)
}

func (h *home) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(h.lab.ctx, h.lab.toolcrib, args...)
	cmd.Env = environment("TOOLCRIB_HOME="+h.Dir, "TOOLCRIB_MODELS="+h.lab.models)
	return cmd
}

func (h *home) sync() error { return complete(h.command("sync")) }

func (h *home) serve() (session, error) { return h.lab.connect(h.command("serve")) }

// serveIndexed starts toolcrib on an indexedHome.
func (l *lab) serveIndexed(size int) (session, error) {
	h, err := l.indexedHome(size)
	if err != nil {
		return session{}, err
	}
	return h.serve()
}

func (l *lab) startsFile() string { return l.inCache("starts") }

// upstreamStarts counts the times that a server has started.
func (l *lab) upstreamStarts() (int, error) {
	starts, err := os.ReadFile(l.startsFile())
	return bytes.Count(starts, []byte("\n")), err
}
