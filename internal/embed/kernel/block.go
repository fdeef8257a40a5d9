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

// Remainder sets g to what it failed to hold of the values that it was
// quantized from. Multiplying by both gives the precision of 16 bits.
func (g *Group) Remainder(src []float32, gain *[Width]float32) {
	x := prepare(src, gain)
	for i, value := range g.values {
		x[i] -= (float32(value) - zero) * g.scale
	}
	g.set(&x)
}

func prepare(src []float32, gain *[Width]float32) (x [Width]float32) {
	for i, value := range src[:Width] {
		x[i] = value * gain[i]
	}
	spread(&x)
	return x
}

func (g *Group) set(x *[Width]float32) {
	peak := float32(tiny)
	for _, value := range x {
		if abs(value) > peak {
			peak = abs(value)
		}
	}
	inverse := largest / peak
	for i, value := range x {
		g.values[i] = uint8(round(value*inverse) + zero)
	}
	g.scale = peak / largest
}

// Block is Width × Width weights in 8 bits each, in the order that the kernels
// read them. It stays in the first-level cache while the tokens pass over it.
type Block struct {
	values [Width / quad][Width][quad]int8
	scale  [Width]float32
	// start is where each column's sum begins, so as to cancel the activations' zero.
	start [Width]int32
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
