package bert

import "toolcrib/internal/embed/kernel"

// apply sets out to l(in).
func (m *Model) apply(out, in kernel.Matrix, rows int, l *linear, s *scratch) {
	for row := range rows {
		copy(out.Row(row, len(l.bias)), l.bias)
	}
	m.accumulate(out, in, rows, l, s)
}

// addAndNorm sets state to n(state + l(in)).
func (m *Model) addAndNorm(state, in kernel.Matrix, rows int, l *linear, n *norm, s *scratch) {
	m.accumulate(state, in, rows, l, s)
	for row := range rows {
		m.kernels.Norm(state.Row(row, m.Hidden), l.bias, n.gain, n.shift, m.Epsilon)
	}
}

// accumulate adds in × the weights of l to out.
func (m *Model) accumulate(out, in kernel.Matrix, rows int, l *linear, s *scratch) {
	for i := range l.moments {
		for row := range rows {
			l.moments[i].Add((*[kernel.Width]float32)(in.From(row, i*kernel.Width).Data))
		}
	}
	across := len(l.gain) / kernel.Width
	gain := func(i int) *[kernel.Width]float32 { return (*[kernel.Width]float32)(l.gain[i*kernel.Width:]) }
	groups := func(i int) []kernel.Group { return s.groups[i*rows:][:rows] }
	multiply := func(from, to int) {
		for output, blocks := 0, l.blocks; len(blocks) > 0; output, blocks = output+kernel.Width, blocks[across:] {
			for i := range across {
				m.kernels.Multiply(out.From(from, output), groups(i)[from:to], &blocks[i])
			}
		}
	}

	for i := range across {
		m.kernels.Quantize(groups(i), in.From(0, i*kernel.Width), gain(i))
	}
	multiply(0, rows)
	for _, row := range s.fine {
		for i := range across {
			groups(i)[row].Remainder(in.From(row, i*kernel.Width).Data, gain(i))
		}
		multiply(row, row+1)
	}
}
