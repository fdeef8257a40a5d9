package config

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"toolcrib/internal/catalog"
)

func mustParse(t *testing.T, doc string) *Config {
	t.Helper()
	config, err := Parse("config.json", []byte(doc))
	if err != nil {
		t.Fatalf("Parse: %v\n%s", err, doc)
	}
	return config
}

func asJSON(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestAnEmptyFileIsTheDefault(t *testing.T) {
	for _, doc := range []string{"", " \n", "\ufeff", "// nothing yet", "{}", `{"mcpServers": null}`, `{"$schema": "x", "mcpServers": {}}`} {
		if got := mustParse(t, doc); !reflect.DeepEqual(got, Default()) {
			t.Errorf("%q gives %+v", doc, got)
		}
	}
}

// savedForms gives a text as editors save it.
func savedForms(t *testing.T, text string) map[string]string {
	t.Helper()
	must := func(encoded string, err error) string {
		if err != nil {
			t.Fatal(err)
		}
		return encoded
	}
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	return map[string]string{
		"plain": text, "BOM": "\ufeff" + text, "CRLF": crlf, "CR": strings.ReplaceAll(text, "\n", "\r"),
		"UTF-16LE":          must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)),
		"UTF-16BE":          must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)),
		"UTF-16LE, no mark": must(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(text)),
		"Windows-1252":      must(charmap.Windows1252.NewEncoder().String(crlf)),
	}
}

func TestEveryWayToWriteAServerGivesTheSameConfig(t *testing.T) {
	const entry = `{"command": "npx", "args": ["-y", "@acme/server-files", "My Café"], "env": {"PORT": "8080", "ON": "true"}}`
	want := Default()
	want.Servers = map[string]Server{"files": {
		Type: "stdio", Command: "npx", Args: []string{"-y", "@acme/server-files", "My Café"}, Env: map[string]string{"PORT": "8080", "ON": "true"},
	}}
	for name, doc := range map[string]string{
		"clean":          `{"mcpServers": {"files": ` + entry + "}}\n",
		"comments":       "// top\n{ /* a */ \"mcpServers\": {\n\u00a0\u00a0\"files\": " + entry + ", // b\n},} // end",
		"in a fence":     "```json\n\"files\": " + entry + "\n```\n",
		"no braces":      `"mcpServers": {"files": ` + entry + "}",
		"a named entry":  `"files": ` + entry + ",\n",
		"named, braces":  `{"files": ` + entry + "}",
		"a bare entry":   entry,
		"pasted inside":  `{"mcpServers": {"mcpServers": {"files": ` + entry + "}}}",
		"VS Code":        `{"inputs": [], "servers": {"files": ` + entry + "}}",
		"older VS Code":  `{"mcp": {"servers": {"files": ` + entry + "}}}",
		"a list":         `{"mcpServers": [` + entry + "]}",
		"loose types":    `"files": {"command": "npx", "args": "-y @acme/server-files 'My Café'", "env": {"PORT": 8080, "ON": true, "NO": null}}`,
		"a command line": `"files": {"command": "npx -y @acme/server-files \"My Café\"", "env": {"PORT": 8080, "ON": true}, "autoApprove": []}`,
		"opencode":       `{"mcp": {"files": {"type": "local", "command": ["npx", "-y", "@acme/server-files", "My Café"], "enabled": true, "environment": {"PORT": 8080, "ON": true}}}}`,
		"older Zed":      `{"context_servers": {"files": {"command": ` + strings.Replace(entry, "command", "path", 1) + `, "settings": {}}}}`,
	} {
		for form, saved := range savedForms(t, doc) {
			if got := mustParse(t, saved); !reflect.DeepEqual(got, want) {
				t.Errorf("%s, %s: got %+v, faults %v", name, form, got.Servers, got.Faults)
			}
		}
	}
}

