// Package clients knows the MCP clients: where each keeps its servers, how to
// read them into toolcrib's config, and how to add toolcrib to each.
package clients

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"toolcrib/internal/catalog"
)

// The IDs of the clients, as commands take them.
const (
	ClaudeDesktop = "claude-desktop"
	ClaudeCode    = "claude-code"
	Cursor        = "cursor"
	VSCode        = "vscode"
	Codex         = "codex"
	Gemini        = "gemini"
	Windsurf      = "windsurf"
	Zed           = "zed"
	Opencode      = "opencode"
)

// Client is one MCP client on one machine.
type Client struct {
	ID, Name string
	// Key is the key that lists servers in its files.
	Key string
	// Files are the user's own config files, the preferred one first. They need not exist.
	Files []string

	// projectFiles are relative to a project's folder.
	projectFiles []string
	// sharedFiles are read, and never written.
	sharedFiles []string
}

// Machine is what decides where the clients keep their files.
type Machine struct {
	OS, Home string
	Getenv   func(string) string
}

// ThisMachine describes the machine and user that toolcrib runs as.
func ThisMachine() (Machine, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return Machine{}, fmt.Errorf("find the folder in which clients keep their settings: %w", err)
	}
	return Machine{OS: runtime.GOOS, Home: home, Getenv: os.Getenv}, nil
}

// Clients lists every client that toolcrib knows.
func (m Machine) Clients() []Client {
	join := filepath.Join
	xdg := cmp.Or(m.Getenv("XDG_CONFIG_HOME"), join(m.Home, ".config"))
	apps, editors, zed := xdg, xdg, "zed"
	desktop := []string{}
	const desktopFile = "claude_desktop_config.json"
	switch m.OS {
	case "darwin":
		apps, editors = join(m.Home, "Library", "Application Support"), join(m.Home, ".config")
	case "windows":
		apps = cmp.Or(m.Getenv("APPDATA"), join(m.Home, "AppData", "Roaming"))
		editors, zed = apps, "Zed"
		// The Store's build reads its own copy of the roaming folder.
		packages := join(cmp.Or(m.Getenv("LOCALAPPDATA"), join(m.Home, "AppData", "Local")), "Packages")
		desktop = inEach(packages, "Claude_", "LocalCache", "Roaming", "Claude", desktopFile)
	}
	desktop = append(desktop, join(apps, "Claude", desktopFile), join(apps, "claude", desktopFile))
	opencode := []string{join(xdg, "opencode", "opencode.json"), join(xdg, "opencode", "opencode.jsonc")}
	if named := m.Getenv("OPENCODE_CONFIG"); named != "" {
		opencode = slices.Insert(opencode, 0, named)
	}
	code, insiders := join(apps, "Code", "User"), join(apps, "Code - Insiders", "User")
	return []Client{
		{ID: ClaudeDesktop, Name: "Claude Desktop", Key: "mcpServers", Files: desktop},
		{
			ID: ClaudeCode, Name: "Claude Code", Key: "mcpServers", projectFiles: []string{".mcp.json"},
			Files: []string{join(cmp.Or(m.Getenv("CLAUDE_CONFIG_DIR"), m.Home), ".claude.json")},
		},
		{
			ID: Cursor, Name: "Cursor", Key: "mcpServers", projectFiles: []string{".cursor/mcp.json"},
			Files: []string{join(m.Home, ".cursor", "mcp.json")},
		},
		{
			ID: VSCode, Name: "VS Code", Key: "servers", projectFiles: []string{".vscode/mcp.json"},
			Files: []string{join(code, "mcp.json"), join(insiders, "mcp.json")},
			sharedFiles: slices.Concat([]string{join(code, "settings.json")},
				inEach(join(code, "profiles"), "", "mcp.json"), inEach(join(insiders, "profiles"), "", "mcp.json")),
		},
		{
			ID: Codex, Name: "Codex", Key: "mcp_servers", projectFiles: []string{".codex/config.toml"},
			Files: []string{join(cmp.Or(m.Getenv("CODEX_HOME"), join(m.Home, ".codex")), "config.toml")},
		},
		{
			ID: Gemini, Name: "Gemini CLI", Key: "mcpServers", projectFiles: []string{".gemini/settings.json"},
			Files: []string{join(m.Home, ".gemini", "settings.json")}, sharedFiles: []string{"/etc/gemini-cli/settings.json"},
		},
		{
			ID: Windsurf, Name: "Windsurf", Key: "mcpServers",
			Files: []string{join(m.Home, ".codeium", "windsurf", "mcp_config.json"), join(editors, "devin", "mcp_config.json")},
		},
		{
			ID: Zed, Name: "Zed", Key: "context_servers", projectFiles: []string{".zed/settings.json"},
			Files: []string{join(editors, zed, "settings.json")},
		},
		{ID: Opencode, Name: "opencode", Key: "mcp", projectFiles: []string{"opencode.json", "opencode.jsonc"}, Files: opencode},
	}
}

