package embed_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"toolcrib/internal/catalog"
	"toolcrib/internal/embed"
	"toolcrib/internal/testkit"
)

// vectorOf opens, embeds one text and closes.
func vectorOf(t *testing.T, options embed.Options) (id string, vector []float32) {
	t.Helper()
	e := mustOpen(t, options)
	vector = mustEmbed(t, e, "a b ca")[0]
	must(t, e.Close())
	return e.ID(), vector
}

func wantFailure(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", parts)
	}
	if catalog.HintOf(err) == "" {
		t.Errorf("no hint with %q", err)
	}
	testkit.Contains(t, catalog.Explain(err), parts...)
}

func TestOpenBeforeDownload(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "models")
	_, err := embed.Open(t.Context(), embed.Options{Dir: dir})
	if wantFailure(t, err, "all-MiniLM-L6-v2", "toolcrib sync"); !errors.Is(err, embed.ErrNotDownloaded) {
		t.Errorf("got %v, want ErrNotDownloaded", err)
	}
	if _, err := os.Stat(dir); err == nil {
		t.Error("Open made the models folder")
	}
}

func TestBadModelNames(t *testing.T) {
	for _, name := range []string{"a/b/c", "../up", "a/..", "a b", "https://huggingface.co/a/b", "a/b?c", `a\b`} {
		_, err := embed.Open(t.Context(), embed.Options{Model: name, Dir: t.TempDir()})
		wantFailure(t, err, "neither a model's name nor a folder's path")
	}
	_, err := embed.Open(t.Context(), embed.Options{Model: filepath.Join(t.TempDir(), "gone"), Dir: t.TempDir()})
	wantFailure(t, err, "gone", "does not exist")
}

func TestDamagedCacheIsMadeAgain(t *testing.T) {
	options := tinyOptions(t)
	_, want := vectorOf(t, options)
	paths, _ := filepath.Glob(filepath.Join(options.Dir, "folders", "*.bin"))
	if len(paths) != 1 {
		t.Fatalf("caches: %v", paths)
	}
	sound, err := os.ReadFile(paths[0])
	must(t, err)
	flipped := slices.Clone(sound)
	flipped[len(flipped)/2] ^= 1

	for name, damaged := range map[string][]byte{
		"empty": nil, "two bytes": sound[:2], "half": sound[:len(sound)/2], "one bit": flipped, "zeros": make([]byte, len(sound)),
	} {
		must(t, os.WriteFile(paths[0], damaged, 0o644))
		_, got := vectorOf(t, options)
		if now, _ := os.ReadFile(paths[0]); !slices.Equal(got, want) || slices.Equal(now, damaged) {
			t.Errorf("%s: the vector changed, or the cache was left damaged", name)
		}
	}

	before, _ := os.Stat(paths[0])
	vectorOf(t, options)
	if after, _ := os.Stat(paths[0]); !after.ModTime().Equal(before.ModTime()) {
		t.Error("a sound cache was written again")
	}
}

func TestNowhereToCache(t *testing.T) {
	options := tinyOptions(t)
	_, want := vectorOf(t, options)
	// Under a file, since permissions do not stop root.
	options.Dir = filepath.Join(options.Model, "config.json", "models")
	if _, got := vectorOf(t, options); !slices.Equal(got, want) {
		t.Error("the vector differs")
	}
	if entries, _ := os.ReadDir(options.Model); len(entries) != 3 {
		t.Errorf("the user's folder now has %v", entries)
	}
}

func TestIDFollowsContent(t *testing.T) {
	options := tinyOptions(t)
	id, vector := vectorOf(t, options)
	if copyID, _ := vectorOf(t, tinyOptions(t)); copyID != id {
		t.Errorf("a copy has ID %s, want %s", copyID, id)
	}
	tinyModel(2).writeTo(t, options.Model)
	if newID, newVector := vectorOf(t, options); newID == id || slices.Equal(newVector, vector) {
		t.Error("new weights give the old ID or vector")
	}
}

func TestUnusableModels(t *testing.T) {
	weights := tinyModel(1)["model.safetensors"]
	config := func(from, to string) string { return strings.Replace(tinyConfig, from, to, 1) }
	tokenizer := func(from, to string) string { return strings.Replace(tinyTokenizer, from, to, 1) }
	for _, c := range []struct{ file, content, want string }{
		{"config.json", "", "has no config.json"},
		{"config.json", "<html>", "config.json"},
		{"config.json", config(`"bert"`, `"mpnet"`), `"mpnet"`},
		{"config.json", config(`64`, `312`), "multiples of 64"},
		{"config.json", config(`heads": 1`, `heads": 0`), "missing or too small"},
		{"config.json", config(`128`, `256`), "config.json asks for [256 64]"},
		{"config.json", config(`layers": 2`, `layers": 3`), "no tensor encoder.layer.2"},
		{"config.json", config(`layers": 2`, `layers": 2000000000`), "2000000000 layers"},
		{"tokenizer.json", "{", "not valid JSON"},
		{"tokenizer.json", tokenizer("BertPreTokenizer", "ByteLevel"), `"ByteLevel"`},
		{"tokenizer.json", tokenizer(`"##a": 6`, `"##a": 6, "d": 7`), "8 tokens"},
		{"tokenizer.json", tokenizer(`"##a": 6`, `"##a": 60`), "outside its vocabulary"},
		{"tokenizer.json", tokenizer(`"cls"`, `"other"`), "post_processor"},
		{"model.safetensors", "", "has no model.safetensors"},
		{"model.safetensors", "version https://git-lfs.github.com/spec/v1\n", "Git LFS"},
		{"model.safetensors", weights[:len(weights)-1], "cut short"},
		{"model.safetensors", weights[:len(weights)-4] + "\xff\xff\xff\x7f", "not finite"},
		{"model.safetensors", strings.Replace(weights, "F32", "I32", 1), "I32"},
		{"modules.json", `[{"type": "sentence_transformers.models.Dense"}]`, "Dense"},
		{"1_Pooling/config.json", `{"pooling_mode_max_tokens": true}`, "max_tokens"},
	} {
		t.Run(c.want, func(t *testing.T) {
			model := tinyModel(1)
			if model[c.file] = c.content; c.content == "" {
				delete(model, c.file)
			}
			_, err := embed.Open(t.Context(), embed.Options{Model: model.writeTo(t, t.TempDir()), Dir: t.TempDir()})
			wantFailure(t, err, c.want)
		})
	}
}
