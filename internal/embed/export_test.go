package embed

// Tokenize gives the ids that a built-in encoder runs for text.
func Tokenize(e Encoder, text string) []int32 {
	return e.(*local).tokens.Encode(nil, text, e.(*local).model.MaxTokens)
}

var Normalize = normalize
