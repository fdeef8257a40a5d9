package bert

import (
	"slices"
	"testing"
)

func TestHalfPrecision(t *testing.T) {
	for _, c := range []struct {
		encoding encoding
		bytes    string
		want     []float32
	}{
		{float16s, "\x00\x3c\x00\xc1\xff\x7b\x01\x00\x00\x00", []float32{1, -2.5, 65504, 0x1p-24, 0}},
		{bfloat16s, "\x80\x3f\x20\xc0", []float32{1, -2.5}},
	} {
		got := make([]float32, len(c.want))
		if c.encoding.decode(got, []byte(c.bytes)); !slices.Equal(got, c.want) {
			t.Errorf("got %v, want %v", got, c.want)
		}
	}
}
