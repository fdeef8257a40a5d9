package embed_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"toolcrib/internal/embed"
	"toolcrib/internal/testkit"
)

// sentences gives texts that have this many tokens each with the default model.
func sentences(count, tokens int) []string {
	words := strings.Fields("read write list the a of file folder message weather city price user send find open today new from to")
	random := rand.New(rand.NewPCG(1, uint64(tokens)))
	texts := make([]string, count)
	for i := range texts {
		for range tokens - 2 {
			texts[i] += words[random.IntN(len(words))] + " "
		}
	}
	return texts
}

func BenchmarkQuery(b *testing.B) {
	e := openReal(b, "")
	for _, tokens := range []int{8, 25, 100} {
		b.Run(fmt.Sprint(tokens, "tokens"), func(b *testing.B) {
			text := sentences(1, tokens)
			b.ReportAllocs()
			for b.Loop() {
				mustEmbed(b, e, text...)
			}
		})
	}
}

func BenchmarkQueryWhileIndexing(b *testing.B) {
	e, catalog, text := openReal(b, ""), sentences(1000, 40), sentences(1, 25)
	ctx, stop := context.WithCancel(b.Context())
	defer stop()
	go func() {
		for ctx.Err() == nil {
			_, _ = e.Embed(ctx, catalog) // it ends by being cancelled
		}
	}()
	for b.Loop() {
		mustEmbed(b, e, text...)
	}
}

func BenchmarkIndex(b *testing.B) {
	e := openReal(b, "")
	for _, tokens := range []int{9, 40} {
		b.Run(fmt.Sprint(tokens, "tokens"), func(b *testing.B) {
			texts := sentences(256, tokens)
			b.ReportAllocs()
			for b.Loop() {
				mustEmbed(b, e, texts...)
			}
			b.ReportMetric(float64(b.N*len(texts))/b.Elapsed().Seconds(), "texts/s")
		})
	}
}

func BenchmarkOpenAndQuery(b *testing.B) {
	options, text := embed.Options{Dir: testkit.Models(b)}, sentences(1, 25)
	for b.Loop() {
		e, err := embed.Open(b.Context(), options)
		if err != nil {
			b.Fatal(err)
		}
		mustEmbed(b, e, text...)
		if err := e.Close(); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkScores(b *testing.B) {
	for _, count := range []int{4076, 50_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			stored := newStored(count, 384)
			out := make([]float32, count)
			for b.Loop() {
				embed.Scores(out, stored.exact[0], stored.vectors, stored.scales)
			}
		})
	}
}
