package front_test

import (
	"os/exec"
	"strings"
	"testing"

	"toolcrib/internal/testkit"
	"toolcrib/internal/wire"
)

func TestConformance(t *testing.T) {
	suite := testkit.NodeProgram(t, "conformance", "@modelcontextprotocol/conformance@0.2.0-alpha.12")
	fixture := testkit.Build(t, "github.com/modelcontextprotocol/go-sdk/conformance/everything-server")
	h := testkit.NewHome(t, object{"mcpServers": object{"fixture": object{"command": fixture}}})
	gateway := h.ServeHTTP("--no-auth", "--only", "fixture")
	bothGenerations(t, func(t *testing.T, version string) {
		run := exec.CommandContext(t.Context(), suite, "server", "--url", gateway.URL+"/mcp", "--requirements", version)
		run.Dir = t.TempDir()
		report, err := run.CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, report)
		}
		_, summary, _ := strings.Cut(string(report), "=== SUMMARY")
		// The status covers the required scenarios. These are not scored, but pass too.
		testkit.Contains(t, summary, "✓ json-schema-2020-12", map[string]string{
			wire.LatestLegacy: "✓ server-session-lifecycle", wire.Modern: "✓ http-custom-header-server-validation",
		}[version])
	})
}