// inEach gives a path inside each subfolder whose name has a prefix.
func inEach(dir, prefix string, elements ...string) (paths []string) {
	entries, _ := os.ReadDir(dir) // a missing folder has none
	for _, entry := range entries {
		if entry.IsDir() && strings.HasPrefix(entry.Name(), prefix) {
			paths = append(paths, filepath.Join(dir, entry.Name(), filepath.Join(elements...)))
		}
	}
	return paths
}

// IDs lists the clients' IDs.
func IDs() []string {
	return []string{ClaudeDesktop, ClaudeCode, Cursor, VSCode, Codex, Gemini, Windsurf, Zed, Opencode}
}

// Client finds a client by its ID or its name, however that is spelled.
func (m Machine) Client(name string) (Client, error) {
	squeeze := strings.NewReplacer("-", "", "_", "", " ", "").Replace
	wanted := squeeze(strings.ToLower(name))
	for _, client := range m.Clients() {
		if wanted == squeeze(client.ID) || wanted == squeeze(strings.ToLower(client.Name)) || wanted == "devin" && client.ID == Windsurf {
			return client, nil
		}
	}
	return Client{}, catalog.Errorf(catalog.NotFound, "toolcrib knows no client %q", name).
		WithHint("Name one of: %s.", strings.Join(IDs(), ", "))
}

// Existing gives the client's user-level files that exist, each once.
func (c Client) Existing() []string { return existing(slices.Concat(c.Files, c.sharedFiles)) }

// Editable gives those of the existing files that toolcrib may install into.
func (c Client) Editable() []string { return existing(c.Files) }

// WithFile gives the client with one file in place of its own.
func (c Client) WithFile(path string) (Client, error) {
	path, err := filepath.Abs(path)
	c.Files = []string{path}
	return c, err
}

// ProjectFiles gives the absolute paths of the clients' files in a project's folder.
func ProjectFiles(dir string) []string {
	var paths []string
	for _, client := range (Machine{Getenv: os.Getenv}).Clients() {
		for _, file := range client.projectFiles {
			if path, err := filepath.Abs(filepath.Join(dir, file)); err == nil {
				paths = append(paths, path)
			}
		}
	}
	return existing(paths)
}

func existing(paths []string) (found []string) {
	var seen []os.FileInfo
	for _, path := range paths {
		info, err := os.Stat(path)
		if err == nil && !slices.ContainsFunc(seen, func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
			found, seen = append(found, path), append(seen, info)
		}
	}
	return found
}

// File is the file to install into, and whether the client seems to be on
// this machine: whether that file, or a folder of the client's own, exists.
func (c Client) File() (path string, present bool) {
	if files := existing(c.Files); len(files) > 0 {
		return files[0], true
	}
	for _, file := range c.Files {
		// Claude Code's file lies in the home folder, which proves nothing.
		if _, err := os.Stat(filepath.Dir(file)); err == nil && c.ID != ClaudeCode {
			return file, true
		}
	}
	return c.Files[0], false
}
