//go:build unix

package team

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
	"toolcrib/internal/testkit"
)

// writeUntilKilled has one process register entries and hold calls, and gives
// the names and approval ids that it acknowledged before the SIGKILL.
func writeUntilKilled(t *testing.T, home *testkit.Home, prefix string, life time.Duration) (acknowledged []string) {
	cmd := home.Command("serve")
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Error(err)
		return nil
	}
	defer cmd.Wait() //nolint:errcheck // it was killed
	lines := bufio.NewReader(out)
	ask := func(method string, params testkit.Map) (catalog.Result, bool) {
		fmt.Fprintf(in, "%s\n", catalog.JSON(testkit.Map{"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
		line, err := lines.ReadBytes('\n')
		return catalog.Result(gjson.GetBytes(line, "result").Raw), err == nil
	}
	if _, alive := ask("initialize", testkit.Map{"protocolVersion": "2025-11-25", "capabilities": testkit.Map{}}); !alive {
		t.Error("a process did not start on the home that the last ones were killed in")
		return nil
	}
	for i := 0; ; i++ {
		name := fmt.Sprint(prefix, "_", i, "_")
		tool := []string{"toolhub_register", "scripts__held"}[i%2]
		result, alive := ask("tools/call", testkit.Map{"name": tool, "arguments": []testkit.Map{note(name), {"args": []string{name}}}[i%2]})
		if i == 0 {
			time.AfterFunc(life, func() { _ = cmd.Process.Kill() })
		}
		switch id := gjson.GetBytes(result.Structured(), "approval_id").Str; {
		case !alive:
			return acknowledged
		case id != "":
			acknowledged = append(acknowledged, id)
		case !result.IsError() && len(result) > 0:
			acknowledged = append(acknowledged, name)
		case !strings.Contains(result.Text(), "too many calls are waiting"):
			t.Errorf("a write failed: %s", result)
		}
	}
}

func TestKillDuringWritesLosesNothingAcknowledged(t *testing.T) {
	home := testkit.NewHome(t, testkit.Map{"policy": testkit.Map{"ask": []string{"scripts__*"}}})
	home.Write("scripts/held.sh", "#!/bin/sh\n# Waits for approval.\n")
	random := rand.New(rand.NewPCG(1, 2))
	var acknowledged []string
	var mu sync.Mutex
	rounds := size(8, 100)
	for round := range rounds {
		var processes sync.WaitGroup
		for process := range 4 {
			life := time.Duration(random.IntN(60)) * time.Millisecond
			processes.Go(func() {
				some := writeUntilKilled(t, home, fmt.Sprintf("r%dp%d", round, process), life)
				mu.Lock()
				defer mu.Unlock()
				acknowledged = append(acknowledged, some...)
			})
		}
		processes.Wait()
	}
	stored := home.Run("export") + home.Run("approvals", "--json")
	for _, write := range acknowledged {
		if !strings.Contains(stored, `"`+write+`"`) {
			t.Errorf("%s was acknowledged, and is lost", write)
		}
	}
	if len(acknowledged) < 4*rounds {
		t.Errorf("only %d writes were acknowledged", len(acknowledged))
	}
	t.Logf("%d rounds, %d acknowledged writes", rounds, len(acknowledged))
}
