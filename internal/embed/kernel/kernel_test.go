package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func allSets() []*Set { return append(accelerated(), portable()) }

func TestSetsMatchPortable(t *testing.T) {
	for _, set := range accelerated() {
		t.Run(set.Name, func(t *testing.T) {
			for rows := 1; rows <= 40; rows++ {
				if err := set.compare(uint64(rows), rows); err != nil {
					t.Fatalf("%d rows: %v", rows, err)
				}
			}
		})
	}
}

func TestBestIsTheFastestSet(t *testing.T) {
	if got, want := Best().Name, allSets()[0].Name; got != want {
		t.Errorf("Best is %s, want %s", got, want)
	}
}

func TestFaultySetIsPassedOver(t *testing.T) {
	faulty, sound := portable(), portable()
	faulty.multiply = func(out Matrix, in []Group, weights *Block) { multiplyGo(out, in[:len(in)-1], weights) }
	if firstCorrect([]*Set{faulty, sound}) != sound {
		t.Error("a set that skips the last row was chosen")
	}
}

func randomMatrix(random *rand.Rand, rows int) Matrix {
	m := Matrix{Data: make([]float32, rows*Width), Stride: Width}
	for i := range m.Data {
		m.Data[i] = float32(random.NormFloat64())
	}
	return m
}

func TestProductIsNearFloat(t *testing.T) {
	const rows = 7
	random := rand.New(rand.NewPCG(1, 2))
	input, weights := randomMatrix(random, rows), randomMatrix(random, Width)
	clear(input.Row(0, Width))
	var gain [Width]float32
	for i := range gain {
		gain[i] = 0.7 + random.Float32()/2
	}
	var block Block
	Best().Fill(&block, weights, NewRounder(Moments{}, &gain))

	for _, set := range allSets() {
		groups, out := make([]Group, rows), Matrix{Data: make([]float32, rows*Width), Stride: Width}
		set.Quantize(groups, input, &gain)
		set.Multiply(out, groups, &block)
		var noise, signal float64
		for i, got := range out.Data {
			var want float32
			for k, x := range input.Row(i/Width, Width) {
				want += x * weights.Row(i%Width, Width)[k]
			}
			noise, signal = noise+float64((got-want)*(got-want)), signal+float64(want*want)
		}
		if relative := math.Sqrt(noise / signal); !(relative < 0.012) {
			t.Errorf("%s: relative error %.4f", set.Name, relative)
		}
	}
}

func TestMomentsReduceTheError(t *testing.T) {
	// Tokens that are all alike are the clearest case of inputs that move together.
	random := rand.New(rand.NewPCG(3, 4))
	input, weights := randomMatrix(random, 1), randomMatrix(random, Width)
	gain := (*[Width]float32)(slices.Repeat([]float32{1}, Width))
	noise := func(moments Moments) (sum float32) {
		var block Block
		Best().Fill(&block, weights, NewRounder(moments, gain))
		for column := range Width {
			var difference float32
			for i, x := range prepare(input.Data, gain) {
				difference += x*float32(block.values[i/quad][column][i%quad])*block.scale[column] - input.Data[i]*weights.Row(column, Width)[i]
			}
			sum += difference * difference
		}
		return sum
	}
	var moments Moments
	moments.Add((*[Width]float32)(input.Data))
	if with, without := noise(moments), noise(Moments{}); !(with < without/4) {
		t.Errorf("squared error %g with the moments, %g without", with, without)
	}
}

func TestExtremesDoNotSaturate(t *testing.T) {
	// These weights spread to equal values, and the activations are all at their largest.
	weights := Matrix{Data: make([]float32, Width*Width), Stride: Width}
	for column := range Width {
		copy(weights.Row(column, Lanes), slices.Repeat([]float32{float32(column%2*2 - 1)}, Lanes))
	}
	var block Block
	Best().Fill(&block, weights, NewRounder(Moments{}, (*[Width]float32)(slices.Repeat([]float32{1}, Width))))
	in := []Group{{values: [Width]uint8(slices.Repeat([]uint8{255}, Width)), scale: 1}}

	want := make([]float32, Width)
	multiplyGo(Matrix{Data: want}, in, &block)
	for _, set := range accelerated() {
		got := make([]float32, Width)
		if set.Multiply(Matrix{Data: got}, in, &block); !slices.Equal(got, want) {
			t.Errorf("%s gives %v, want %v", set.Name, got[:2], want[:2])
		}
	}
}

func BenchmarkMultiply(b *testing.B) {
	const rows = 32
	for _, set := range allSets() {
		b.Run(set.Name, func(b *testing.B) {
			out, in, block := Matrix{Data: make([]float32, rows*Width), Stride: Width}, make([]Group, rows), new(Block)
			for b.Loop() {
				set.Multiply(out, in, block)
			}
			b.ReportMetric(float64(b.N)*rows*Width*Width/float64(b.Elapsed().Nanoseconds()), "GMAC/s")
		})
	}
}

func TestRemainderGivesSixteenBits(t *testing.T) {
	input, gain := randomMatrix(rand.New(rand.NewPCG(5, 6)), 1), (*[Width]float32)(slices.Repeat([]float32{2}, Width))
	groups := make([]Group, 1)
	Best().Quantize(groups, input, gain)
	coarse, fine := groups[0], groups[0]
	fine.Remainder(input.Data, gain)
	for i, want := range prepare(input.Data, gain) {
		got := (float32(coarse.values[i])-zero)*coarse.scale + (float32(fine.values[i])-zero)*fine.scale
		if abs(got-want) > coarse.scale/200 {
			t.Errorf("value %d is %f, want %f", i, got, want)
		}
	}
}
