package search

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"toolcrib/internal/catalog"
)

const testWidth = 384

// randomVector has length 1, and leans toward another by weight.
func randomVector(random *rand.Rand, toward []float32, weight float32) []float32 {
	vector := make([]float32, testWidth)
	for j := range vector {
		vector[j] = float32(random.NormFloat64())
	}
	normalize(vector)
	for j, x := range toward {
		vector[j] += weight * x
	}
	normalize(vector)
	return vector
}

func TestEstimatesKeepTheNearestEntries(t *testing.T) {
	const count = mostScanned + 1
	random := rand.New(rand.NewPCG(1, 2))
	query, vectors, entries := randomVector(random, nil, 0), newRows(count, testWidth), make([]*catalog.Entry, count)
	for i := range entries {
		entries[i] = &catalog.Entry{Name: strconv.Itoa(i)}
		weight := float32(0)
		if i%1000 == 0 {
			weight = 0.35
		}
		vectors.set(i, randomVector(random, query, weight))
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

func TestTheFloorLosesNoAllowedMatch(t *testing.T) {
	const count = 1003
	random := rand.New(rand.NewPCG(3, 4))
	vectors, entries := newRows(count, testWidth), make([]*catalog.Entry, count)
	for i := range entries {
		entries[i] = &catalog.Entry{Name: strconv.Itoa(i), Ref: strconv.Itoa(random.IntN(10))}
		vectors.set(i, randomVector(random, nil, 0))
	}
	ix := (&index{entries: entries, keywords: newKeywords(entries), encoder: &encoder{remote: true}}).withVectors(vectors)
	for _, lowest := range []string{"0", "3", "9"} {
		allowed := func(e *catalog.Entry) bool { return e.Ref >= lowest }
		s := ix.newScoring(&Intent{Vector: randomVector(random, nil, 0)}, allowed, false)
		var all []Match
		for i, e := range entries {
			if allowed(e) {
				all = append(all, Match{e, s.scoreOf(int32(i)), int32(i)})
			}
		}
		if sortMatches(all); !slices.Equal(s.Matches, all[:matchesKept]) {
			t.Errorf("with Ref >= %s: got %v, want %v", lowest, s.Matches, all[:matchesKept])
		}
	}
}
