package crib

import (
	"encoding/json"
	"os"
	"path/filepath"

	"toolcrib/internal/catalog"
	"toolcrib/internal/pathguard"
	"toolcrib/internal/wire"
)

// refuseOwnPaths keeps an upstream that works on files away from our config,
// key and scripts, through which an agent could escape every other rule.
func (c *Crib) refuseOwnPaths(entry *catalog.Entry, arguments json.RawMessage) error {
	if entry.Kind != catalog.KindTool && entry.Kind != catalog.KindResource {
		return nil
	}
	return refuseGuarded(c.guardFor(entry), arguments, "is inside")
}

// refusePathsFromRoots is refuseOwnPaths for a server that may read a relative path from its client's roots.
func (c *Crib) refusePathsFromRoots(entry *catalog.Entry, arguments json.RawMessage, roots []string) error {
	return refuseGuarded(c.guardFor(entry).From(roots), arguments, "leads from one of the client's roots into")
}

func refuseGuarded(guard *pathguard.Guard, arguments json.RawMessage, how string) error {
	isOwn := guard.Check()
	for quoted := range wire.Strings(arguments) {
		if text := wire.Borrow(quoted); isOwn(text) {
			return catalog.Errorf(catalog.Denied, "%q %s toolcrib's own folders, which no upstream tool may touch", catalog.Clip(text, 300), how).
				WithHint("Use another path. Only the person changes toolcrib's config and scripts.")
		}
	}
	return nil
}

type guardKey struct {
	server   string
	readOnly bool
}

func (c *Crib) guardFor(entry *catalog.Entry) *pathguard.Guard {
	key := guardKey{entry.Server, entry.ReadOnly}
	cfg := c.Config()
	type cached struct {
		cfg   any
		guard *pathguard.Guard
	}
	if found, ok := c.guards.Load(key); ok && found.(cached).cfg == cfg {
		return found.(cached).guard
	}
	own := []string{c.Home.Dir, c.Home.ConfigFile(), c.Home.Scripts()} // each may be a link to elsewhere
	if !entry.ReadOnly {
		own = append(append(own, c.Home.Models), cfg.Scripts...)
	}
	// Tool Box's config is followed as ours is, so it could add a stdio server.
	if followed, err := filepath.Abs(os.Getenv("TOOLHUB_MCP_CONFIG")); err == nil && os.Getenv("TOOLHUB_MCP_CONFIG") != "" {
		own = append(own, followed)
	}
	server := cfg.Servers[entry.Server]
	if expanded, err := server.Expand(lookUpIn(c.secrets().byServer[entry.Server])); err == nil {
		server = expanded
	}
	// A server reads a relative path from its working folder, or from a root that it was given.
	guard := pathguard.New(own, append(folderWords(server), ".", server.Cwd))
	c.guards.Store(key, cached{cfg, guard})
	return guard
}
