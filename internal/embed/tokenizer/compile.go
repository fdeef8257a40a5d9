package tokenizer

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"toolcrib/internal/flat"
)

// Compile appends to data the form of a tokenizer.json that Load reads. It
// refuses a pipeline that Encode would not reproduce.
func Compile(data, tokenizerJSON []byte) ([]byte, error) {
	if !gjson.ValidBytes(tokenizerJSON) {
		return nil, errors.New("it is not valid JSON")
	}
	var t Tokenizer
	spec := gjson.ParseBytes(tokenizerJSON)
	readModel := t.readWordPiece
	if spec.Get("model.vocab").IsArray() { // older files do not name their model's type
		readModel = t.readUnigram
	}
	pieces, err := readModel(spec)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(t.readFrame(spec.Get("post_processor")), t.readLiterals(spec.Get("added_tokens"))); err != nil {
		return nil, err
	}
	t.pieces, t.readsCJK = newVocabulary(pieces), coversCJK(pieces)
	for _, piece := range pieces {
		t.longestPiece = max(t.longestPiece, int32(len(piece)))
	}

	data = t.pieces.appendTo(flat.AppendValue(data, t.settings))
	data = t.literalTexts.appendTo(flat.Append(data, t.literals))
	data = flat.Append(data, t.scores)
	return flat.Append(flat.Append(data, t.charsMap.trie), t.charsMap.replacements), nil
}

// expect takes pairs of a path in spec and the only value supported there.
func expect(spec gjson.Result, pairs ...string) error {
	for pair := range slices.Chunk(pairs, 2) {
		if got := spec.Get(pair[0]).String(); got != pair[1] {
			return fmt.Errorf("its %s is %q, and only %q is supported", pair[0], got, pair[1])
		}
	}
	return nil
}

func (t *Tokenizer) readWordPiece(spec gjson.Result) ([]string, error) {
	err := expect(spec, "normalizer.type", "BertNormalizer", "pre_tokenizer.type", "BertPreTokenizer",
		"model.continuing_subword_prefix", continuation)
	if err != nil {
		return nil, err
	}
	normalizer, model := spec.Get("normalizer"), spec.Get("model")
	t.cleanText, t.padChinese = normalizer.Get("clean_text").Bool(), normalizer.Get("handle_chinese_chars").Bool()
	t.lowercase = normalizer.Get("lowercase").Bool()
	strip := normalizer.Get("strip_accents")
	t.stripAccents = strip.Bool() || strip.Type == gjson.Null && t.lowercase
	t.maxWordChars = int32(model.Get("max_input_chars_per_word").Int())

	ids := model.Get("vocab").Map()
	pieces := make([]string, len(ids))
	for piece, id := range ids {
		if id.Int() < 0 || id.Int() >= int64(len(pieces)) {
			return nil, fmt.Errorf("the id of %q is outside its vocabulary", piece)
		}
		pieces[id.Int()] = piece
	}
	if t.unknown = int32(slices.Index(pieces, model.Get("unk_token").String())); t.unknown < 0 {
		return nil, errors.New("its vocabulary has no unknown token")
	}
	return pieces, nil
}

func (t *Tokenizer) readUnigram(spec gjson.Result) ([]string, error) {
	const steps = "pre_tokenizer.pretokenizers."
	err := expect(spec, "normalizer.type", "Precompiled", "pre_tokenizer.type", "Sequence", steps+"#", "2",
		steps+"0.type", "WhitespaceSplit", steps+"1.type", "Metaspace", steps+"1.replacement", wordStart)
	if err != nil {
		return nil, err
	}
	metaspace, model := spec.Get(steps+"1"), spec.Get("model")
	marksEveryWord := metaspace.Get("add_prefix_space").Bool() || metaspace.Get("prepend_scheme").String() == "always"
	if !marksEveryWord || metaspace.Get("split").Type == gjson.False || model.Get("byte_fallback").Bool() {
		return nil, errors.New("its Unigram options are not XLM-RoBERTa's, the only ones supported")
	}
	table, err := base64.StdEncoding.DecodeString(spec.Get("normalizer.precompiled_charsmap").String())
	if err != nil {
		return nil, fmt.Errorf("its precompiled normalizer is damaged: %w", err)
	}
	if t.charsMap, err = parseCharsMap(table); err != nil {
		return nil, err
	}

	var pieces []string
	for _, pair := range model.Get("vocab").ForEach {
		pieces, t.scores = append(pieces, pair.Get("0").String()), append(t.scores, pair.Get("1").Float())
	}
	unknown := model.Get("unk_id")
	if unknown.Type != gjson.Number || unknown.Int() < 0 || unknown.Int() >= int64(len(pieces)) {
		return nil, errors.New("its vocabulary has no unknown token")
	}
	const unknownPenalty = 10
	t.unigram, t.unknown, t.unknownScore = true, int32(unknown.Int()), slices.Min(t.scores)-unknownPenalty
	return pieces, nil
}

// readFrame finds the tokens that go before and after every text.
func (t *Tokenizer) readFrame(processor gjson.Result) error {
	first, last := processor.Get("cls.1"), processor.Get("sep.1")
	if template := processor.Get("single").Array(); len(template) == 3 {
		special := processor.Get("special_tokens").Map()
		first = special[template[0].Get("SpecialToken.id").String()].Get("ids.0")
		last = special[template[2].Get("SpecialToken.id").String()].Get("ids.0")
	}
	t.first, t.last = int32(first.Int()), int32(last.Int())
	if !first.Exists() || !last.Exists() || t.first < 0 || t.last < 0 {
		return errors.New("its post_processor does not put one token before a text and one after")
	}
	return nil
}

func (t *Tokenizer) readLiterals(added gjson.Result) error {
	var texts []string
	for _, token := range added.Array() {
		text, id := token.Get("content").String(), int32(token.Get("id").Int())
		ordinaryWord := token.Get("single_word").Bool() || token.Get("normalized").Bool() && !token.Get("special").Bool()
		if text == "" || id < 0 || ordinaryWord {
			return fmt.Errorf("its added token %q is not a special token, the only sort supported", text)
		}
		texts = append(texts, text)
		t.literals = append(t.literals, literal{id: id, trimLeft: token.Get("lstrip").Bool(), trimRight: token.Get("rstrip").Bool()})
	}
	t.literalTexts = newVocabulary(texts)
	return nil
}

// coversCJK tells a vocabulary made for these scripts from English BERT's,
// which has some hundreds of their characters.
func coversCJK(pieces []string) bool {
	const enough = 3000
	isCJK := func(r rune) bool {
		return unicode.In(r, unicode.Han, unicode.Hangul, unicode.Hiragana, unicode.Katakana)
	}
	count := 0
	for _, piece := range pieces {
		if strings.ContainsFunc(piece, isCJK) {
			count++
		}
	}
	return count >= enough
}
