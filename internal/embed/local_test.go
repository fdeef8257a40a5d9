package embed_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"toolcrib/internal/embed"
	"toolcrib/internal/testkit"
)

func tinyOptions(t testing.TB) embed.Options {
	return embed.Options{Model: tinyModel(1).writeTo(t, t.TempDir()), Dir: t.TempDir()}
}

// tinyTexts run from empty to past the tiny model's limit.
func tinyTexts(count int) []string {
	random := rand.New(rand.NewPCG(3, 4))
	texts := make([]string, count)
	for i := range texts {
		for range random.IntN(1 + i%90) {
			texts[i] += []string{"a ", "b ", "ca ", "? "}[random.IntN(4)]
		}
	}
	return texts
}

func TestVectorsDoNotDependOnCompany(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	e, texts := mustOpen(t, tinyOptions(t)), tinyTexts(180)
	var alone [][]float32
	for _, text := range texts {
		alone = append(alone, mustEmbed(t, e, text)[0])
	}
	var calls sync.WaitGroup
	for _, size := range []int{1, 3, 16, 17, len(texts)} {
		calls.Go(func() {
			var got [][]float32
			for part := range slices.Chunk(texts, size) {
				vectors, err := e.Embed(t.Context(), part)
				if err != nil {
					t.Error(err)
				}
				got = append(got, vectors...)
			}
			if !slices.EqualFunc(got, alone, slices.Equal) {
				t.Errorf("vectors differ in calls of %d texts", size)
			}
		})
	}
	calls.Wait()
	if vectors := mustEmbed(t, e); len(vectors) != 0 {
		t.Errorf("no texts give %d vectors", len(vectors))
	}
}

type piecesEncoder interface {
	EmbedPieces(ctx context.Context, pieces []string) ([]float32, [][]float32, error)
}

func TestEmbedPieces(t *testing.T) {
	e := openReal(t, "")
	pieces := []string{"read the file", "", "and check the weather forecast", strings.Repeat("far ", 300), "beyond"}
	whole, sums, err := e.(piecesEncoder).EmbedPieces(t.Context(), pieces)
	must(t, err)
	if !slices.Equal(whole, mustEmbed(t, e, strings.Join(pieces, " "))[0]) {
		t.Error("the whole differs from Embed's vector")
	}
	if len(sums) != 5 || sums[1] != nil || sums[3] == nil || sums[4] != nil {
		t.Fatal("want no sum for the empty piece and the one past the limit, and only for those")
	}
	topics := mustEmbed(t, e, "open a document", "will it rain")
	if dot(sums[0], topics[0]) <= dot(sums[0], topics[1]) || dot(sums[2], topics[1]) <= dot(sums[2], topics[0]) {
		t.Error("a piece is nearer to the other's topic")
	}
}

func TestFirstTokenPooling(t *testing.T) {
	model := tinyModel(1)
	model["1_Pooling/config.json"] = `{"pooling_mode_cls_token": true, "pooling_mode_mean_tokens": false}`
	first := mustEmbed(t, mustOpen(t, embed.Options{Model: model.writeTo(t, t.TempDir()), Dir: t.TempDir()}), "a b")[0]
	mean := mustEmbed(t, mustOpen(t, tinyOptions(t)), "a b")[0]
	if math.Abs(dot(first, first)-1) > 1e-5 || dot(first, mean) > 0.9999 {
		t.Errorf("length² %f, cosine to the mean %f", dot(first, first), dot(first, mean))
	}
}

func TestCancelAndClose(t *testing.T) {
	e, texts := mustOpen(t, tinyOptions(t)), tinyTexts(100)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, count := range []int{1, len(texts)} {
		if _, err := e.Embed(ctx, texts[:count]); !errors.Is(err, context.Canceled) {
			t.Errorf("%d texts after cancelling: %v", count, err)
		}
	}

	// Closing unmaps the weights, so a call that went on would crash.
	var calls sync.WaitGroup
	for _, count := range []int{16, len(texts)} {
		calls.Go(func() {
			for {
				if _, err := e.Embed(t.Context(), texts[:count]); err != nil {
					testkit.Contains(t, err.Error(), "closed")
					return
				}
			}
		})
	}
	mustEmbed(t, e, texts...)
	must(t, e.Close())
	calls.Wait()
}

func TestWeightsCutShortWhileOpen(t *testing.T) {
	options := tinyOptions(t)
	e := mustOpen(t, options)
	must(t, os.Truncate(options.Model+"/model.safetensors", 10))
	if _, err := e.Embed(t.Context(), []string{"a b c a b c"}); err == nil {
		t.Error("Embed succeeded without word embeddings")
	}
}

func FuzzTokenize(f *testing.F) {
	encoders := []embed.Encoder{openReal(f, ""), openReal(f, "multilingual")}
	for _, c := range readGolden(f, "") {
		f.Add(c.Text)
	}
	f.Add("\xff\xc3 broken \xe2\x82")
	f.Fuzz(func(t *testing.T, text string) {
		for _, e := range encoders {
			ids, frame := embed.Tokenize(e, text), embed.Tokenize(e, "")
			if len(ids) > 256 || ids[0] != frame[0] || ids[len(ids)-1] != frame[1] || slices.Min(ids) < 0 {
				t.Fatalf("ids %v", ids)
			}
			// Whatever comes first, a word after white space is itself.
			word, longer := embed.Tokenize(e, "end"), embed.Tokenize(e, text+"\n\nend")
			if len(text) < 1000 && len(longer) < 128 && !slices.Equal(longer, slices.Concat(ids[:len(ids)-1], word[1:])) {
				t.Fatalf("ids %v, and with a word added %v", ids, longer)
			}
		}
	})
}

func TestKernelsOnARM(t *testing.T) {
	if runtime.GOOS != "linux" || runtime.GOARCH == "arm64" {
		t.Skip("needs user-mode emulation, which is for Linux on other processors")
	}
	cmd := exec.Command("go", "test", "-v", "-exec", testkit.Need(t, "qemu-aarch64"), "./kernel")
	cmd.Env = append(os.Environ(), "GOARCH=arm64", "CGO_ENABLED=0", "GOFLAGS=", "QEMU_CPU=max")
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	testkit.Contains(t, string(output), "PASS: TestSetsMatchPortable/neon-dot ", "PASS: TestSetsMatchPortable/neon ")
}
