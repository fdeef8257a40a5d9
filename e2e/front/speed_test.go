package front_test

import (
	"bytes"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"toolcrib/internal/testkit"
	"toolcrib/internal/testkit/rogue"
	"toolcrib/internal/wire"
)

// rawClient costs next to nothing itself, so that timings are the server's.
type rawClient struct {
	b   *testing.B
	cmd *exec.Cmd
	in  io.WriteCloser
	out *wire.LineReader
}

func startRaw(b *testing.B, cmd *exec.Cmd) *rawClient {
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	c := &rawClient{b, cmd, in, wire.NewLineReader(out, wire.MaxMessageBytes)}
	c.time(handshake+"\n", "serverInfo")
	return c
}

func (c *rawClient) time(line, wanted string) time.Duration {
	start := time.Now()
	_, _ = io.WriteString(c.in, line) // a failure shows in the read
	answer, err := c.out.Next()
	took := time.Since(start)
	if err != nil || !bytes.Contains(answer, []byte(wanted)) {
		c.b.Fatalf("got %.300s, %v", answer, err)
	}
	return took
}

func (c *rawClient) close() {
	_ = c.in.Close()
	_ = c.cmd.Wait()
}

func microsecondsAt(percentile int, times []time.Duration) float64 {
	slices.Sort(times)
	return float64(times[len(times)*percentile/100]) / float64(time.Microsecond)
}

// BenchmarkAddedLatency takes turns between a server itself and the same server through call_tool.
func BenchmarkAddedLatency(b *testing.B) {
	program := testkit.Build(b, "toolcrib/internal/testkit/rogue/rogue-server")
	h := testkit.NewHome(b, object{"maxResultBytes": 0, "mcpServers": object{"r": object{"command": program, "args": []string{"{}"}}}})
	h.Run("sync")
	direct, gateway := startRaw(b, exec.Command(program, "{}")), startRaw(b, h.Command("serve"))
	defer direct.close()
	defer gateway.close()
	for _, size := range []int{20, 100_000} {
		b.Run(fmt.Sprint(size, "B"), func(b *testing.B) {
			const sentence = "The quick brown fox jumps over the lazy dog. "
			arguments := `{"text":"` + strings.Repeat(sentence, size/len(sentence)+1)[:size] + `"}`
			plain, wrapped := callLine(1, "echo", arguments)+"\n", callLine(1, "call_tool", `{"name":"r__echo","arguments":`+arguments+`}`)+"\n"
			var alone, through []time.Duration
			for b.Loop() {
				alone, through = append(alone, direct.time(plain, arguments)), append(through, gateway.time(wrapped, arguments))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(microsecondsAt(50, alone), "direct-µs")
			b.ReportMetric(microsecondsAt(50, through)-microsecondsAt(50, alone), "added-µs")
			// On a busy machine the median is mostly the wait for a core.
			b.ReportMetric(microsecondsAt(5, through)-microsecondsAt(5, alone), "added-p5-µs")
		})
	}
}

// BenchmarkFirstList times a new process from its start to its answer to tools/list, with 4,076 tools indexed.
func BenchmarkFirstList(b *testing.B) {
	tools := make([]string, 4076)
	for i := range tools {
		tools[i] = fmt.Sprintf(`{"name":"tool_%d","description":"Does job %[1]d of many, with the usual options for paging and sorting.",`+
			`"inputSchema":{"type":"object","properties":{"id":{"type":"string","description":"What to work on"},"limit":{"type":"integer"}}}}`, i)
	}
	h := testkit.NewHome(b, nil)
	server := rogue.Stdio(b, rogue.Options{ToolsFile: h.Write("tools.json", "["+strings.Join(tools, ",")+"]")})
	h.SetConfig(object{"mcpServers": object{"r": server.Entry}})
	h.Run("sync")
	for toolset, wanted := range map[string]string{"core": "find_tools", "all": "r__tool_4075"} {
		b.Run(toolset, func(b *testing.B) {
			var times []time.Duration
			for b.Loop() {
				cmd := h.Command("serve", "--toolset", toolset)
				start := time.Now()
				client := startRaw(b, cmd)
				client.time(listLine+"\n", wanted)
				times = append(times, time.Since(start))
				client.close()
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(microsecondsAt(50, times)/1000, "median-ms")
		})
	}
}