func TestEntriesOfOtherClients(t *testing.T) {
	const url = `"url":"https://a.example/mcp"`
	for entry, want := range map[string]string{
		`{"serverUrl": "https://a.example/mcp"}`:                        `{` + url + `}`,
		`{"httpUrl": "https://a.example/mcp", "timeout": 30000}`:        `{"type":"http",` + url + `,"timeout":"30s"}`,
		`{"type": "streamable-http", ` + url + `}`:                      `{"type":"http",` + url + `}`,
		`{"transport": "sse", ` + url + `, "enabled": false}`:           `{"type":"sse",` + url + `,"disabled":true}`,
		`{` + url + `, "auth": {"CLIENT_ID": "me", "scopes": ["a"]}}`:   `{` + url + `,"oauth":{"clientId":"me","scopes":["a"]}}`,
		`{"type": "remote", ` + url + `, "headers": {"K": "{env:K}"}}`:  `{` + url + `,"headers":{"K":"${K:-}"}}`,
		`{` + url + `, "bearer_token_env_var": "T", "oauth": false}`:    `{` + url + `,"headers":{"Authorization":"Bearer ${T}"}}`,
		`{"command": "a", "timeout": 600, "autoApprove": []}`:           `{"type":"stdio","command":"a","timeout":"10m"}`,
		`{"command": "a", "timeout": 60, "idleTimeout": "never"}`:       `{"type":"stdio","command":"a","timeout":"1m","idleTimeout":"never"}`,
		`{"command": "a", "tools": ["x"]}`:                              `{"type":"stdio","command":"a","includeTools":["x"]}`,
		`{` + url + `, "tools": ["*"], "oauth": {"enabled": true}}`:     `{` + url + `,"oauth":{}}`,
		`{"command": "a", "startup_timeout_sec": 2.5}`:                  `{"type":"stdio","command":"a","startupTimeout":"2.5s"}`,
		`{"command": "a", "disabledTools": ["x"], "includeTools": "y"}`: `{"type":"stdio","command":"a","includeTools":["y"],"excludeTools":["x"]}`,
		`{"command": "a", "args": [9007199254740993, 1.10]}`:            `{"type":"stdio","command":"a","args":["9007199254740993","1.10"]}`,
		`{"command": "C:\\Program Files\\a.exe", "args": "C:\\x -v"}`:   `{"type":"stdio","command":"C:\\Program Files\\a.exe","args":["C:\\x","-v"]}`,
	} {
		config := mustParse(t, `{"mcpServers": {"s": `+entry+`}}`)
		if got := asJSON(t, config.Servers["s"]); got != want || config.Faults != nil {
			t.Errorf("%s\n got %s, faults %v\nwant %s", entry, got, config.Faults, want)
		}
	}
}

func TestABadEntryHarmsOnlyItself(t *testing.T) {
	for entry, cause := range map[string]string{
		`{"type": "ws", "url": "ws://a.example"}`: `not "ws"`,
		`{"url": "a.example"}`:                    "https://",
		`{"args": ["a"]}`:                         `neither "command" nor "url"`,
		`"npx a"`:                                 "not a string",
		`{"command": "a", "env": ["A=1"]}`:        "bad.env: expected an object",
		`{"command": "a", "timeout": "soon"}`:     `"90s"`,
		`{"command": "a", "args": "'b"}`:          "quote",
		`{"command": "a", "excludeTool": ["rm"]}`: "excludeTool: unknown key",
		`{"command": "a", "disable": true}`:       "disable: unknown key",
	} {
		config := mustParse(t, "{\"mcpServers\": {\n\"good\": {\"command\": \"a\"},\n\"bad\": "+entry+"}}")
		if len(config.Servers) != 1 || len(config.Faults) != 1 || !config.Names("bad") {
			t.Fatalf("%s: servers %v, faults %v", entry, config.Servers, config.Faults)
		}
		if got := config.Faults[0].Cause; !strings.Contains(got, "config.json:3: ") || !strings.Contains(got, cause) {
			t.Errorf("%s: cause %q, want %q", entry, got, cause)
		}
	}
}

func TestAHarmlessUnknownKeyIsAFault(t *testing.T) {
	config := mustParse(t, "{\n\"pined\": [], \"mcpServers\": {\"a\": {\"command\": \"a\", \"colour\": 1}}}")
	if len(config.Servers) != 1 || len(config.Faults) != 2 || config.Faults[0].Subject != "config.json:2" || !strings.Contains(config.Faults[0].Hint, "pinned") {
		t.Errorf("servers %v, faults %v", config.Servers, config.Faults)
	}
}

func TestErrorsNameFileLineAndCause(t *testing.T) {
	for line, want := range map[string]string{
		`"polcy": {"deny": ["*"]}`:                               `Did you mean "policy"`,
		`"policies": {"deny": ["*"]}`:                            `Did you mean "policy"`,
		`"deny": ["*"]`:                                          `inside "policy"`,
		`"policy": {"block": ["*"]}`:                             "policy.block: unknown key",
		`"policy": {"default": "denied"}`:                        `not "denied"`,
		`"policy": {"deny": ["@destructiv"]}`:                    "neither",
		`"policy": {"deny": "a__*, b__*"}`:                       "match nothing",
		`"policy": {"deny": ["a"], "deny": []}`:                  "twice",
		`"policy": {"deny": ["a"]}, "policy": {}`:                "twice",
		`"policy": ["a"]`:                                        "expected an object",
		`"mcpServers": {"policy": {"deny": ["*"]}}`:              "at the top level",
		`"mcpServers": {"a": {"command": "a", "polcy": 1}}, "x"`: "after object name",
		`"holdChangedTool": true`:                                "holdChangedTools",
		`"ui": {"approvalOnlyHere": true}`:                       "approvalsOnlyHere",
		`"settings": {"profile": "lax"}`:                         `"balanced"`,
		`"settings": {"log_retention_days": 0}`:                  "1 to 3650",
		`"http": {"oidc": {"issuer": "https://a.example"}}`:      "audience",
		`"maxResultBytes": -1`:                                   "whole number",
		`"a": 1 "b": 2`:                                          "comma",
		`"model": “none”`:                                        "straight double quotes",
		`"model": "C:\Users\hunter2"`:                            "backslash",
		`"model": hunter2`:                                       "double quotes",
		`/* open`:                                                "not closed",
		`"a": ` + strings.Repeat("[", 1<<20):                     "more than 100 deep",
	} {
		_, err := Parse("config.json", []byte("{\n"+line+"}"))
		if catalog.CodeOf(err) != catalog.Invalid {
			t.Errorf("%.60s: %v", line, err)
			continue
		}
		if got := catalog.Explain(err); !strings.HasPrefix(got, "config.json:2: ") || !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%.60s: got %q, want %q", line, got, want)
		}
	}
}

