package search

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/embed"
	"toolcrib/internal/testkit"
)

// phrase makes text in which a few words are common and most are rare.
func phrase(random *rand.Rand, length int) string {
	common := strings.Fields("get list create update delete search file user data report weather price image order account message")
	zipf := rand.NewZipf(random, 1.1, 4, 20_000)
	fields := make([]string, length)
	for i := range fields {
		if rank := zipf.Uint64(); rank < uint64(len(common)) {
			fields[i] = common[rank]
		} else {
			fields[i] = fmt.Sprint(rank)
		}
	}
	return strings.Join(fields, " ")
}

// madeUpIndex has random vectors, which cost a search what real ones do.
func madeUpIndex(random *rand.Rand, count int, encoder *encoder) *index {
	var listing catalog.Listing
	vectors := newRows(count, testWidth)
	for i := range count {
		listing.Entries = append(listing.Entries, catalog.Entry{Server: fmt.Sprint("s", i/40), Tool: phrase(random, 3), Description: phrase(random, 30)})
		vectors.set(i, randomVector(random, nil, 0))
	}
	snapshot := catalog.NewSnapshot(listing)
	return (&index{snapshot: snapshot, entries: snapshot.Entries, keywords: newKeywords(snapshot.Entries), encoder: encoder}).withVectors(vectors)
}

// BenchmarkScale gives a search's time at 4,076 entries over that of embedding
// its query, and at 50,000 over that at 4,076. Every second query has two
// intents. The sizes take turns, so that load on the machine slows both alike.
func BenchmarkScale(b *testing.B) {
	opened, err := embed.Open(b.Context(), embed.Options{Dir: testkit.Models(b)})
	if err != nil {
		b.Fatal(err)
	}
	defer opened.Close()
	random, model := rand.New(rand.NewPCG(1, 2)), &encoder{Encoder: opened}
	indexes := []*index{madeUpIndex(random, 4076, model), madeUpIndex(random, 50_000, model)}
	var embedding time.Duration
	var searching [2]time.Duration
	for i := 0; b.Loop(); i++ {
		joint := []string{" with the ", ", and then "}[i%2]
		q := Query{Text: "Can you " + phrase(random, 6) + joint + phrase(random, 6) + "?", Limit: 8, Visible: func(*catalog.Entry) bool { return true }}
		for size, ix := range indexes {
			start := time.Now()
			r := read(q)
			if err := r.embed(b.Context(), model); err != nil {
				b.Fatal(err)
			}
			embedding += time.Since(start) / time.Duration(len(indexes))
			ix.rank(b.Context(), ix.snapshot, q, r, nil)
			searching[size] += time.Since(start)
		}
	}
	b.ReportMetric(float64(searching[0])/float64(embedding), "4076/embedding")
	b.ReportMetric(float64(searching[1])/float64(searching[0]), "50000/4076")
}
