package kernel

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

// compare runs every operation on random input of some rows, and reports the
// first on which s differs from the portable set.
func (s *Set) compare(seed uint64, rows int) error {
	got, want := s.sample(seed, rows), portable().sample(seed, rows)
	for i, outcome := range want {
		for j, value := range outcome.values {
			// Written so that NaN fails too.
			if !(abs(got[i].values[j]-value) <= outcome.tolerance*max(1, abs(value))) {
				return fmt.Errorf("%s %s: value %d is %g, want %g", s.Name, outcome.name, j, got[i].values[j], value)
			}
		}
	}
	return nil
}

type outcome struct {
	name      string
	values    []float32
	tolerance float32
}

// sample gives whole matrices, margins included, so a write out of place shows too.
func (s *Set) sample(seed uint64, rows int) []outcome {
	const stride, near = Width + Lanes, 1e-4
	random := rand.New(rand.NewPCG(seed, 0))
	noise := func(rows int, spread float32) Matrix {
		m := Matrix{Data: make([]float32, rows*stride), Stride: stride}
		for i := range m.Data {
			m.Data[i] = (2*random.Float32() - 1) * spread
		}
		return m
	}

	input, gain, groups := noise(rows, 3), (*[Width]float32)(noise(1, 2).Data), make([]Group, rows)
	s.Quantize(groups, input, gain)
	var restored []float32
	for _, group := range groups {
		for _, value := range group.values {
			restored = append(restored, (float32(value)-zero)*group.scale/100)
		}
	}

	var block Block
	portable().Fill(&block, noise(Width, 1), &Rounder{gain: (*[Width]float32)(slices.Repeat([]float32{1}, Width))})
	quantizeGo(groups, input, gain)
	product := noise(rows+1, 1)
	s.Multiply(product, groups, &block)

	mixed := noise(rows+1, 1)
	s.Mix(mixed, noise(rows, 1), noise(Strip, 1), rows, min(rows+2, Strip))

	shares, activated, normal := noise(rows, 50).Data, noise(rows, 7).Data, noise(rows, 4).Data
	s.Softmax(shares)
	s.GELU(activated)
	s.Norm(normal, noise(rows, 1).Data, noise(rows, 2).Data, noise(rows, 1).Data, 0.01)

	query, vectors, dots := make([]int16, Width), make([]int8, rows*(Width-3)), make([]float32, rows)
	for i := range Width - 3 {
		query[i] = int16(random.Int())
	}
	for i := range vectors {
		vectors[i] = int8(random.Int())
	}
	s.Dots(dots, query, vectors, Width-3)

	return []outcome{
		{"quantize", restored, 0.004}, // a tie may round one step the other way
		{"multiply", product.Data, near},
		{"mix", mixed.Data, near},
		{"softmax", shares, near},
		{"gelu", activated, near},
		{"norm", normal, near},
		{"dots", dots, 0},
	}
}
