package embed_test

import (
	"testing"

	"toolcrib/internal/embed"
	"toolcrib/internal/testkit"
)

func openReal(t testing.TB, model string) embed.Encoder {
	t.Helper()
	return mustOpen(t, embed.Options{Model: model, Dir: testkit.Models(t, model)})
}

func mustOpen(t testing.TB, options embed.Options) embed.Encoder {
	t.Helper()
	encoder, err := embed.Open(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := encoder.Close(); err != nil {
			t.Error(err)
		}
	})
	return encoder
}

func mustEmbed(t testing.TB, e embed.Encoder, texts ...string) [][]float32 {
	t.Helper()
	vectors, err := e.Embed(t.Context(), texts)
	if err != nil {
		t.Fatal(err)
	}
	return vectors
}
