package clients

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"toolcrib/internal/config"
)

func servers(t *testing.T, listing Listing) string {
	t.Helper()
	byName := map[string]config.Server{}
	for _, found := range listing.Servers {
		found.Server.Type = strings.TrimPrefix(found.Server.Type, "stdio")
		byName[found.Name] = found.Server
	}
	text, err := json.Marshal(byName)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestEachClientIsReadByItsOwnRules(t *testing.T) {
	for _, test := range []struct{ path, doc, want, note string }{
		{
			"/u/Claude/claude_desktop_config.json",
			`{"globalShortcut": "", "mcpServers": {"a": {"command": "a", "env": {"K": "${K}"}}, "crib": {"command": "/bin/toolcrib", "args": ["serve"]}}}`,
			`{"a":{"command":"a","env":{"K":"$${K}"}}}`, "crib: it is toolcrib itself",
		},
		{
			"/u/.claude.json",
			`{"statusLine": {"command": "no"}, "mcpServers": {"a": {"command": "a", "env": {"K": "${K:-k}", "B": "$B"}}, "w": {"type": "ws", "url": "ws://w"}},
			  "projects": {"/p": {"mcpServers": {"b": {"command": "./b"}}, "disabledMcpServers": ["b"]}}}`,
			`{"a":{"command":"a","env":{"B":"${$}B","K":"${K:-k}"}},"b":{"command":"./b","cwd":"/p","disabled":true}}`, `not "ws"`,
		},
		{
			"/p/.cursor/mcp.json",
			`{"mcpServers": {"a": {"command": "a", "args": ["${workspaceFolder}${/}x", "${env:K}"], "envFile": ".env"}}}`,
			`{"a":{"command":"a","args":["/p${/}x","${K}"],"envFile":"/p/.env"}}`, "",
		},
		{
			"/p/.vscode/mcp.json",
			`{"inputs": [{"id": "zone", "default": "eu"}], "servers": {"a": {"url": "https://a.example/${input:zone}", "headers": {"K": "${input:api-key}"}},
			  "u": {"url": "unix:///s"}}}`,
			`{"a":{"url":"https://a.example/${secret:ZONE:-eu}","headers":{"K":"${secret:API_KEY}"}}}`, "Left out u",
		},
		{
			"/u/copy.txt",
			"model = 'x'\n[mcp_servers.a] # c\ncommand = 'a'\nenv_vars = ['K', {name = 'L'}]\ntool_timeout_sec = 90\ndisabled_tools = ['rm']\n" +
				"[mcp_servers.'b.c']\nurl = 'https://b.example'\nbearer_token_env_var = 'T'\nenabled = false\n",
			`{"a":{"command":"a","env":{"K":"${K:-}","L":"${L:-}"},"excludeTools":["rm"],"timeout":"1m30s"},` +
				`"b.c":{"url":"https://b.example","headers":{"Authorization":"Bearer ${T}"},"disabled":true}}`, "",
		},
		{
			"/u/.gemini/settings.json",
			`{"mcp": {"excluded": ["b"]}, "mcpServers": {"a": {"command": "a", "args": ["$K/${L}", "${M:-m}", "$1"]}, "b": {"httpUrl": "https://b.example"}}}`,
			`{"a":{"command":"a","args":["${K:-}/${L:-}","${M:-m}","$1"]},"b":{"type":"http","url":"https://b.example","disabled":true}}`, "",
		},
		{
			"/u/mcp_config.json",
			`{"mcpServers": {"a": {"serverUrl": "https://a.example", "headers": {"K": "${file:/k}"}}}}`,
			`{"a":{"url":"https://a.example","headers":{"K":"${file:/k}"}}}`, "",
		},
		{
			"/u/zed/settings.json",
			"// Zed\n" + `{"ollama": {"url": "http://no"}, "context_servers": {"a": {"source": "custom", "command": "a", "timeout": 120}, "x": {"settings": {}}}}`,
			`{"a":{"command":"a","timeout":"2m"}}`, "Zed extension",
		},
		{
			"/p/opencode.jsonc",
			`{"mcp": {"a": {"type": "local", "command": ["a", "{env:K}"], "environment": {"F": "{file:./k}"}}}}`,
			`{"a":{"command":"a","args":["${K:-}"],"env":{"F":"${file:/p/k}"}}}`, "",
		},
	} {
		if !filepath.IsAbs(test.path) {
			t.Skip("the cases have Unix paths")
		}
		var listing Listing
		err := listing.Read(Source{Path: test.path, Data: []byte("\ufeff" + strings.ReplaceAll(test.doc, "\n", "\r\n"))})
		notes := strings.Join(listing.Notes, "\n")
		if got := servers(t, listing); err != nil || got != test.want || !strings.Contains(notes, test.note) || test.note == "" && notes != "" {
			t.Errorf("%s: %v\n got %s\nwant %s\nnotes: %s", test.path, err, got, test.want, notes)
		}
	}
}

func TestOtherFilesAreNotTakenForConfigs(t *testing.T) {
	for _, doc := range []string{
		`[1]`, `{"name": "pkg", "repository": {"type": "git", "url": "https://a.example/a.git"}}`,
		`{"version": "1.2", "servers": [{"name": "a", "tools": []}]}`,
	} {
		if err := new(Listing).Read(Source{Path: "/a.json", Data: []byte(doc)}); !errors.Is(err, ErrNoServerList) {
			t.Errorf("%s: %v", doc, err)
		}
	}
}

func TestPastedText(t *testing.T) {
	for text, want := range map[string]string{
		"Add this:\n```json\n\"a\": {\"command\": \"a\"}\n```\n": `{"a":{"command":"a"}}`,
		"[mcp_servers.a]\ncommand = \"a\"":                       `{"a":{"command":"a"}}`,
		"https://mcp.linear.example/mcp":                         `{"linear":{"url":"https://mcp.linear.example/mcp"}}`,
		"K=1 npx -y @playwright/mcp@latest":                      `{"playwright":{"command":"npx","args":["-y","@playwright/mcp@latest"],"env":{"K":"1"}}}`,
		"claude mcp add t -s user -e K=1 -- uvx mcp-server-time": `{"t":{"command":"uvx","args":["mcp-server-time"],"env":{"K":"1"}}}`,
		`claude mcp add -t sse a https://a.example -H "K: v"`:    `{"a":{"type":"sse","url":"https://a.example","headers":{"K":"v"}}}`,
	} {
		var listing Listing
		if err := listing.ReadPasted(text); err != nil || servers(t, listing) != want {
			t.Errorf("%s: %v\n got %s %v\nwant %s", text, err, servers(t, listing), listing.Notes, want)
		}
	}
}

func TestMerge(t *testing.T) {
	var listing Listing
	for _, source := range []Source{
		{Client: Cursor, Data: []byte(`{"mcpServers": {"files": {"command": "npx", "args": ["-y", "f"], "disabled": true}, "git": {"command": "other"}}}`)},
		{Client: Gemini, Data: []byte(`{"mcpServers": {"fs": {"command": "npx", "args": ["f@latest"], "excludeTools": ["rm"]}, "g": {"command": "git"}}}`)},
	} {
		if err := listing.Read(source); err != nil {
			t.Fatal(err)
		}
	}
	once, err := Merge("config.json", []byte(`{"mcpServers": {"git": {"command": "git"}}} // mine`), listing)
	if err != nil {
		t.Fatal(err)
	}
	const want = `{"files":{"command":"npx","args":["-y","f"],"excludeTools":["rm"]},"git-cursor":{"command":"other"}}`
	if got := servers(t, Listing{Servers: once.Added}); got != want || len(once.Notes) != 3 || !strings.HasSuffix(string(once.Doc), "// mine") {
		t.Errorf("added %s, notes %q\n%s", got, once.Notes, once.Doc)
	}
	if twice, err := Merge("config.json", once.Doc, listing); err != nil || string(twice.Doc) != string(once.Doc) {
		t.Errorf("a second merge gave %v\n%s", err, twice.Doc)
	}
}

func FuzzReadPasted(f *testing.F) {
	for _, seed := range []string{
		"claude mcp add a -e K=1 -- a 'b c'", "[mcp_servers.a]\ncommand = 'a'\nenv = {A = 1}", `{"servers": {"a": {"url": "${input:a}"}}, "projects": {"p": 1}}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var listing Listing
		if listing.ReadPasted(text) != nil {
			return
		}
		merged, err := Merge("config.json", nil, listing)
		if err != nil {
			t.Fatal(err)
		}
		if parsed, err := config.Parse("config.json", merged.Doc); err != nil || len(parsed.Servers) != len(merged.Added) {
			t.Fatalf("the merged config reads as %+v, %v\n%s", parsed, err, merged.Doc)
		}
	})
}
