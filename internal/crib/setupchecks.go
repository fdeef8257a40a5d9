package crib

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/pathguard"
)

// DiagnoseSetup checks the config as a whole, and who else can reach the home. It starts nothing.
func (c *Crib) DiagnoseSetup() []Finding {
	if err := c.ConfigError(); err != nil {
		return []Finding{{Broken, c.redactFault(faultOf("config", err))}}
	}
	cfg, source := c.Config(), c.Home.ConfigFile()
	if c.store.Shared() {
		source = "the team's database"
	}
	findings := []Finding{{Healthy, catalog.Fault{Subject: "config", Cause: fmt.Sprintf("read from %s; servers: %d", source, len(cfg.Servers))}}}
	if info, err := os.Stat(c.Home.Dir); err == nil && runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
		findings = append(findings, Finding{Warning, catalog.Fault{
			Subject: "home", Cause: c.Home.Dir + " is open to other users, and its config may hold keys", Hint: "Run: chmod 700 " + c.Home.Dir,
		}})
	}
	own := append([]string{c.Home.Dir, c.Home.Scripts()}, cfg.Scripts...)
	for _, name := range slices.Sorted(maps.Keys(cfg.Servers)) {
		server := cfg.Servers[name]
		if expanded, err := server.Expand(lookUpIn(c.secrets().byServer[name])); err == nil {
			server = expanded
		}
		if root, folder := rootAbove(server, own); root != "" && !server.Disabled {
			findings = append(findings, Finding{Warning, c.redactFault(catalog.Fault{
				Subject: name,
				Cause:   fmt.Sprintf("it is given the folder %s, which contains toolcrib's own %s", root, folder),
				Hint:    "Give it a narrower folder. toolcrib refuses arguments that are paths into its own folders, but a tool may reach them in other ways.",
			})})
		}
	}
	return findings
}

// rootAbove finds a folder that a server is given, and one of own that lies in it.
func rootAbove(server config.Server, own []string) (root, folder string) {
	base, _ := filepath.Abs(server.Cwd) // without one, relative folders are not found
	for _, word := range folderWords(server) {
		root, err := filepath.EvalSymlinks(config.Anchor(base, word))
		if err != nil {
			continue
		}
		for _, folder := range own {
			if real, err := filepath.EvalSymlinks(folder); err == nil && pathguard.Within(root, real) {
				return root, folder
			}
		}
	}
	return "", ""
}

// folderWords gives the parts of a server's entry that may name a folder of its:
// one may stand alone, after "--root=", in a list, or in a container's mount.
func folderWords(server config.Server) (words []string) {
	texts := slices.Clone(server.Args)
	for _, name := range slices.Sorted(maps.Keys(server.Env)) {
		if name != "HOME" && name != "USERPROFILE" && name != "PATH" && name != "TMPDIR" {
			texts = append(texts, server.Env[name])
		}
	}
	for _, text := range texts {
		words = append(append(words, strings.FieldsFunc(text, func(r rune) bool { return r == '=' || r == ',' || r == os.PathListSeparator })...), text)
	}
	return slices.DeleteFunc(words, func(word string) bool { return word == "" || strings.HasPrefix(word, "//") })
}

// DiagnosePolicy warns of patterns that were meant to hold something back and
// match nothing. Call it after Diagnose, which fetches the servers' tools.
func (c *Crib) DiagnosePolicy(ctx context.Context) (findings []Finding) {
	snapshot, err := c.Snapshot(ctx)
	if err != nil {
		return nil // Diagnose has told of that
	}
	cfg := c.Config()
	for _, pattern := range slices.Concat(cfg.Policy.Deny, cfg.Policy.Ask) {
		server, _, _ := strings.Cut(pattern, catalog.Separator)
		unlisted := cfg.Names(server) && !slices.ContainsFunc(snapshot.Entries, func(e *catalog.Entry) bool { return e.Server == server })
		if unlisted || pattern == "@destructive" || slices.ContainsFunc(snapshot.Entries, func(e *catalog.Entry) bool { return e.Matches(pattern) }) {
			continue
		}
		hint := `Patterns match whole names, as in "github__delete_file" or "github__*".`
		if meant := snapshot.Candidates(pattern); len(meant) > 0 {
			hint = "Write the whole name: " + strings.Join(catalog.Names(meant), ", ") + "."
		} else if cfg.Names(pattern) {
			hint = fmt.Sprintf("For all of that server's tools, write %q.", pattern+catalog.Separator+"*")
		}
		findings = append(findings, Finding{Warning, catalog.Fault{
			Subject: "policy", Cause: fmt.Sprintf("%q matches nothing in the catalog, so it holds nothing back", pattern), Hint: hint,
		}})
	}
	return findings
}
