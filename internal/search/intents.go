package search

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"toolcrib/internal/catalog"
	"toolcrib/internal/search/words"
)

// MostParts is the most steps in a query. Clauses past it join the last.
const MostParts = 20

// mostQueryText is how much of a query, or of a step, is read.
const mostQueryText = 4000

// reading is a query as search understands it.
type reading struct {
	whole *Intent
	parts []*Intent
	// stepped says that the caller gave the parts, so that each must be answered.
	stepped bool
}

func (r reading) intents() []*Intent { return append([]*Intent{r.whole}, r.parts...) }

func read(q Query) reading {
	r := reading{stepped: len(q.Steps) > 0}
	text, parts := catalog.Clip(q.Text, mostQueryText), q.Steps
	switch {
	case !r.stepped:
		if parts = words.Clauses(text); len(parts) > MostParts {
			parts = append(parts[:MostParts-1], strings.Join(parts[MostParts-1:], " "))
		}
	case text == "":
		text = strings.Join(parts, "; ")
	}
	r.whole = newIntent(text)
	if len(parts) > 1 || r.stepped && parts[0] != text {
		for _, part := range parts {
			r.parts = append(r.parts, newIntent(part))
		}
	}
	return r
}

func newIntent(text string) *Intent {
	text = strings.TrimSpace(catalog.Clip(text, mostQueryText))
	return &Intent{Text: text, Terms: words.Terms(generalized(text))}
}

// generalized is a text as it is matched, with its paths and URLs in words.
func generalized(text string) string {
	fields := strings.Fields(text)
	for i, field := range fields {
		fields[i] = words.Generalize(field)
	}
	return strings.Join(fields, " ")
}

// pieceEncoder embeds a text and gives the vectors of its pieces from the same pass.
type pieceEncoder interface {
	EmbedPieces(ctx context.Context, pieces []string) (whole []float32, sums [][]float32, err error)
}

// embed gives every intent its vector, or none of them.
func (r reading) embed(ctx context.Context, encoder *encoder) error {
	var texts []string
	for _, intent := range r.intents() {
		text := generalized(intent.Text)
		texts = append(texts, cmp.Or(encoder.readable(text), text))
	}
	vectors, err := r.vectorsOf(ctx, encoder, texts)
	if err != nil {
		return err
	}
	for i, intent := range r.intents() {
		intent.Vector = vectors[i]
	}
	return nil
}

func (r reading) vectorsOf(ctx context.Context, encoder *encoder, texts []string) ([][]float32, error) {
	inOnePass, ok := encoder.Encoder.(pieceEncoder)
	if !ok || r.stepped || len(r.parts) == 0 {
		return encoder.Embed(ctx, texts)
	}
	// One pass costs half as much, and lets "them" in one clause mean the thing in another.
	whole, parts, err := inOnePass.EmbedPieces(ctx, texts[1:])
	if err != nil {
		return nil, err
	}
	if unread := slices.IndexFunc(parts, func(sum []float32) bool { return sum == nil }); unread >= 0 {
		rest, err := encoder.Embed(ctx, texts[1+unread:])
		if err != nil {
			return nil, err
		}
		parts = append(parts[:unread], rest...)
	}
	for _, part := range parts {
		normalize(part)
	}
	return append([][]float32{whole}, parts...), nil
}

func squaredLength(vector []float32) (sum float32) {
	for _, x := range vector {
		sum += x * x
	}
	return sum
}

func normalize(vector []float32) {
	if length := float32(math.Sqrt(float64(squaredLength(vector)))); length > 0 {
		for i := range vector {
			vector[i] /= length
		}
	}
}
