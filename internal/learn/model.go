package learn

import (
	"context"

	"toolcrib/internal/search/words"
)

// Model gives texts the vectors that queries have.
type Model struct {
	ID    string
	Embed func(ctx context.Context, texts []string) ([][]float32, error)
}

// Keywords stands in for the sentence encoder when search is by keywords only.
// The cosine of two of its vectors is about the share of terms that the texts have in common.
func Keywords() Model {
	return Model{"keywords", func(_ context.Context, texts []string) ([][]float32, error) {
		vectors := make([][]float32, len(texts))
		for i, text := range texts {
			vectors[i] = termVector(words.Terms(text))
		}
		return vectors, nil
	}}
}

func termVector(terms []string) []float32 {
	const width, placesPerTerm = 384, 4 // with several places, no two terms coincide in all
	vector := make([]float32, width)
	for _, hash := range termHashes(terms) {
		state := uint64(hash)
		for range placesPerTerm {
			state = (state + 1) * 0x9E3779B97F4A7C15
			vector[(state>>32)%width] += float32(state>>31&1)*2 - 1
		}
	}
	normalize(vector)
	return vector
}
