// Package bert runs a BERT encoder on 8-bit weights and pools its output into
// one vector for each text.
package bert

import (
	"encoding/json"
	"errors"
	"fmt"

	"toolcrib/internal/embed/kernel"
)

// Config is a model's shape, as its config.json gives it.
type Config struct {
	Hidden       int     `json:"hidden_size"`
	Intermediate int     `json:"intermediate_size"`
	Heads        int     `json:"num_attention_heads"`
	Layers       int     `json:"num_hidden_layers"`
	Vocabulary   int     `json:"vocab_size"`
	Positions    int     `json:"max_position_embeddings"`
	TokenTypes   int     `json:"type_vocab_size"`
	Epsilon      float32 `json:"layer_norm_eps"`

	// MaxTokens is the longest text, at most Positions.
	MaxTokens int `json:"-"`
	// PoolFirst takes the first token's vector in place of the mean of all.
	PoolFirst bool `json:"-"`
}

// ParseConfig reads a config.json, and refuses a model that this package cannot run.
func ParseConfig(data []byte) (Config, error) {
	file := struct {
		Config
		Type       string `json:"model_type"`
		Activation string `json:"hidden_act"`
		Position   string `json:"position_embedding_type"`
	}{Config: Config{TokenTypes: 2, Epsilon: 1e-12}, Activation: "gelu", Position: "absolute"}
	if err := json.Unmarshal(data, &file); err != nil {
		return Config{}, err
	}
	c := file.Config
	c.MaxTokens = c.Positions
	switch {
	case file.Type != "bert":
		return c, fmt.Errorf("its model_type is %q, and only \"bert\" is supported", file.Type)
	case file.Activation != "gelu" || file.Position != "absolute":
		return c, fmt.Errorf("it uses %s and %s positions, and only gelu and absolute ones are supported", file.Activation, file.Position)
	case min(c.Hidden, c.Intermediate, c.Heads, c.Layers, c.Vocabulary, c.TokenTypes, c.Positions-2) <= 0:
		return c, errors.New("one of its sizes is missing or too small")
	case c.Hidden%kernel.Width != 0 || c.Intermediate%kernel.Width != 0 || c.Hidden%c.Heads != 0 || c.headSize()%kernel.Strip != 0:
		return c, fmt.Errorf("its layers' widths must be multiples of %d, and its heads' of %d", kernel.Width, kernel.Strip)
	}
	return c, nil
}

func (c *Config) headSize() int { return c.Hidden / c.Heads }
