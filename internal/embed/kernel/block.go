package kernel

import "math"

const (
	// quad is how many neighbouring inputs a dot-product instruction takes at once.
	quad = 4
	// zero is the byte for an activation of 0: x86 multiplies unsigned by signed bytes.
	zero = 128
	// largest is the greatest magnitude of a quantized value.
	largest = 127
	// tiny keeps the scale of an all-zero group from dividing by zero.
	tiny = 1e-20
)

// Group is Width activations of one token, in 8 bits each.
type Group struct {
	values [Width]uint8
	scale  float32
}

// Block is Width × Width weights in 8 bits each, in the order that the kernels
// read them. It stays in the first-level cache while the tokens pass over it.
type Block struct {
	values [Width / quad][Width][quad]int8
	scale  [Width]float32
	// start is where each column's sum begins, so as to cancel the activations' zero.
	start [Width]int32
}

// Fill quantizes weights that have a row for each output and a column for each
// input. Activations will be multiplied by gain, so the weights are divided by it.
func (b *Block) Fill(weights Matrix, gain *[Width]float32) {
	for column := range Width {
		var w [Width]float32
		for i, weight := range weights.Row(column, Width) {
			w[i] = weight / (gain[i] * Width / Lanes)
		}
		spread(&w)

		// AVX2 adds the products of two neighbours in 16 bits. Keeping the sum
		// of each pair in range rules out saturation, and costs far less
		// precision than the usual 7-bit weights.
		peak := float32(tiny)
		for i := 0; i < Width; i += 2 {
			peak = max(peak, abs(w[i]), abs(w[i+1]), abs(w[i]+w[i+1]))
		}
		inverse, sum := largest/peak, int32(0)
		for i, weight := range w {
			value := round(weight * inverse)
			b.values[i/quad][column][i%quad] = int8(value)
			sum += value
		}
		b.scale[column], b.start[column] = peak/largest, -zero*sum
	}
}

// spread applies a Hadamard transform to each set of values that are Lanes
// apart. Done to both sides, it keeps a dot product (times Width/Lanes) and
// shares each outlier among eight values, so that it no longer sets the scale.
func spread(x *[Width]float32) {
	for step := Lanes; step < Width; step *= 2 {
		for base := 0; base < Width; base += 2 * step {
			for i := base; i < base+step; i++ {
				x[i], x[i+step] = x[i]+x[i+step], x[i]-x[i+step]
			}
		}
	}
}

func abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }

func round(x float32) int32 { return int32(math.RoundToEven(float64(x))) }
