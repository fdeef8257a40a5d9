//go:build unix

package chain_test

import (
	"path/filepath"
	"testing"

	"toolcrib/internal/testkit"
)

func TestAPathIntoTheHomeStopsTheChainBeforeItsFirstStep(t *testing.T) {
	home := testkit.NewHome(t, testkit.Map{"mcpServers": testkit.Map{"workshop": testkit.Map{"command": testkit.Binary(t), "args": []string{"demo", "server"}}}})
	client := home.Serve()
	answer := client.Fail("run_chain", testkit.Map{"steps": []testkit.Map{
		{"tool": "current_time"}, {"tool": "list_directory", "arguments": testkit.Map{"path": filepath.Join(home.Dir, "scripts")}},
	}})
	testkit.Contains(t, answer.Text, "step 2", "toolcrib's own folders")
	if calls := client.Call("describe_tool", `{"name":"current_time"}`).Structured.Get("stats.calls").Int(); calls != 0 {
		t.Errorf("the first step ran %d times", calls)
	}
}
