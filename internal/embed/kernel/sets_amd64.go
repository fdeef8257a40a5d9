package kernel

import "golang.org/x/sys/cpu"

// accelerated lists the sets that this CPU claims to run, fastest first.
func accelerated() []*Set {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return nil
	}
	var sets []*Set
	add := func(name string, multiply func(Matrix, []Group, *Block)) {
		sets = append(sets, &Set{
			Name:     name,
			quantize: quantizeAVX2, multiply: multiply, mix: mixAVX2,
			softmax: softmaxAVX2, gelu: geluAVX2, norm: normAVX2, dots: dotsAVX2,
		})
	}
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512VNNI {
		add("avx512-vnni", multiplyAVX512VNNI)
	}
	if cpu.X86.HasAVXVNNI {
		add("avx-vnni", multiplyAVXVNNI)
	}
	add("avx2", multiplyAVX2)
	return sets
}

func multiplyAVX512VNNI(out Matrix, in []Group, weights *Block)
func multiplyAVXVNNI(out Matrix, in []Group, weights *Block)
func multiplyAVX2(out Matrix, in []Group, weights *Block)
func quantizeAVX2(dst []Group, src Matrix, gain *[Width]float32)
func dotsAVX2(out []float32, query []int16, vectors []int8, stride int)
func mixAVX2(out, a, b Matrix, rows, depth int)
func softmaxAVX2(x []float32)
func geluAVX2(x []float32)
func normAVX2(x, bias, gain, shift []float32, epsilon float32)
