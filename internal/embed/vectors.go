package embed

import (
	"math"
	"runtime"
	"sync"

	"toolcrib/internal/embed/kernel"
)

// bytesPerCore is the least of stored vectors that is worth waking a core for.
const bytesPerCore = 2 << 20

// Quantize writes vector to dst in a byte a value. Each is to be multiplied by scale.
func Quantize(dst []int8, vector []float32) (scale float32) {
	peak, _ := magnitudes(vector)
	if peak == 0 {
		clear(dst[:len(vector)])
		return 0
	}
	for i, x := range vector {
		dst[i] = int8(math.Round(float64(x) / peak * math.MaxInt8))
	}
	return float32(peak / math.MaxInt8)
}

// Scores sets out[i] to the dot product of query with stored vector i: their
// cosine, if both are unit vectors. Vectors has Quantize's outputs end to end,
// and scales what it returned for each.
func Scores(out, query []float32, vectors []int8, scales []float32) {
	size := len(query)
	peak, sum := magnitudes(query)
	if peak == 0 {
		clear(out)
		return
	}
	// The query gets 16 bits, or as many as keep a sum within 32 with room for rounding.
	step := max(peak/math.MaxInt16, sum*(math.MaxInt8+1)/(math.MaxInt32/2))
	wide := make([]int16, (size+kernel.Strip-1)/kernel.Strip*kernel.Strip)
	for i, x := range query {
		wide[i] = int16(math.Round(float64(x) / step))
	}
	score := func(from, to int) {
		kernel.Best().Dots(out[from:to], wide, vectors[from*size:], size)
		for i := from; i < to; i++ {
			out[i] *= scales[i] * float32(step)
		}
	}

	parts := max(1, min(runtime.GOMAXPROCS(0), len(out)*size/bytesPerCore))
	var others sync.WaitGroup
	for part := 1; part < parts; part++ {
		others.Go(func() { score(len(out)*part/parts, len(out)*(part+1)/parts) })
	}
	score(0, len(out)/parts)
	others.Wait()
}

// magnitudes gives the largest absolute value, and the sum of them all.
func magnitudes(vector []float32) (peak, sum float64) {
	for _, x := range vector {
		magnitude := math.Abs(float64(x))
		peak, sum = max(peak, magnitude), sum+magnitude
	}
	return peak, sum
}

// normalize gives vector unit length, unless it is all zeros.
func normalize(vector []float32) {
	var squares float64
	for _, x := range vector {
		squares += float64(x) * float64(x)
	}
	if squares == 0 {
		return
	}
	factor := 1 / math.Sqrt(squares)
	for i, x := range vector {
		vector[i] = float32(float64(x) * factor)
	}
}
