package search

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"toolcrib/internal/catalog"
)

func TestEstimatesKeepTheNearestEntries(t *testing.T) {
	const count, width = mostScanned + 1, 384
	random := rand.New(rand.NewPCG(1, 2))
	near := func(vector []float32, weight float32) []float32 {
		noisy := make([]float32, width)
		for j := range noisy {
			noisy[j] = float32(random.NormFloat64())
		}
		normalize(noisy)
		for j, x := range vector {
			noisy[j] += weight * x
		}
		normalize(noisy)
		return noisy
	}
	query, vectors, entries := near(nil, 0), newRows(count, width), make([]*catalog.Entry, count)
	for i := range entries {
		entries[i] = &catalog.Entry{Name: strconv.Itoa(i)}
		weight := float32(0)
		if i%1000 == 0 {
			weight = 0.35
		}
		vectors.set(i, near(query, weight))
	}
	ix := (&index{entries: entries, keywords: newKeywords(entries), encoder: &encoder{remote: true}}).withVectors(vectors)
	if ix.space.signs == nil {
		t.Fatal("the catalog is scanned whole")
	}
	s := ix.newScoring(&Intent{Vector: query}, func(*catalog.Entry) bool { return true }, false)
	for _, m := range s.Matches[:count/1000+1] {
		if m.position%1000 != 0 {
			t.Errorf("entry %d, at %v, took the place of a near one", m.position, m.Score)
		}
	}
}
