package bert

import (
	"io"

	"toolcrib/internal/embed/kernel"
	"toolcrib/internal/flat"
)

// Model is safe for concurrent use.
type Model struct {
	Config
	// The word embeddings are most of a model, and a text needs a few rows of
	// them. Reading those from the file keeps the rest out of resident memory.
	weights io.ReaderAt
	words   location

	positions []float32 // with the embedding of token type 0 added
	first     norm
	layers    []layer

	kernels        *kernel.Set
	activationPool pool[activations]
	scratchPool    pool[scratch]
}

type layer struct {
	// project gives queries, keys and values side by side.
	project, merge, expand, contract linear
	afterAttention, afterFeedForward norm
}

func (l *layer) linears() []*linear { return []*linear{&l.project, &l.merge, &l.expand, &l.contract} }

type norm struct{ gain, shift []float32 }

// linear is a fully connected layer.
type linear struct {
	// gain multiplies each input before it is quantized.
	gain []float32
	bias []float32
	// blocks has, for each kernel.Width outputs, a block for each kernel.Width inputs.
	blocks []kernel.Block
	// moments, only while packing, describe each kernel.Width inputs.
	moments []kernel.Moments
}

// each visits every array of the model, in the order in which they are packed.
func (m *Model) each(floats func(*[]float32), blocks func(*[]kernel.Block)) {
	norms := []*norm{&m.first}
	floats(&m.positions)
	for i := range m.layers {
		norms = append(norms, &m.layers[i].afterAttention, &m.layers[i].afterFeedForward)
		for _, l := range m.layers[i].linears() {
			floats(&l.gain)
			floats(&l.bias)
			blocks(&l.blocks)
		}
	}
	for _, n := range norms {
		floats(&n.gain)
		floats(&n.shift)
	}
}

func newModel(config Config, weights io.ReaderAt, words location) *Model {
	m := &Model{Config: config, weights: weights, words: words, layers: make([]layer, config.Layers), kernels: kernel.Best()}
	m.activationPool.extra.New = func() any { return new(activations) }
	m.scratchPool.extra.New = func() any { return newScratch(&m.Config) }
	return m
}

// Load reads what Pack wrote. The model goes on using the reader's bytes, and
// weights, which is the safetensors file that it was packed from.
func Load(r *flat.Reader, weights io.ReaderAt) (*Model, error) {
	m := newModel(flat.TakeValue[Config](r), weights, flat.TakeValue[location](r))
	m.each(
		func(values *[]float32) { *values = flat.Take[float32](r) },
		func(blocks *[]kernel.Block) { *blocks = flat.Take[kernel.Block](r) },
	)
	return m, r.Err()
}
