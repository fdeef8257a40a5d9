package search_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"toolcrib/internal/embed"
	"toolcrib/internal/search"
	"toolcrib/internal/testkit"
)

// phrase makes text in which a few words are common and most are rare.
func phrase(random *rand.Rand, length int) string {
	known := strings.Fields("get list create update delete search file user data report weather price image order account message")
	zipf := rand.NewZipf(random, 1.1, 2, 20_000)
	fields := make([]string, length)
	for i := range fields {
		if rank := zipf.Uint64(); rank < uint64(len(known)) {
			fields[i] = known[rank]
		} else {
			fields[i] = fmt.Sprint(rank)
		}
	}
	return strings.Join(fields, " ")
}

// BenchmarkScale gives a search's time at 50,000 entries over that at 4,076, and
// each over the embedding of its query. The two take turns, so that load on the
// machine slows both alike. Its set-up embeds every entry, which takes minutes.
func BenchmarkScale(b *testing.B) {
	random, cache := rand.New(rand.NewPCG(1, 2)), newStore(b)
	lines := make([]string, 50_000)
	for i := range lines {
		lines[i] = fmt.Sprintf("s%d %s: %s", i/40, strings.ReplaceAll(phrase(random, 2), " ", "_"), phrase(random, 12))
	}
	options := embed.Options{Dir: testkit.Models(b)}
	small, large := newEngine(b, cache, options), newEngine(b, cache, options)
	few, many := snapshotOf(lines[:4076]...), snapshotOf(lines...)
	index(b, small, few)
	index(b, large, many)
	var spent [3]time.Duration
	for b.Loop() {
		q := search.Query{Text: "Can you " + phrase(random, 6) + " for me, and then " + phrase(random, 6) + "?"}
		for i, work := range []func(){
			func() { _, _, _ = small.Embed(b.Context(), []string{q.Text}) },
			func() { find(b, small, few, q) },
			func() { find(b, large, many, q) },
		} {
			start := time.Now()
			work()
			spent[i] += time.Since(start)
		}
	}
	b.ReportMetric(float64(spent[1])/float64(spent[0]), "4076/embedding")
	b.ReportMetric(float64(spent[2])/float64(spent[1]), "50000/4076")
}
