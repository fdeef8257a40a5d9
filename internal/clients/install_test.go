package clients

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"toolcrib/internal/config"
)

func testMachine(t *testing.T) Machine {
	return Machine{OS: "linux", Home: t.TempDir(), Getenv: func(string) string { return "" }}
}

func sample(client Client) string {
	if client.ID == Codex {
		return "# Mine.\r\nmodel = \"x\"\r\n\r\n[mcp_servers.a] # first\r\ncommand = \"a\"\r\ntool_timeout_sec = 90\r\n\r\n# Last.\r\n[profiles.p]\r\nnote = '''\r\n[mcp_servers.toolcrib]\r\n'''\r\n"
	}
	return "\ufeff// Mine.\n{\n    \"n\": 9007199254740993,\n    \"" + client.Key + "\": {\n        \"a\": {\"command\": \"a\"} // first\n    }\n}\n"
}

func clientWith(t *testing.T, id, content string) (Client, string) {
	t.Helper()
	client, err := testMachine(t).Client(id)
	if err != nil {
		t.Fatal(err)
	}
	path, _ := client.File()
	if content == "" {
		content = sample(client)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return client, path
}

func content(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// applier applies planned changes, and gives each one's backup.
func applier(t *testing.T, backups string) func(*Change, error) string {
	return func(change *Change, err error) string {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		backup, err := change.Apply(backups)
		if err != nil {
			t.Fatal(err)
		}
		return backup
	}
}

func ourServer(t *testing.T, client Client, path string) config.Server {
	t.Helper()
	change, err := client.open(path)
	if err != nil || len(change.ours()) != 1 {
		t.Fatalf("%v\n%s", err, content(t, path))
	}
	server, _, err := change.ours()[0].Server()
	if err != nil {
		t.Fatal(err)
	}
	return server
}

func TestInstallAndUninstallLeaveTheRestAlone(t *testing.T) {
	for _, id := range IDs() {
		t.Run(id, func(t *testing.T) {
			backups := t.TempDir()
			apply := applier(t, backups)
			client, path := clientWith(t, id, "")
			launch := Launch{Command: `C:\Jo's "tools"\toolcrib.exe`, Env: map[string]string{"TOOLCRIB_HOME": "/h"}}
			if backup := apply(client.Install(path, launch)); content(t, backup) != sample(client) {
				t.Error("the backup differs from the file")
			}
			if again, err := client.Install(path, launch); err != nil || again.Steps != nil {
				t.Errorf("a second install plans %v, %v", again, err)
			}
			apply(client.Install(path, Launch{Command: "/moved/toolcrib"}))
			if got := ourServer(t, client, path); got.Command != "/moved/toolcrib" || strings.Join(got.Args, " ") != "serve" || got.Env["TOOLCRIB_HOME"] != "/h" {
				t.Errorf("installed as %+v", got)
			}
			apply(client.Uninstall(path, backups))
			if got := content(t, path); got != sample(client) {
				t.Errorf("after uninstall:\n%s", got)
			}
		})
	}
}

func TestReplacedServersComeBack(t *testing.T) {
	for _, id := range []string{Cursor, Codex} {
		backups := t.TempDir()
		apply := applier(t, backups)
		client, path := clientWith(t, id, "")
		read := func() string {
			var listing Listing
			if err := listing.Read(Source{Path: path, Client: id, Data: []byte(content(t, path))}); err != nil {
				t.Fatal(err)
			}
			return servers(t, listing)
		}
		before := read()
		change, err := client.Install(path, Launch{Command: "toolcrib"})
		if err != nil {
			t.Fatal(err)
		}
		err = change.Replace(change.Served(map[string]config.Server{"renamed": {Command: "a"}}))
		if apply(change, err); read() != "{}" {
			t.Errorf("%s still lists %s", id, read())
		}
		if apply(client.Uninstall(path, backups)); read() != before {
			t.Errorf("%s lists %s, and had %s", id, read(), before)
		}
	}
}

func TestWhatCannotBeEditedSafelyIsRefused(t *testing.T) {
	for doc, id := range map[string]string{
		`mcp_servers = {a = {command = "a"}}`: Codex, "[mcp_servers\n": Codex, `{"mcpServers": {`: Cursor, `{"mcpServers": 1}`: Cursor, `[]`: Zed,
	} {
		client, path := clientWith(t, id, doc)
		if _, err := client.Install(path, Launch{Command: "toolcrib"}); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: %v", doc, err)
		}
	}
}

func TestAFileThatChangedAfterThePreviewIsKept(t *testing.T) {
	client, path := clientWith(t, ClaudeCode, "")
	change, err := client.Install(path, Launch{Command: "toolcrib"})
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(`{"new": 1}`), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := change.Apply(t.TempDir()); err == nil || content(t, path) != `{"new": 1}` {
		t.Errorf("Apply gave %v, and left %s", err, content(t, path))
	}
}

func TestFilesOnEachSystem(t *testing.T) {
	for _, test := range []struct{ system, client, want string }{
		{"darwin", "Claude Desktop", "Library/Application Support/Claude/claude_desktop_config.json"},
		{"darwin", "zed", ".config/zed/settings.json"},
		{"windows", "VS Code", "AppData/Roaming/Code/User/mcp.json"},
		{"windows", "opencode", ".config/opencode/opencode.json"},
		{"linux", "gemini-cli", ".gemini/settings.json"},
	} {
		machine := testMachine(t)
		machine.OS = test.system
		client, err := machine.Client(test.client)
		if err != nil {
			t.Fatal(err)
		}
		if got, present := client.File(); present || got != filepath.Join(machine.Home, test.want) {
			t.Errorf("%s on %s: %s, present %t", test.client, test.system, got, present)
		}
	}
}
