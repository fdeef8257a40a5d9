package front_test

import (
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"toolcrib/internal/testkit"
)

// nodeProgram installs one of the official test tools, which need a recent Node.
func nodeProgram(t *testing.T, program, pinned string) string {
	t.Helper()
	version, _ := exec.Command(testkit.Need(t, "node"), "--version").Output()
	major, _, _ := strings.Cut(strings.TrimPrefix(string(version), "v"), ".")
	if number, _ := strconv.Atoi(major); number < 22 {
		testkit.Missing(t, "%s needs Node 22 or newer, not %s", pinned, version)
	}
	return testkit.Npm(t, program, pinned)
}

func TestConformance(t *testing.T) {
	suite := nodeProgram(t, "conformance", "@modelcontextprotocol/conformance@0.2.0-alpha.12")
	h := testkit.NewHome(t, object{"mcpServers": object{"fixture": everything(t)}})
	gateway := serveHTTP(h, "--no-auth", "--only", "fixture")
	bothGenerations(t, func(t *testing.T, version string) {
		run := exec.CommandContext(t.Context(), suite, "server", "--url", gateway.url+"/mcp", "--requirements", version)
		run.Dir = t.TempDir()
		report, err := run.CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, report)
		}
		_, summary, _ := strings.Cut(string(report), "=== SUMMARY")
		t.Log(summary)
		testkit.Contains(t, summary, "✓ tools-call-with-progress")
	})
}
