//nolint:staticcheck // roots are deprecated, and servers still use them
package upstream_test

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"toolcrib/internal/testkit"
	"toolcrib/internal/testkit/rogue"
	"toolcrib/internal/wire"
)

func askingForRoots(t *testing.T, how string) *testkit.Home {
	return homeWith(t, rogue.Stdio(t, rogue.Options{Roots: how, Tools: `[{"name":"roots"}]`}))
}

func withRoot(t *testing.T, transport mcp.Transport, version, root string) (*mcp.Client, *testkit.Client) {
	t.Helper()
	client := mcp.NewClient(&mcp.Implementation{Name: "editor", Version: "1"}, nil)
	client.AddRoots(&mcp.Root{URI: root})
	session, err := client.Connect(context.Background(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return client, &testkit.Client{ClientSession: session, T: t}
}

func TestRootsAskedAtStartAreThereForTheFirstCall(t *testing.T) {
	t.Parallel()
	for how, version := range map[string]string{"ask": wire.Modern, "block": wire.LatestLegacy} {
		client, c := withRoot(t, askingForRoots(t, how).Stdio(), version, "file:///first")
		testkit.Contains(t, c.Call("r__roots", nil).Text, "file:///first")
		if version != wire.Modern {
			client.AddRoots(&mcp.Root{URI: "file:///second"})
			testkit.Contains(t, c.Call("r__roots", nil).Text, "file:///second")
		}
	}
}

func TestSharedServerKeepsNoClientsRoots(t *testing.T) {
	t.Parallel()
	_, c := withRoot(t, askingForRoots(t, "ask").ServeHTTP("--no-auth").Transport(""), wire.LatestLegacy, "file:///first")
	testkit.Contains(t, c.Call("r__roots", nil).Text, "no call is running")
}

func TestRootsLeadNoToolIntoTheHome(t *testing.T) {
	t.Parallel()
	h := askingForRoots(t, "ask")
	elsewhere := h.Stdio().(*mcp.CommandTransport)
	elsewhere.Command.Dir = t.TempDir()
	_, c := withRoot(t, elsewhere, wire.LatestLegacy, "file://"+filepath.ToSlash(filepath.Dir(h.Dir)))
	testkit.Contains(t, c.Fail("r__echo", object{"path": "home/config.json"}).Text, "toolcrib's own folders")
	c.Call("r__echo", object{"path": "notes.txt"})
}
