package bert

import (
	"bytes"
	"errors"
	"fmt"
	"math"

	"toolcrib/internal/embed/kernel"
	"toolcrib/internal/flat"
)

// Pack quantizes the bytes of a model.safetensors, and appends to data the form
// that Load reads. It runs the sample texts through a first, rougher packing,
// to learn which inputs of each layer tend to be large, and to move together.
func Pack(data []byte, config Config, weights []byte, sample *Texts) ([]byte, error) {
	file, err := parseSafetensors(weights)
	if err != nil {
		return nil, err
	}
	words, err := file.locate("embeddings.word_embeddings.weight", config.Vocabulary, config.Hidden)
	if err != nil {
		return nil, err
	}
	if config.Layers > len(file.tensors) {
		return nil, fmt.Errorf("it does not have the %d layers that config.json asks for", config.Layers)
	}
	p := packer{Model: newModel(config, bytes.NewReader(weights), words), file: file}
	if err := p.fill(); err != nil {
		return nil, err
	}
	if err := p.Run(sample, Pace{}, func(Output) {}); err != nil {
		return nil, err
	}
	if err := p.fill(); err != nil {
		return nil, err
	}

	data = flat.AppendValue(flat.AppendValue(data, config), words)
	p.each(
		func(values *[]float32) { data = flat.Append(data, *values) },
		func(blocks *[]kernel.Block) { data = flat.Append(data, *blocks) },
	)
	return data, nil
}

// packer keeps the first error, and does nothing after it.
type packer struct {
	*Model
	file   *safetensors
	matrix []float32
	err    error
}

func (p *packer) read(dst []float32, name string, shape ...int) []float32 {
	if p.err == nil {
		dst, p.err = p.file.read(dst, name, shape...)
	}
	return dst
}

func (p *packer) fill() error {
	positions := p.read(nil, "embeddings.position_embeddings.weight", p.Positions, p.Hidden)
	types := p.read(nil, "embeddings.token_type_embeddings.weight", p.TokenTypes, p.Hidden)
	if p.err != nil {
		return p.err
	}
	if p.MaxTokens < 2 || p.MaxTokens > p.Positions {
		return errors.New("its positions do not cover its longest text")
	}
	p.positions = positions[:p.MaxTokens*p.Hidden]
	for i := range p.positions {
		p.positions[i] += types[i%p.Hidden]
	}
	p.first = p.readNorm("embeddings.")

	for i := range p.layers {
		l, name := &p.layers[i], fmt.Sprintf("encoder.layer.%d.", i)
		self := name + "attention.self."
		p.fillLinear(&l.project, p.Hidden, p.Hidden, self+"query", self+"key", self+"value")
		p.fillLinear(&l.merge, p.Hidden, p.Hidden, name+"attention.output.dense")
		p.fillLinear(&l.expand, p.Hidden, p.Intermediate, name+"intermediate.dense")
		p.fillLinear(&l.contract, p.Intermediate, p.Hidden, name+"output.dense")
		l.afterAttention, l.afterFeedForward = p.readNorm(name+"attention.output."), p.readNorm(name+"output.")
	}
	return p.err
}

func (p *packer) readNorm(prefix string) norm {
	return norm{gain: p.read(nil, prefix+"LayerNorm.weight", p.Hidden), shift: p.read(nil, prefix+"LayerNorm.bias", p.Hidden)}
}

// fillLinear packs the named layers, which share their input, as one.
func (p *packer) fillLinear(l *linear, inputs, outputs int, names ...string) {
	p.matrix, l.bias = p.matrix[:0], nil
	for _, name := range names {
		p.matrix = p.read(p.matrix, name+".weight", outputs, inputs)
		l.bias = p.read(l.bias, name+".bias", outputs)
	}
	if p.err != nil {
		return
	}
	weights := kernel.Matrix{Data: p.matrix, Stride: inputs}
	if l.moments == nil {
		l.moments = make([]kernel.Moments, inputs/kernel.Width)
		l.blocks = make([]kernel.Block, len(p.matrix)/(kernel.Width*kernel.Width))
	}
	l.gain = balance(weights, l.moments)
	if len(names) > 1 {
		// Attention divides its scores by the root of the head's size, and the
		// softmax kernel works in base 2. The queries take both factors here.
		factor := float32(math.Log2E / math.Sqrt(float64(p.headSize())))
		scale(p.matrix[:outputs*inputs], factor)
		scale(l.bias[:outputs], factor)
	}
	across := len(l.moments)
	for group := range across {
		input := group * kernel.Width
		rounder := kernel.NewRounder(l.moments[group], (*[kernel.Width]float32)(l.gain[input:]))
		for i := group; i < len(l.blocks); i += across {
			p.kernels.Fill(&l.blocks[i], weights.From(i/across*kernel.Width, input), rounder)
		}
	}
}

// balance gives each input the gain that makes it and its weights equally
// large, which is where the sum of their rounding errors is least.
func balance(weights kernel.Matrix, moments []kernel.Moments) []float32 {
	gain, energy := make([]float32, weights.Stride), make([]float32, weights.Stride)
	for i := range energy {
		energy[i] = moments[i/kernel.Width][i%kernel.Width][i%kernel.Width]
	}
	for row := range len(weights.Data) / weights.Stride {
		for i, weight := range weights.Row(row, len(gain)) {
			gain[i] += weight * weight
		}
	}
	// An input that the sample left quiet may be loud in another text.
	weightFloor, energyFloor := mean(gain)/1000, mean(energy)/10
	for i := range gain {
		const never0 = 1e-12
		gain[i] = float32(math.Pow(float64(gain[i]+weightFloor+never0)/float64(energy[i]+energyFloor+never0), 0.25))
	}
	return gain
}

func mean(values []float32) (sum float32) {
	for _, value := range values {
		sum += value
	}
	return sum / float32(len(values))
}

func scale(values []float32, factor float32) {
	for i := range values {
		values[i] *= factor
	}
}
