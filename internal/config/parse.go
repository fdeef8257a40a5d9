package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config/jsonc"
)

// Parse reads the config file called name. What harms only one server, or
// nothing, goes to Faults. Any other mistake is an error that names the file,
// the line and the cause.
func Parse(name string, doc []byte) (*Config, error) {
	parsed, err := ParseJSON(name, doc)
	if err != nil {
		return nil, err
	}
	config, err := decodeConfig(name, parsed)
	if wrong, ok := errors.AsType[*mistake](err); ok {
		return nil, catalog.Errorf(catalog.Invalid, "%s:%d: %s", name, parsed.Line(wrong.at), wrong.cause).
			WithHint("%s", cmp.Or(wrong.hint, "Correct that line; docs/configuration.md describes each key."))
	}
	if err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(filepath.Dir(name))
	if err != nil {
		return nil, err
	}
	config.anchorPaths(dir)
	config.leaveOutSelf(dir)
	return config, nil
}

// ParseJSON reads a JSON file as people save it. An error names the file, the line and the cause.
func ParseJSON(name string, doc []byte) (*jsonc.Document, error) {
	if len(doc) > MaxFileBytes {
		return nil, errTooLarge(name)
	}
	parsed, err := jsonc.Parse(DecodeText(doc))
	if syntax, ok := errors.AsType[*jsonc.SyntaxError](err); ok {
		return nil, catalog.Errorf(catalog.Invalid, "%s:%d: %s", name, syntax.Line, syntax.Cause).
			WithHint("Correct that line. The file is JSON, with comments and trailing commas allowed.")
	}
	return parsed, err
}

func decodeConfig(name string, doc *jsonc.Document) (*Config, error) {
	if doc.Root.Kind != jsonc.Object {
		return nil, mistakeAt(doc.Root, `expected an object such as {"mcpServers": {}}, not %s`, doc.Root.Kind)
	}
	config := Default()
	entries, rest := findEntries(doc.Root)
	var d decoder
	if err := d.decode(rest, config); err != nil {
		return nil, err
	}
	// The profile gives defaults, so the settings are read again on top of it.
	if settings := memberOf(rest, "settings"); settings != nil {
		var known bool
		if config.Settings, known = ProfileSettings(config.Settings.Profile); !known {
			return nil, mistakeAt(memberOf(settings, "profile"), `expected "strict", "balanced" or "permissive"`)
		}
		if err := new(decoder).decode(settings, &config.Settings); err != nil {
			return nil, err
		}
	}
	if err := config.validate(rest); err != nil {
		return nil, err
	}
	place := func(n *jsonc.Node) string { return fmt.Sprintf("%s:%d", name, doc.Line(n)) }
	for _, m := range d.ignored {
		config.Faults = append(config.Faults, catalog.Fault{Subject: place(m.at), Cause: m.cause, Hint: m.hint})
	}
	return config, config.addServers(entries, place)
}

func (c *Config) addServers(entries []Entry, place func(*jsonc.Node) string) error {
	seen := map[string]bool{}
	for _, entry := range entries {
		fault := func(m *mistake, outcome string) {
			c.Faults = append(c.Faults, catalog.Fault{Subject: entry.Name, Cause: place(m.at) + ": " + m.cause + outcome, Hint: m.hint})
		}
		if seen[entry.Name] {
			fault(&mistake{entry.Node, "two servers have this name", "Rename or remove one of them."}, "; the last is used")
		}
		seen[entry.Name] = true
		delete(c.Servers, entry.Name)
		server, ignored, err := entry.decode()
		if wrong, ok := errors.AsType[*mistake](err); ok {
			if home := guardHome(entry.Name); home != "" && !isEntry(entry.Node) {
				return &mistake{entry.Node, pathOf(entry.Node) + ": this is not a server", fmt.Sprintf("It belongs %s.", home)}
			}
			wrong.hint = cmp.Or(wrong.hint, "Correct the entry; docs/configuration.md describes its keys.")
			fault(wrong, "; the server is left out")
			continue
		}
		for _, m := range ignored {
			fault(m, "")
		}
		if c.Servers == nil {
			c.Servers = map[string]Server{}
		}
		c.Servers[entry.Name] = server
	}
	return nil
}

// memberOf finds the last member with any spelling of a key, or nil.
func memberOf(n *jsonc.Node, key string) *jsonc.Node {
	for _, member := range slices.Backward(n.Children) {
		if fold(member.Key) == fold(key) {
			return member
		}
	}
	return nil
}

func (c *Config) anchorPaths(dir string) {
	for _, folders := range [][]string{c.Scripts, c.Skills, c.Commands, c.Notes} {
		for i, folder := range folders {
			folders[i] = Anchor(dir, folder)
		}
	}
	// These two also take names, which are not paths.
	for _, name := range []*string{&c.Model, &c.Sandbox.Python} {
		if strings.HasPrefix(*name, ".") || strings.HasPrefix(*name, "~") {
			*name = Anchor(dir, *name)
		}
	}
	for name, server := range c.Servers {
		c.Servers[name] = server.Anchored(dir)
	}
}

// leaveOutSelf drops the entry that starts this very toolcrib, which comes along
// when a client's whole list is pasted. One that serves another home stays.
func (c *Config) leaveOutSelf(dir string) {
	for _, name := range slices.Sorted(maps.Keys(c.Servers)) {
		server := c.Servers[name]
		home := Anchor(dir, cmp.Or(server.Env["TOOLCRIB_HOME"], "~/.toolcrib"))
		if server.RunsToolcrib() && slices.Contains(server.Args, "serve") && home == dir && server.Env["HOME"] == "" {
			delete(c.Servers, name)
			c.Faults = append(c.Faults, catalog.Fault{
				Subject: name, Cause: "it starts this toolcrib itself; the server is left out",
				Hint: "Remove the entry here. It belongs in a client's config.",
			})
		}
	}
}

// RunsToolcrib reports whether the server's program is named toolcrib.
func (s Server) RunsToolcrib() bool {
	program := s.Command[strings.LastIndexAny(s.Command, `/\`)+1:]
	return strings.TrimSuffix(strings.ToLower(program), ".exe") == "toolcrib"
}

// Anchored gives the server with a relative cwd and envFile made absolute against dir.
func (s Server) Anchored(dir string) Server {
	for _, path := range []*string{&s.Cwd, &s.EnvFile} {
		if *path != "" && !strings.HasPrefix(*path, "${") {
			*path = Anchor(dir, *path)
		}
	}
	return s
}

// Anchor makes a path absolute: "~" is the user's home, and a relative path begins at dir.
func Anchor(dir, path string) string {
	if path = expandTilde(path); filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func expandTilde(path string) string {
	if rest, ok := strings.CutPrefix(path, "~"); ok && (rest == "" || os.IsPathSeparator(rest[0])) {
		if home, err := os.UserHomeDir(); err == nil {
			return home + rest
		}
	}
	return path
}

// Names reports whether the file has a server of this name, even a faulty one.
func (c *Config) Names(server string) bool {
	_, ok := c.Servers[server]
	return ok || slices.ContainsFunc(c.Faults, func(fault catalog.Fault) bool { return fault.Subject == server })
}
