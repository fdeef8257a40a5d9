package embed

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"toolcrib/internal/embed/bert"
	"toolcrib/internal/embed/tokenizer"
	"toolcrib/internal/flat"
)

// sample has a text on each line, for bert.Pack. What counts is a mix of
// lengths and scripts: the topics do not matter.
const sample = `
go
Weather
why
yes
us
blue
7
Paris
?
see also
open_ticket
send a message
Which train leaves first tomorrow?
Convert 12.5 miles to km, then round the result (default: 2 digits).
The committee met on Tuesday and agreed that the old bridge should be repaired before winter.
I'd like a recipe for dinner that doesn't need an oven. Can you suggest one?
user_id: string, the account to look up; see https://example.com/docs/v2
내일 아침 회의 일정을 알려줘
¿Dónde está la estación? 今日の天気 🙂`

// pack appends to data what loadPacked reads: the digest of the model's files,
// the compiled tokenizer and the quantized weights.
func (s source) pack(data []byte) ([]byte, error) {
	digest, err := s.digest()
	if err != nil {
		return nil, err
	}
	shape, err := s.readShape()
	if err != nil {
		return nil, err
	}
	if err := s.readPipeline(&shape); err != nil {
		return nil, err
	}
	data = flat.AppendValue(data, digest)

	compiledAt := len(data)
	spec, err := os.ReadFile(s.path(tokenizerFile))
	if err == nil {
		data, err = tokenizer.Compile(data, spec)
	}
	if err != nil {
		return nil, s.unusable(tokenizerFile, err)
	}
	tokens, err := tokenizer.Load(flat.NewReader(data[compiledAt:]))
	if err != nil {
		return nil, err
	}
	if tokens.Size() > shape.Vocabulary {
		return nil, s.unusable(tokenizerFile, fmt.Errorf("it has %d tokens, and the model only %d", tokens.Size(), shape.Vocabulary))
	}
	var texts bert.Texts
	for line := range strings.Lines(sample) {
		texts.Add(func(ids []int32) []int32 { return tokens.Encode(ids, line, shape.MaxTokens) })
	}

	weights, release, err := flat.Map(s.path(weightsFile))
	if err != nil {
		return nil, s.unusable(weightsFile, err)
	}
	data, err = bert.Pack(data, shape, weights, &texts)
	return data, errors.Join(s.unusable(weightsFile, err), release())
}

// digest identifies the content of the model's files, and checks the pinned ones.
func (s source) digest() (digest [sha256.Size]byte, err error) {
	var listing []byte
	for _, file := range s.files {
		sum, err := hashFile(s.path(file.Name))
		switch {
		case file.Optional && errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return digest, s.unusable(file.Name, err)
		case file.Digest != "" && file.Digest != sum:
			return digest, s.missing(file.Name, nil)
		}
		listing = fmt.Appendln(listing, file.Name, sum)
	}
	return sha256.Sum256(listing), nil
}

func hashFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)), err
}

// readPipeline applies sentence-transformers' own files. Without them a model
// is mean-pooled, as it is there.
func (s source) readPipeline(shape *bert.Config) error {
	files := map[string]gjson.Result{}
	for _, name := range []string{modulesFile, lengthFile, poolingFile} {
		data, err := os.ReadFile(s.path(name))
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return s.unusable(name, err)
		case !gjson.ValidBytes(data):
			return s.unusable(name, errors.New("it is not valid JSON"))
		}
		files[name] = gjson.ParseBytes(data)
	}

	for _, module := range files[modulesFile].Get("#.type").Array() {
		kind := module.Str[strings.LastIndex(module.Str, ".")+1:]
		if !slices.Contains([]string{"Transformer", "Pooling", "Normalize"}, kind) {
			return s.unusable(modulesFile, fmt.Errorf("its %s module is not supported", kind))
		}
	}
	if limit := files[lengthFile].Get("max_seq_length").Int(); limit > 2 {
		shape.MaxTokens = int(min(limit, int64(shape.Positions)))
	}
	var modes []string
	for key, value := range files[poolingFile].ForEach {
		if mode, ok := strings.CutPrefix(key.Str, "pooling_mode_"); ok && value.Bool() {
			modes = append(modes, mode)
		} else if key.Str == "pooling_mode" {
			modes = append(modes, value.String())
		}
	}
	switch mode := strings.Join(modes, " and "); mode {
	case "", "mean", "mean_tokens":
	case "cls", "cls_token":
		shape.PoolFirst = true
	default:
		return s.unusable(poolingFile, fmt.Errorf("it pools by %s, and only the mean or the first token is supported", mode))
	}
	return nil
}
