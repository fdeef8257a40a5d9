package embed_test

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const tinyConfig = `{"model_type": "bert", "hidden_size": 64, "intermediate_size": 128, "num_attention_heads": 1,
	"num_hidden_layers": 2, "vocab_size": 7, "max_position_embeddings": 70}`

const tinyTokenizer = `{
	"normalizer": {"type": "BertNormalizer", "clean_text": true, "lowercase": true},
	"pre_tokenizer": {"type": "BertPreTokenizer"},
	"post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
	"model": {"unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100,
		"vocab": {"[UNK]": 0, "[CLS]": 1, "[SEP]": 2, "a": 3, "b": 4, "c": 5, "##a": 6}}}`

// files are a model's, by name.
type files map[string]string

// tinyModel has random weights. It is for tests of all that surrounds the arithmetic.
func tinyModel(seed uint64) files {
	random := rand.New(rand.NewPCG(seed, 0))
	header := map[string]any{"__metadata__": map[string]string{"format": "pt"}}
	var body []byte
	add := func(name string, shape ...int) {
		start, count := len(body), 1
		for _, side := range shape {
			count *= side
		}
		for range count {
			value := (random.Float32() - 0.5) / 4
			if strings.HasSuffix(name, "LayerNorm.weight") {
				value++
			}
			body = binary.LittleEndian.AppendUint32(body, math.Float32bits(value))
		}
		header[name] = map[string]any{"dtype": "F32", "shape": shape, "data_offsets": []int{start, len(body)}}
	}
	layer := func(name string, shape ...int) {
		add(name+".weight", shape...)
		add(name+".bias", shape[0])
	}
	add("embeddings.word_embeddings.weight", 7, 64)
	add("embeddings.position_embeddings.weight", 70, 64)
	add("embeddings.token_type_embeddings.weight", 2, 64)
	layer("embeddings.LayerNorm", 64)
	for i := range 2 {
		prefix := fmt.Sprintf("encoder.layer.%d.", i)
		for _, name := range []string{"self.query", "self.key", "self.value", "output.dense"} {
			layer(prefix+"attention."+name, 64, 64)
		}
		layer(prefix+"attention.output.LayerNorm", 64)
		layer(prefix+"intermediate.dense", 128, 64)
		layer(prefix+"output.dense", 64, 128)
		layer(prefix+"output.LayerNorm", 64)
	}
	head, _ := json.Marshal(header)
	weights := string(binary.LittleEndian.AppendUint64(nil, uint64(len(head)))) + string(head) + string(body)
	return files{"config.json": tinyConfig, "tokenizer.json": tinyTokenizer, "model.safetensors": weights}
}

func (f files) writeTo(t testing.TB, folder string) string {
	t.Helper()
	for name, content := range f {
		path := filepath.Join(folder, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(content), 0o644))
	}
	return folder
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