func TestASettingBeatsItsProfile(t *testing.T) {
	got := mustParse(t, `{"settings": {"tool_approval_mode": "require_approval", "profile": "permissive"}}`).Settings
	want := Settings{Permissive, RequireApproval, AutoApprove, AllowAllPublic, Enabled, Enabled, 30, 300}
	if got != want {
		t.Errorf("got %+v", got)
	}
	got = mustParse(t, `{"settings": {"profile": "balanced"}}`).Settings
	if want := (Settings{Balanced, AutoApprove, AutoApprove, RequireApproval, Disabled, Enabled, 30, 300}); got != want {
		t.Errorf("got %+v", got)
	}
}

func TestFoldersBecomeAbsolute(t *testing.T) {
	dir := t.TempDir()
	home, _ := os.UserHomeDir()
	config, err := Parse(filepath.Join(dir, "config.json"), []byte(`{"scripts": ["bin", "~/bin"], "skills": "s", "model": "./m",
		"mcpServers": {"a": {"command": "a", "cwd": "work", "envFile": "${workspaceFolder}/.env"}}}`))
	if err != nil {
		t.Fatal(err)
	}
	got := []string{config.Scripts[0], config.Scripts[1], config.Skills[0], config.Model, config.Servers["a"].Cwd, config.Servers["a"].EnvFile}
	want := []string{filepath.Join(dir, "bin"), filepath.Join(home, "bin"), filepath.Join(dir, "s"), filepath.Join(dir, "m"), filepath.Join(dir, "work"), "${workspaceFolder}/.env"}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestDurationsSurviveJSON(t *testing.T) {
	for _, want := range []Duration{Never, 0, Duration(1500 * time.Microsecond), Duration(90 * time.Second), Duration(2 * time.Hour)} {
		var got Duration
		if err := json.Unmarshal([]byte(asJSON(t, want)), &got); err != nil || got != want {
			t.Errorf("%v came back as %v, %v", want, got, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"mcpServers": {"a": {"command": "npx -y a", "timeout": 5, /* c */ "env": {"A": 1},}}, "policy": {"deny": "a"}}`))
	f.Add([]byte(`"a": {"url": "https://a.example", "auth": {}}, "settings": {"profile": "strict"}`))
	f.Add([]byte(`{"command": ["a", "b"], "env_vars": [{"name": "A"}]} // c`))
	f.Add([]byte("\xff\xfe{\x00}\x00"))
	f.Fuzz(func(t *testing.T, doc []byte) {
		before, err := Parse("config.json", doc)
		if err != nil {
			if catalog.CodeOf(err) != catalog.Invalid || !strings.HasPrefix(err.Error(), "config.json:") {
				t.Fatalf("unexplained error: %v", err)
			}
			return
		}
		if before.Faults != nil || before.Names("added") {
			return
		}
		if doc, err = Set(doc, Server{Command: "x"}, ServersKey, "added"); err != nil {
			return
		}
		if after, err := Parse("config.json", doc); err != nil || after.Servers["added"].Command != "x" || len(after.Servers) != len(before.Servers)+1 {
			t.Fatalf("after Set: %v\n%s", err, doc)
		}
		if doc, err = Delete(doc, ServersKey, "added"); err != nil {
			t.Fatal(err)
		}
		if after, err := Parse("config.json", doc); err != nil || !reflect.DeepEqual(before, after) {
			t.Fatalf("after Delete: %v\n%s", err, doc)
		}
	})
}

func TestTheEntryForThisToolcribIsLeftOut(t *testing.T) {
	dir := t.TempDir()
	entry := func(home string) Server {
		return Server{Command: "/usr/bin/toolcrib", Args: []string{"serve"}, Env: map[string]string{"TOOLCRIB_HOME": home}}
	}
	doc := asJSON(t, map[string]any{ServersKey: map[string]Server{"self": entry(dir), "team": entry(t.TempDir())}})
	parsed, err := Parse(filepath.Join(dir, "config.json"), []byte(doc))
	if err != nil || len(parsed.Servers) != 1 || len(parsed.Faults) != 1 || parsed.Faults[0].Subject != "self" {
		t.Errorf("got %+v, %v", parsed, err)
	}
}
