package bert

import (
	"sync"
	"sync/atomic"

	"toolcrib/internal/embed/kernel"
)

// pool reuses large buffers. It keeps one for good, which is all that a run of
// queries needs: a sync.Pool alone would hold one for each core, and drop them
// between searches. What indexing adds is left to the collector.
type pool[T any] struct {
	kept  atomic.Pointer[T]
	extra sync.Pool
}

func (p *pool[T]) get() *T {
	if kept := p.kept.Swap(nil); kept != nil {
		return kept
	}
	return p.extra.Get().(*T)
}

func (p *pool[T]) put(buffer *T) {
	if !p.kept.CompareAndSwap(nil, buffer) {
		p.extra.Put(buffer)
	}
}

// activations are what a batch carries from one stage to the next.
type activations struct {
	state kernel.Matrix
	// A stage reads one of these while it writes the other.
	attention [2]attention
}

type attention struct {
	projected kernel.Matrix // a row for each token: query, key, value
	keys      kernel.Matrix // a column for each token, and room for Mix to read past the last
}

func (a *activations) resize(rows, hidden int) {
	a.state = reshape(a.state, rows, hidden)
	for i := range a.attention {
		half := &a.attention[i]
		half.projected = reshape(half.projected, rows, 3*hidden)
		half.keys = reshape(half.keys, hidden, rows+kernel.Strip)
	}
}

// scratch is the memory that one goroutine needs for one chunk of rows.
type scratch struct {
	groups           []kernel.Group
	attended, hidden kernel.Matrix
	scores           kernel.Matrix
	word             []byte
	// fine lists the rows of the chunk that belong to very short texts.
	fine []int
}

func newScratch(c *Config) *scratch {
	return &scratch{
		groups:   make([]kernel.Group, maxChunk*max(c.Hidden, c.Intermediate)/kernel.Width),
		attended: reshape(kernel.Matrix{}, maxChunk, c.Hidden),
		hidden:   reshape(kernel.Matrix{}, maxChunk, c.Intermediate),
		scores:   reshape(kernel.Matrix{}, maxChunk, c.MaxTokens+kernel.Strip),
		word:     make([]byte, c.Hidden*float32s.size()),
	}
}

// reshape reuses m's memory if it can. Rows are an odd number of cache lines
// apart, so that a column does not crowd into a few cache sets.
func reshape(m kernel.Matrix, rows, columns int) kernel.Matrix {
	const line = 16
	m.Stride = (roundUp(columns, line)/line | 1) * line
	if len(m.Data) < rows*m.Stride {
		m.Data = make([]float32, max(rows*m.Stride, 3*len(m.Data)/2))
	}
	return m
}

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }
