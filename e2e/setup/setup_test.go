// Package setup tests init, import, export, install and doctor through the built binary.
package setup

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"toolcrib/internal/clients"
	"toolcrib/internal/config"
	"toolcrib/internal/testkit"
)

// user is a person's home folder, with toolcrib's home and the clients' files in it.
type user struct {
	*testkit.Home
	dir string
}

func newUser(t *testing.T) user {
	u := user{Home: testkit.NewHome(t, nil)}
	u.dir = filepath.Join(filepath.Dir(u.Dir), "user")
	u.Env = append(u.Env, "HOME="+u.dir, "USERPROFILE="+u.dir,
		"XDG_CONFIG_HOME=", "APPDATA=", "LOCALAPPDATA=", "CLAUDE_CONFIG_DIR=", "CODEX_HOME=", "OPENCODE_CONFIG=")
	return u
}

func (u user) fileOf(id string) string {
	u.T.Helper()
	client, err := clients.Machine{OS: runtime.GOOS, Home: u.dir, Getenv: func(string) string { return "" }}.Client(id)
	if err != nil {
		u.T.Fatal(err)
	}
	return client.Files[0]
}

func (u user) save(path, content string) string {
	u.T.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(u.dir, path)
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		u.T.Fatal(err)
	}
	return path
}

func (u user) read(path string) string {
	u.T.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		u.T.Fatal(err)
	}
	return string(data)
}

func (u user) config() string { return u.read(filepath.Join(u.Dir, "config.json")) }

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

// greeter gives the command and home of a real MCP server, a second toolcrib,
// whose one tool prints a greeting.
func greeter(t *testing.T) (command, home string) {
	other := testkit.NewHome(t, nil)
	other.Write("scripts/greet.sh", "#!/bin/sh\n# Greet the visitor.\necho hello\n")
	// Under its own name an import would skip it.
	command = filepath.Join(t.TempDir(), "greeter")
	if err := os.Symlink(testkit.Binary(t), command); err != nil {
		t.Skip("symbolic links are not available:", err)
	}
	return command, other.Dir
}

func TestInitTakesAPersonFromTheirClientsToAWorkingGateway(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	command, home := greeter(t)
	u.Env = append(u.Env, "GREETER_HOME="+home)
	const args = `["serve", "--toolset", "all"]`
	cursor := u.save(u.fileOf(clients.Cursor), "\ufeff// Mine.\r\n"+`{"mcpServers": {"front": {"command": `+quote(command)+`, "args": `+args+
		`, "env": {"TOOLCRIB_HOME": "${env:GREETER_HOME}"},}, "odd": {"type": "ws", "url": "ws://odd.invalid"}}}`+"\r\n")
	codex := u.save(u.fileOf(clients.Codex), "# Mine.\n[mcp_servers.off]\ncommand = 'absent'\nenabled = false\n")
	u.save(u.fileOf(clients.Gemini), `{"mcpServers": {"same": {"command": `+quote(command)+`, "args": `+args+`, "env": {"TOOLCRIB_HOME": "$GREETER_HOME"}}}}`)
	u.save(u.fileOf(clients.Zed), "{\n\"context_servers\": oops")
	before, cursorBefore, codexBefore := u.config(), u.read(cursor), u.read(codex)

	testkit.Lacks(t, u.Run("init", "--yes"), "Cursor")
	testkit.Contains(t, u.Run("init", "--discover", "--dry-run"), "Would add front", "In "+cursor)
	if u.config() != before || u.read(cursor) != cursorBefore {
		t.Fatal("something was written without being asked for")
	}
	testkit.Contains(t, u.Run("init", "--discover"),
		"Added front", "Added off (runs absent, disabled)", "Left out odd", "the two are merged", "settings.json:2:", "toolcrib install cursor")
	if u.read(cursor) != cursorBefore {
		t.Fatal("a client was changed without consent")
	}
	imported := u.config()
	u.Run("init", "--discover", "--yes")
	if u.config() != imported {
		t.Errorf("a second init changed the config:\n%s", u.config())
	}
	testkit.Contains(t, u.read(codex), codexBefore, "GREETER_HOME")

	// Start toolcrib as Cursor now would.
	installed, err := config.Parse(cursor, []byte(u.read(cursor)))
	if err != nil {
		t.Fatal(err)
	}
	entry := installed.Servers["toolcrib"]
	cmd := u.Command(entry.Args...)
	cmd.Path = entry.Command
	cmd.Env = append(slices.DeleteFunc(cmd.Env, func(pair string) bool { return strings.HasPrefix(pair, "TOOLCRIB_HOME=") }), "TOOLCRIB_HOME="+entry.Env["TOOLCRIB_HOME"])
	agent := testkit.Connect(t, &mcp.CommandTransport{Command: cmd}, nil)
	testkit.Contains(t, agent.Call("call_tool", testkit.Map{"name": "front__scripts__greet"}).Text, "hello")

	u.Run("uninstall", "cursor", "--yes")
	u.Run("uninstall", "codex", "--yes")
	if u.read(cursor) != cursorBefore || u.read(codex) != codexBefore {
		t.Errorf("after uninstall:\n%s\n%s", u.read(cursor), u.read(codex))
	}
}

