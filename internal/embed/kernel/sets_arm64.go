package kernel

import (
	"runtime"

	"golang.org/x/sys/cpu"
)

// accelerated lists the sets that this CPU claims to run, fastest first.
func accelerated() []*Set {
	var sets []*Set
	add := func(name string, multiply func(Matrix, []Group, *Block)) {
		sets = append(sets, &Set{
			Name:     name,
			quantize: quantizeNEON, multiply: multiply, mix: mixNEON,
			softmax: softmaxNEON, gelu: geluNEON, norm: normNEON, dots: dotsNEON,
		})
	}
	// Every Mac with an ARM processor has the dot-product instructions.
	if cpu.ARM64.HasASIMDDP || runtime.GOOS == "darwin" {
		add("neon-dot", multiplyDot)
	}
	add("neon", multiplyNEON)
	return sets
}

func multiplyDot(out Matrix, in []Group, weights *Block)
func multiplyNEON(out Matrix, in []Group, weights *Block)
func quantizeNEON(dst []Group, src Matrix, gain *[Width]float32)
func dotsNEON(out []float32, query []int16, vectors []int8, stride int)
func mixNEON(out, a, b Matrix, rows, depth int)
func softmaxNEON(x []float32)
func geluNEON(x []float32)
func normNEON(x, bias, gain, shift []float32, epsilon float32)
