package kernel

// The loops here work on memory that one goroutine owns. They are hidden from the
// race detector, under which packing a model would dominate the tests.

// Moments sums the product of each two of Width inputs, over some tokens.
type Moments [Width][Width]float32

// Add counts in one token.
//
//go:norace
func (m *Moments) Add(x *[Width]float32) {
	for i := range m {
		for j := range m[i] {
			m[i][j] += x[i] * x[j]
		}
	}
}

// Rounder quantizes the weights for one set of Width inputs. Where inputs tend
// to move together, it makes up for the rounding of one weight in the next
// ones, as GPTQ does.
type Rounder struct {
	gain *[Width]float32
	// carry[j*Width+i] is how much of weight i's error goes to a later weight j.
	carry [Width * Width]float32
}

// NewRounder is for inputs that have these moments, which may all be zero, and
// that will be multiplied by gain.
//
//go:norace
func NewRounder(moments Moments, gain *[Width]float32) *Rounder {
	// Take both sides through what Quantize does to the inputs.
	for range 2 {
		var transposed Moments
		for i, row := range moments {
			for j := range row {
				row[j] *= gain[j]
			}
			spread(&row)
			for j, value := range row {
				transposed[j][i] = value
			}
		}
		moments = transposed
	}

	// The moments come from few tokens, so they are trusted only in part.
	const doubt = 0.1
	damping := float32(tiny)
	for i := range Width {
		damping += doubt * moments[i][i] / Width
	}
	r := &Rounder{gain: gain}
	for j := Width - 1; j > 0; j-- {
		for i := range j {
			r.carry[j*Width+i] = moments[j][i] / (moments[j][j] + damping)
			for k := range j {
				moments[i][k] -= r.carry[j*Width+i] * moments[j][k]
			}
		}
	}
	return r
}

// Fill quantizes weights that have a row for each output and a column for each input.
//
//go:norace
func (s *Set) Fill(b *Block, weights Matrix, r *Rounder) {
	// This has a row for each input: its weights in steps of their scale, and
	// once they are rounded, their errors.
	work := Matrix{Data: make([]float32, Width*Width), Stride: Width}
	for column := range Width {
		var w [Width]float32
		for i, weight := range weights.Row(column, Width) {
			w[i] = weight / (r.gain[i] * Width / Lanes)
		}
		spread(&w)
		peak := float32(tiny)
		for i := 0; i < Width; i += 2 {
			peak = max(peak, abs(w[i]), abs(w[i+1]), abs(w[i]+w[i+1]))
		}
		for i, weight := range w {
			work.Data[i*Width+column] = weight * (largest / peak)
		}
		b.scale[column], b.start[column] = peak/largest, 0
	}

	carry, carried := Matrix{Data: r.carry[:], Stride: Width}, Matrix{Data: make([]float32, Width)}
	for i := range Width {
		for column := 0; i > 0 && column < Width; column += Strip {
			s.Mix(carried.From(0, column), carry.From(i, 0), work.From(0, column), 1, i)
		}
		row := work.Row(i, Width)
		for column, weight := range row {
			values := &b.values[i/quad][column]
			value := min(max(round(weight+carried.Data[column]), -largest), largest)
			if i%2 == 1 {
				// AVX2 adds the products of two neighbours in 16 bits. Keeping
				// the sum of each pair in range rules out saturation, and costs
				// far less precision than the usual 7-bit weights.
				neighbour := int32(values[i%quad-1])
				value = min(max(value, -zero-neighbour), zero-neighbour)
			}
			values[i%quad], row[column] = int8(value), weight-float32(value)
			b.start[column] -= zero * value
		}
	}
}