func TestInstallNeedsConsentAndKeepsABackup(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	const mine = `{"mcpServers": {"a": {"command": "a", "env": {"API_KEY": "hunter2hunter2"}}}}`
	path := u.save(u.fileOf(clients.ClaudeDesktop), mine)
	u.Run("import", path)
	preview := u.Fail("install", "claude-desktop", "--replace")
	testkit.Contains(t, preview, path, "remove a", "--yes")
	testkit.Lacks(t, preview, "hunter2")
	if u.read(path) != mine {
		t.Fatal("the file was written")
	}
	u.Run("install", "claude-desktop", "--replace", "--yes")
	backups, _ := filepath.Glob(filepath.Join(u.Dir, "backups", "*claude_desktop_config.json"))
	if got := gjson.Get(u.read(path), "mcpServers.@keys").Raw; got != `["toolcrib"]` || len(backups) != 1 || u.read(backups[0]) != mine {
		t.Errorf("servers %s, backups %v", got, backups)
	}
	u.Write("config.json", "{broken")
	u.Run("uninstall", "claude-desktop", "--yes")
	if got := gjson.Get(u.read(path), "@ugly").Raw; got != gjson.Get(mine, "@ugly").Raw {
		t.Errorf("after uninstall: %s", got)
	}
	testkit.Contains(t, u.Fail("uninstall", "emacs"), "emacs", "claude-code")
}

func TestImportSaysWhatIsWrong(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	before := u.config()
	testkit.Contains(t, u.Fail("import", u.save("a.json", "{\n\"mcpServers\": {\n\"a\" 1}}")), "a.json:3:")
	testkit.Contains(t, u.Fail("import", u.save("b.toml", "\n[mcp_servers.a\n")), "b.toml:2:")
	testkit.Contains(t, u.Fail("import", u.save("notes.txt", "milk")), "nothing that toolcrib can import")
	testkit.Contains(t, u.Fail("import", u.save("new.json", `{"toolcrib_export": 2}`)), "Update toolcrib")
	testkit.Contains(t, u.Fail("import", filepath.Join(u.dir, "absent")), "absent")
	if u.config() != before {
		t.Errorf("the config changed:\n%s", u.config())
	}
}

