package eval

import "testing"

func TestF1(t *testing.T) {
	for _, c := range []struct {
		got, want []int
		f1        float64
	}{{nil, nil, 1}, {[]int{1}, nil, 0}, {[]int{1, 1, 2}, []int{2, 1}, 1}, {[]int{1}, []int{1, 2, 3, 3}, 0.5}} {
		if got := f1(c.got, c.want); got != c.f1 {
			t.Errorf("f1(%v, %v) = %v, want %v", c.got, c.want, got, c.f1)
		}
	}
}
