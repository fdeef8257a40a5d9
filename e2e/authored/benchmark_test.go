package authored_test

import (
	"cmp"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
)

// BenchmarkWarmCall reports the time of a sandboxed call, from an MCP client
// through the binary and back, as a share of one start of the same Python.
// "paced" calls leave a pause, as an agent does; "back to back" ones also wait
// for their workers to be forked and confined.
func BenchmarkWarmCall(b *testing.B) {
	// The interpreter itself: a shim before it would flatter the ratio.
	found, err := exec.Command(cmp.Or(os.Getenv("TOOLCRIB_TEST_PYTHON"), "python3"), "-c", "import sys; print(sys.executable)").Output()
	if err != nil {
		b.Skip(err)
	}
	python := strings.TrimSpace(string(found))
	for name, pause := range map[string]time.Duration{"paced": 30 * time.Millisecond, "back to back": 0} {
		b.Run(name, func(b *testing.B) {
			w := newWorkshop(b, args{"settings": autoApprove["settings"], "sandbox": args{"python": python}})
			w.publish("double", "async def main(n: int):\n    return {'n': 2 * n}")
			var calls, starts []float64
			timed := func(times *[]float64, do func()) {
				began := time.Now()
				do()
				*times = append(*times, time.Since(began).Seconds()*1000)
			}
			for b.Loop() {
				for range 20 {
					timed(&calls, func() { equal(b, w.agent.Call("shop__double", args{"n": 2}).Text, `{"n":4}`) })
					time.Sleep(pause)
				}
				time.Sleep(30 * time.Millisecond) // the next workers must not slow what they are compared with
				timed(&starts, func() {
					if err := exec.Command(python, "-c", "import asyncio, json").Run(); err != nil {
						b.Fatal(err)
					}
				})
			}
			median := func(times []float64) float64 { return slices.Sorted(slices.Values(times))[len(times)/2] }
			b.ReportMetric(median(calls), "ms/call")
			b.ReportMetric(median(starts), "ms/start")
			b.ReportMetric(median(calls)/median(starts), "call/start")
		})
	}
}