func TestImportAProjectAndPastedText(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.save("project/.vscode/mcp.json", `{"servers": {"a": {"command": "a", "args": ["${workspaceFolder}"], "env": {"K": "${input:api-key}"}}}}`)
	u.save("project/package.json", `{"name": "p", "bugs": {"url": "https://p.invalid"}}`)
	project := filepath.Join(u.dir, "project")
	testkit.Contains(t, u.Run("import", project), "toolcrib secret set a API_KEY")
	testkit.Contains(t, u.Run("secret", "list"), "API_KEY")
	if out := u.Try("uvx mcp-server-time", "import", "-", "--json"); gjson.Get(out.Stdout, "added.0.name").Str != "time" {
		t.Errorf("%+v", out)
	}
	if got := gjson.Get(u.config(), "mcpServers"); got.Get("@keys").Raw != `["a","time"]` || got.Get("a.args.0").Str != project {
		t.Errorf("servers: %s", got.Raw)
	}
}

func TestAnExportHoldsNoSecretAndRestoresTheRest(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Run("init", "--examples")
	u.Write("config.json", `{"model": "none", "policy": {"deny": ["a__rm"]}, // the old key was sesame0
		"embeddings": {"url": "https://e.invalid/v1", "model": "m", "apiKey": "sesame1"},
		"mcpServers": {
			"a": {"command": "a", "disabled": true, "args": ["--token=sesame2", "postgres://me:sesame%2F3@db.invalid/x"],
				"env": {"API_KEY": "sesame4", "LEVEL": "debug", "TOKEN": "${UNSET_TOKEN}", "PASSWORD": "${UNSET:-sesame5}", "SECRET": "${secret:S}", "B_KEY": "sesame-${UNSET}"}},
			"b": {"url": "https://b.invalid/?key=sesame6", "disabled": true, "headers": {"Authorization": "Bearer sesame7"}, "oauth": {"clientSecret": "sesame8"}}}}`)
	u.Try("sesame9", "secret", "set", "a", "S")
	file := filepath.Join(t.TempDir(), "export.json")
	u.Run("export", "-o", file)
	export := u.read(file)
	testkit.Lacks(t, export, "sesame", "REDACTED")
	testkit.Contains(t, export, "debug", "${UNSET_TOKEN}", "${secret:S}", "Bearer ${secret:AUTHORIZATION}")
	if !gjson.Get(export, "registry.edges.0").Exists() {
		t.Errorf("no edges in:\n%s", export)
	}

	other := newUser(t)
	other.Write("config.json", `{"model": "none"}`)
	testkit.Contains(t, other.Run("import", file), "toolcrib secret set a API_KEY", "a__rm")
	once := other.config()
	if other.Run("import", file); other.config() != once {
		t.Error("a second import changed the config")
	}
	const timeless = "[config,registry,chains]" // the authored tools carry the time of the export
	if again := other.Run("export"); gjson.Get(again, timeless).Raw != gjson.Get(export, timeless).Raw {
		t.Errorf("exported again:\n%s\nat first:\n%s", again, export)
	}
}

func TestAFolderOfSeveralSystemsSurvivesAnExport(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.save("old/data/mcp-config.json", `{"mcpServers": {"db": {"command": "db", "disabled": true}, "tool-hub": {"command": "node"}}}`)
	u.save("old/data/knowledge-graph.json", `{"nodes": [{"id": "report", "type": "Tool", "name": "report", "description": "Write the weekly report."}], "edges": []}`)
	u.save("old/mcpbox-export.json", `{"version": "1.2", "exported_at": "2026-01-01T00:00:00Z", "servers": [{"name": "maths", "allowed_hosts": [],
		"tools": [{"name": "double", "description": "Double a number.", "enabled": true, "python_code": "async def main(n: int):\n    return 2 * n"}]}]}`)
	testkit.Contains(t, u.Run("import", filepath.Join(u.dir, "old")), "Added db", "Left out tool-hub")
	testkit.Contains(t, u.Run("export", "tools"), "return 2 * n")
	const script = "#!/bin/sh\n# Say hello.\necho hello\n"
	u.Write("scripts/hello.sh", script)
	u.Run("call", "run_chain", `{"steps": [{"tool": "scripts__hello"}], "save_as": "greeting", "description": "Greet someone."}`)

	other := newUser(t)
	other.Write("scripts/hello.sh", script)
	file := u.save("export.json", u.Run("export"))
	other.Run("import", file)
	once := other.Run("export")
	testkit.Contains(t, once, `"db"`, "Write the weekly report.", "return 2 * n", "Greet someone.")
	other.Run("import", file)
	if twice := other.Run("export"); strings.Count(twice, "\n") != strings.Count(once, "\n") {
		t.Errorf("a second import added something:\n%s", twice)
	}
}

