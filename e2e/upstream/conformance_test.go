package upstream_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"toolcrib/internal/testkit"
	"toolcrib/internal/wire"
)

// TestClientConformance is not parallel: the suite starts all its scenarios at once, and one of them times a retry.
func TestClientConformance(t *testing.T) {
	suite := testkit.NodeProgram(t, "conformance", "@modelcontextprotocol/conformance@0.2.0-alpha.12")
	driver := testkit.Build(t, "toolcrib/e2e/upstream/conformance-driver")
	for _, version := range []string{wire.LatestLegacy, wire.Modern} {
		run := exec.CommandContext(t.Context(), suite, "client", "--command", `"`+driver+`"`, "--requirements", version, "--timeout", "180000")
		run.Dir, run.Env = t.TempDir(), append(os.Environ(), "TOOLCRIB_KEYRING=off")
		report, err := run.CombinedOutput()
		_, summary, _ := strings.Cut(string(report), "=== SUITE SUMMARY")
		if err != nil {
			t.Errorf("%s: %v\n%s", version, err, report)
		}
		t.Log(summary)
		testkit.Contains(t, summary, "✓ tools_call", "✓ auth/scope-step-up")
	}
}
