// Package kernel holds the arithmetic of the sentence encoder, once in plain
// Go and once for each family of vector instructions.
package kernel

import "sync"

const (
	// Width is the side of a Block, and the number of values that share a scale.
	Width = 64
	// Strip is the number of columns that Mix computes.
	Strip = 32
	// Lanes divides the length of every row given to Softmax, GELU and Norm.
	Lanes = 8
)

// Matrix is rows of numbers whose starts are Stride apart.
type Matrix struct {
	Data   []float32
	Stride int
}

// From gives the part of m from a row and a column on.
func (m Matrix) From(row, column int) Matrix {
	return Matrix{Data: m.Data[row*m.Stride+column:], Stride: m.Stride}
}

// Row gives the first n values of a row.
func (m Matrix) Row(row, n int) []float32 { return m.Data[row*m.Stride:][:n] }

// mustHold panics where assembly would run past the end of m.
func (m Matrix) mustHold(rows, columns int) { _ = m.Data[(rows-1)*m.Stride+columns-1] }

// Set is one implementation of every operation. Its methods check the bounds,
// which assembly does not, and refuse empty input.
type Set struct {
	Name string

	quantize func(dst []Group, src Matrix, gain *[Width]float32)
	multiply func(out Matrix, in []Group, weights *Block)
	mix      func(out, a, b Matrix, rows, depth int)
	softmax  func(x []float32)
	gelu     func(x []float32)
	norm     func(x, bias, gain, shift []float32, epsilon float32)
	dots     func(out []float32, query []int16, vectors []int8, stride int)
}

// Best gives the fastest set that this CPU runs correctly.
var Best = sync.OnceValue(func() *Set { return firstCorrect(accelerated()) })

// firstCorrect does not trust a CPU's feature flags alone: emulators and
// hypervisors get them wrong, and a faulty kernel would spoil searches silently.
func firstCorrect(sets []*Set) *Set {
	for _, set := range sets {
		if set.compare(1, 5) == nil {
			return set
		}
	}
	return portable()
}

// Quantize turns the first Width values of each row of src into a Group.
// Gain must be the one that the weights' Block was filled with.
func (s *Set) Quantize(dst []Group, src Matrix, gain *[Width]float32) {
	_ = dst[0]
	src.mustHold(len(dst), Width)
	s.quantize(dst, src, gain)
}

// Multiply adds in × weights to the first Width columns of out.
func (s *Set) Multiply(out Matrix, in []Group, weights *Block) {
	_ = in[0]
	out.mustHold(len(in), Width)
	s.multiply(out, in, weights)
}

// Mix sets out (rows × Strip) to a (rows × depth) × b (depth × Strip).
func (s *Set) Mix(out, a, b Matrix, rows, depth int) {
	out.mustHold(rows, Strip)
	a.mustHold(rows, depth)
	b.mustHold(depth, Strip)
	s.mix(out, a, b, rows, depth)
}

// Softmax replaces each value by its share of the sum of 2 to the power of each.
func (s *Set) Softmax(x []float32) { s.softmax(wholeLanes(x)) }

// GELU applies the Gaussian error linear unit to each value.
func (s *Set) GELU(x []float32) { s.gelu(wholeLanes(x)) }

// Norm sets x to the layer normalization of x + bias.
func (s *Set) Norm(x, bias, gain, shift []float32, epsilon float32) {
	s.norm(wholeLanes(x), bias[:len(x)], gain[:len(x)], shift[:len(x)], epsilon)
}

// Dots sets out[i] to the dot product of query and the vector that starts at
// i × stride. The query is padded with zeros to a multiple of Strip, and small
// enough that the sums fit in 32 bits.
func (s *Set) Dots(out []float32, query []int16, vectors []int8, stride int) {
	// The padding reads into the next vector, which the last ones do not have.
	safe := 0
	if len(vectors) >= len(query) && len(query)%Strip == 0 {
		safe = min(len(out), (len(vectors)-len(query))/stride+1)
	}
	if safe > 0 {
		s.dots(out[:safe], query, vectors, stride)
	}
	dotsGo(out[safe:], query, vectors[safe*stride:], stride)
}

func wholeLanes(x []float32) []float32 {
	if len(x) == 0 || len(x)%Lanes != 0 {
		panic("kernel: a row's length must be a multiple of Lanes")
	}
	return x
}