func TestExportUsageIsOneLineACall(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Write("scripts/good.sh", "#!/bin/sh\n# Succeed.\necho ok\n")
	u.Write("scripts/bad.sh", "#!/bin/sh\n# Fail.\nexit 3\n")
	u.Run("call", "scripts__good")
	u.Fail("call", "scripts__bad")
	if got := gjson.Get(u.Run("export", "usage"), "..#.[tool,success]").Raw; got != `[["scripts__good",true],["scripts__bad",false]]` {
		t.Errorf("got %s", got)
	}
}

func TestDoctor(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	finding := func(subject, health string) gjson.Result {
		t.Helper()
		out := u.Try("", "doctor", "--json")
		found := gjson.Get(out.Stdout, `findings.#(status=="`+health+`")#|#(subject%"`+subject+`")`)
		if !found.Exists() || gjson.Get(out.Stdout, "ok").Bool() != (out.Status == 0) || health == "fault" && out.Status == 0 {
			t.Errorf("no %s for %s in %+v", health, subject, out)
		}
		return found
	}
	finding("config", "ok")

	u.SetConfig(testkit.Map{"mcpServers": testkit.Map{
		"wide": testkit.Map{"command": "toolcrib-test-absent", "args": []string{filepath.Dir(u.Dir)}},
		"typo": testkit.Map{"command": "a", "disable": true},
	}})
	testkit.Contains(t, finding("wide", "warning").Raw, "narrower folder")
	testkit.Contains(t, finding("wide", "fault").Raw, "toolcrib-test-absent", "hint")
	testkit.Contains(t, finding("typo", "fault").Raw, "config.json:", "disabled")

	u.Write("config.json", "{\n\"polcy\": {}}")
	testkit.Contains(t, u.Fail("doctor"), "config.json:2:", `next: Did you mean "policy"?`)
	u.Write("toolcrib.db", strings.Repeat("not a database ", 100))
	finding("home", "fault")
}

func TestDoctorWarnsOfAPatternThatHoldsNothingBack(t *testing.T) {
	h := testkit.NewHome(t, testkit.Map{"policy": testkit.Map{"deny": []string{"wipe", "scripts__w*", "@destructive"}}})
	h.Write("scripts/wipe.sh", "echo gone")
	report := h.Try("", "doctor").Stdout
	testkit.Contains(t, report, `"wipe" matches nothing`, "Write the whole name: scripts__wipe.")
	testkit.Lacks(t, report, "scripts__w*", "@destructive")
}

func TestImportingAnotherHomesConfigSaysThatItsPolicyStaysBehind(t *testing.T) {
	h := testkit.NewHome(t, nil)
	other := h.Write("../other.json", `{"mcpServers": {"db": {"command": "absent"}}, "policy": {"deny": ["db__drop"]}}`)
	testkit.Contains(t, h.Run("import", other), "Added db", `Left out "policy"`)
}

func TestAnExportHidesAPlainPasswordAndKeepsTheRestOfItsURL(t *testing.T) {
	h := testkit.NewHome(t, testkit.Map{
		"mcpServers": testkit.Map{"postgres": testkit.Map{"command": "mcp-server-postgres", "args": []string{"postgresql://postgres:postgres@db/app"}}},
		"policy":     testkit.Map{"ask": []string{"postgres__*"}},
	})
	testkit.Contains(t, h.Run("export"), `"postgresql://postgres:${secret:KEY}@db/app"`, `"mcp-server-postgres"`, `"postgres__*"`)
}
