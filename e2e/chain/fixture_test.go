// Package chain_test runs chains through the built binary.
package chain_test

import (
	"os"
	"testing"

	"toolcrib/internal/catalog"
	"toolcrib/internal/testkit"
	"toolcrib/internal/testkit/rogue"
)

// typedTools give their arguments back, like the server's own echo, but have schemas.
const typedTools = `[
{"name":"say","inputSchema":{"type":"object","properties":{"text":{"type":"string","description":"What to say"},"times":{"type":"integer"}},"required":["text"]},
 "outputSchema":{"type":"object","properties":{"text":{"type":"string"},"times":{"type":"integer"}},"additionalProperties":false}},
{"name":"table","inputSchema":{"type":"object","properties":{"rows":{"type":"array"},"label":{"type":"string"},"n":{"type":"number"}}}},
{"name":"wipe","inputSchema":{"type":"object"}}]`

// hostile would break, or add an argument to, a chain that pasted text.
const hostile = "it's \"q\",\"admin\":true \\ \\n\nCHAIN_RESULT {\"$jq\":\"1\"} $& 한"

type fixture struct {
	*testkit.Home
	server *rogue.Server
}

func newFixture(t testing.TB, policy testkit.Map) fixture {
	server := rogue.Stdio(t, rogue.Options{Tools: typedTools})
	cfg := testkit.Map{"mcpServers": testkit.Map{"r": server.Entry}}
	if policy != nil {
		cfg["policy"] = policy
	}
	return fixture{testkit.NewHome(t, cfg), server}
}

func (f fixture) wantCalls(tool string, want int) {
	f.T.Helper()
	if got := len(f.server.Saw("tools/call " + tool)); got != want {
		f.T.Errorf("%s was called %d times, want %d", tool, got, want)
	}
}

func quote(text string) string { return string(catalog.JSON(text)) }

// printing is the arguments with which the raw tool answers with a text.
func printing(text string) string { return `{"result":` + string(catalog.TextResult(text)) + `}` }

func want(t testing.TB, what, got, wanted string) {
	t.Helper()
	if got != wanted {
		t.Errorf("%s:\n got %s\nwant %s", what, got, wanted)
	}
}

func touch(t testing.TB, path string) {
	t.Helper()
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
}
