package chain_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"toolcrib/internal/testkit"
	"toolcrib/internal/testkit/rogue"
)

// BenchmarkThreeSteps alternates a chain with the same calls through call_tool,
// on the reference server, and reports the medians and their ratio.
func BenchmarkThreeSteps(b *testing.B) {
	everything := testkit.NodeProgram(b, "mcp-server-everything", "@modelcontextprotocol/server-everything@2026.8.31")
	client := testkit.NewHome(b, testkit.Map{"mcpServers": testkit.Map{"e": testkit.Map{"command": everything}}}).Serve()
	const next = `,{"tool":"e__echo","arguments":{"message":{"$jq":"."}}}`
	ways := []func() string{
		func() string {
			return client.Call("run_chain", `{"steps":[{"tool":"e__echo","arguments":{"message":"hi"}}`+next+next+`]}`).Structured.Get("result").Str
		},
		func() string {
			text := "hi"
			for range 3 {
				text = client.Call("call_tool", `{"name":"e__echo","arguments":{"message":`+quote(text)+`}}`).Text
			}
			return text
		},
	}
	want(b, "the chain's result", ways[0](), ways[1]())
	times := make([][]float64, len(ways))
	for b.Loop() {
		for i, way := range ways {
			start := time.Now()
			way()
			times[i] = append(times[i], time.Since(start).Seconds()*1000)
		}
	}
	median := func(i int) float64 { return slices.Sorted(slices.Values(times[i]))[len(times[i])/2] }
	b.ReportMetric(median(0), "chain-ms")
	b.ReportMetric(median(1), "calls-ms")
	b.ReportMetric(median(0)/median(1), "chain/calls")
}

// BenchmarkRows passes rows from the real SQLite server to a second step. On
// Linux it also reports the gateway's peak memory and processor time.
func BenchmarkRows(b *testing.B) {
	for _, rows := range []int{25_000, 50_000, 100_000, 200_000} {
		b.Run(strconv.Itoa(rows), func(b *testing.B) {
			h := testkit.NewHome(b, testkit.Map{"mcpServers": testkit.Map{"sqlite": sqliteServer(b), "r": rogue.Stdio(b, rogue.Options{}).Entry}})
			serve := h.Command("serve")
			client := testkit.Connect(b, &mcp.CommandTransport{Command: serve}, nil)
			client.Call("r__count", nil)
			client.Call("sqlite__create_table", testkit.Map{"query": fmt.Sprintf(`CREATE TABLE t AS WITH RECURSIVE n(i) AS
				(SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d) SELECT i AS id, 'O''Brien ' || i AS name, i * 1.5 AS price, NULL AS note FROM n`, rows)})
			for b.Loop() {
				client.Call("run_chain", `{"steps":[{"tool":"sqlite__read_query","arguments":{"query":"SELECT * FROM t"},"transform":"sqlite->2d"},
					{"tool":"r__count","arguments":{"rows":{"$jq":"."}}}]}`)
			}
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", serve.Process.Pid))
			if peak := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status); peak != nil {
				kilobytes, _ := strconv.ParseFloat(string(peak[1]), 64)
				b.ReportMetric(kilobytes/1024, "peak-MB")
			}
			// The gateway's own time shows through the servers' and a busy machine's.
			if stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", serve.Process.Pid)); err == nil {
				var user, system float64
				_, _ = fmt.Sscan(strings.Join(strings.Fields(string(stat))[13:15], " "), &user, &system)
				b.ReportMetric((user+system)*10/float64(b.N), "gateway-cpu-ms")
			}
		})
	}
}
