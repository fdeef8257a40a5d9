package embed_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"toolcrib/internal/embed"
)

type stored struct {
	exact   [][]float32
	vectors []int8
	scales  []float32
}

func newStored(count, size int) stored {
	random := rand.New(rand.NewPCG(7, uint64(size)))
	s := stored{vectors: make([]int8, count*size)}
	for i := range count {
		vector := make([]float32, size)
		for j := range vector {
			vector[j] = random.Float32() - 0.5
		}
		embed.Normalize(vector)
		s.exact, s.scales = append(s.exact, vector), append(s.scales, embed.Quantize(s.vectors[i*size:], vector))
	}
	return s
}

func TestScoresAreCosines(t *testing.T) {
	// The last shape is large enough to be split among cores.
	for _, shape := range [][2]int{{1, 1}, {40, 3}, {9, 33}, {1, 384}, {50, 384}, {1101, 4090}} {
		s, out := newStored(shape[0], shape[1]), make([]float32, shape[0])
		embed.Scores(out, s.exact[0], s.vectors, s.scales)
		for i, got := range out {
			if want := dot(s.exact[0], s.exact[i]); !(math.Abs(float64(got)-want) < 0.005) {
				t.Fatalf("shape %v: score %d is %f, want %f", shape, i, got, want)
			}
		}
	}
}

func TestScoresAtTheExtremes(t *testing.T) {
	const size = 4096
	flat, zero := slices.Repeat([]float32{1.0 / 64}, size), make([]float32, size)
	vectors, out := make([]int8, 2*size), make([]float32, 2)
	scales := []float32{embed.Quantize(vectors, flat), embed.Quantize(vectors[size:], zero)}

	if embed.Scores(out, flat, vectors, scales); math.Abs(float64(out[0]-1)) > 0.001 || out[1] != 0 {
		t.Errorf("the largest sum and a zero vector score %v, want 1 and 0", out)
	}
	if embed.Scores(out, zero, vectors, scales); out[0] != 0 || out[1] != 0 {
		t.Errorf("a zero query scores %v", out)
	}
	embed.Scores(nil, flat, nil, nil)
}
