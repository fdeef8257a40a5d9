package bert

import (
	"fmt"

	"toolcrib/internal/embed/kernel"
)

// veryShort is the length of a text of one word. Its rounding errors have no
// other tokens to average out over, so its activations get twice the bits.
const veryShort = 3

// advance takes the rows from one up to another through a stage. Tokens meet
// only in attention, so a stage runs from one layer's attention to the next
// layer's keys and values, and its chunks need nothing from each other.
func (b *batch) advance(stage, from, to int, s *scratch) error {
	rows, state := to-from, b.state.From(from, 0)
	s.fine = s.fine[:0]
	for row := from; row < to; row++ {
		if start, end := b.texts.around(row); end-start <= veryShort {
			s.fine = append(s.fine, row-from)
		}
	}
	if stage == 0 {
		if err := b.lookUp(from, to, s); err != nil {
			return err
		}
	} else {
		l := &b.layers[stage-1]
		b.attend(&b.attention[(stage-1)%2], from, to, s)
		b.addAndNorm(state, s.attended, rows, &l.merge, &l.afterAttention, s)
		b.apply(s.hidden, state, rows, &l.expand, s)
		for row := range rows {
			b.kernels.GELU(s.hidden.Row(row, b.Intermediate))
		}
		b.addAndNorm(state, s.hidden, rows, &l.contract, &l.afterFeedForward, s)
	}
	if stage < b.Layers {
		next := &b.attention[stage%2]
		b.apply(next.projected.From(from, 0), state, rows, &b.layers[stage].project, s)
		transpose(next.keys.From(0, from), next.projected.From(from, b.Hidden), rows, b.Hidden)
	}
	return nil
}

func (b *batch) lookUp(from, to int, s *scratch) error {
	word := s.word[:b.Hidden*b.words.encoding.size()]
	for row := from; row < to; row++ {
		if _, err := b.weights.ReadAt(word, b.words.offset+int64(b.texts.ids[row])*int64(len(word))); err != nil {
			return fmt.Errorf("read the model's word embeddings: %w", err)
		}
		x := b.state.Row(row, b.Hidden)
		b.words.encoding.decode(x, word)
		start, _ := b.texts.around(row)
		b.kernels.Norm(x, b.positions[(row-start)*b.Hidden:], b.first.gain, b.first.shift, b.Epsilon)
	}
	return nil
}

// attend fills s.attended. Each row sees the tokens of its own text only.
func (b *batch) attend(a *attention, from, to int, s *scratch) {
	const never = -1e30
	size := b.headSize()
	for row := from; row < to; {
		start, end := b.texts.around(row)
		rows, tokens := min(to, end)-row, end-start
		for head := 0; head < b.Hidden; head += size {
			for key := 0; key < tokens; key += kernel.Strip {
				b.kernels.Mix(s.scores.From(0, key), a.projected.From(row, head), a.keys.From(head, start+key), rows, size)
			}
			for i := range rows {
				scores := s.scores.Row(i, roundUp(tokens, kernel.Lanes))
				for key := tokens; key < len(scores); key++ {
					scores[key] = never
				}
			}
			for i := range rows {
				b.kernels.Softmax(s.scores.Row(i, roundUp(tokens, kernel.Lanes)))
			}
			for column := head; column < head+size; column += kernel.Strip {
				b.kernels.Mix(s.attended.From(row-from, column), s.scores, a.projected.From(start, 2*b.Hidden+column), rows, tokens)
			}
		}
		row += rows
	}
}

func transpose(dst, src kernel.Matrix, rows, columns int) {
	for column := range columns {
		line := dst.Row(column, rows)
		for row := range line {
			line[row] = src.Data[row*src.Stride+column]
		}
	}
}
