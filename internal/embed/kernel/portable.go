package kernel

import (
	"math"
	"slices"
)

// portable is the definition that the other sets are compared with.
func portable() *Set {
	return &Set{
		Name:     "portable",
		quantize: quantizeGo, multiply: multiplyGo, mix: mixGo,
		softmax: softmaxGo, gelu: geluGo, norm: normGo, dots: dotsGo,
	}
}

func quantizeGo(dst []Group, src Matrix, gain *[Width]float32) {
	for row := range dst {
		x := prepare(src.Row(row, Width), gain)
		dst[row].set(&x)
	}
}

func multiplyGo(out Matrix, in []Group, weights *Block) {
	for row := range in {
		sums := weights.start
		for step := range weights.values {
			x := in[row].values[step*quad:][:quad]
			x0, x1, x2, x3 := int32(x[0]), int32(x[1]), int32(x[2]), int32(x[3])
			for column := range sums {
				w := &weights.values[step][column]
				sums[column] += x0*int32(w[0]) + x1*int32(w[1]) + x2*int32(w[2]) + x3*int32(w[3])
			}
		}
		result := out.Row(row, Width)
		for column, sum := range sums {
			result[column] += float32(sum) * weights.scale[column] * in[row].scale
		}
	}
}

func mixGo(out, a, b Matrix, rows, depth int) {
	for row := range rows {
		result := out.Row(row, Strip)
		clear(result)
		for k, factor := range a.Row(row, depth) {
			for column, value := range b.Row(k, Strip) {
				result[column] += factor * value
			}
		}
	}
}

func softmaxGo(x []float32) {
	peak, sum := slices.Max(x), float32(0)
	for i := range x {
		x[i] = float32(math.Exp2(float64(x[i] - peak)))
		sum += x[i]
	}
	for i := range x {
		x[i] /= sum
	}
}

func geluGo(x []float32) {
	for i, value := range x {
		x[i] = value * float32(1+math.Erf(float64(value)/math.Sqrt2)) / 2
	}
}

func normGo(x, bias, gain, shift []float32, epsilon float32) {
	var mean, variance float32
	for i := range x {
		x[i] += bias[i]
		mean += x[i]
	}
	mean /= float32(len(x))
	for _, value := range x {
		variance += (value - mean) * (value - mean)
	}
	inverse := float32(1 / math.Sqrt(float64(variance/float32(len(x))+epsilon)))
	for i := range x {
		x[i] = (x[i]-mean)*inverse*gain[i] + shift[i]
	}
}

func dotsGo(out []float32, query []int16, vectors []int8, stride int) {
	for row := range out {
		var sum int32
		for i, value := range vectors[row*stride:][:stride] {
			sum += int32(query[i]) * int32(value)
		}
		out[row] = float32(sum)
	}
}
