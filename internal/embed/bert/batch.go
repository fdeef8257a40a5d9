package bert

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// A chunk is the rows that one goroutine takes through a stage. With fewer than
// minChunk, the time goes to fetching weights; more than maxChunk overflow the cache.
const minChunk, maxChunk = 3, 48

// Texts are token ids laid end to end, so that no work goes to padding.
type Texts struct {
	ids  []int32
	ends []int
}

// Add adds the text whose ids, one at least, encode appends.
func (t *Texts) Add(encode func(ids []int32) []int32) {
	t.ids = encode(t.ids)
	t.ends = append(t.ends, len(t.ids))
}

// Reset empties t and keeps its memory.
func (t *Texts) Reset() { t.ids, t.ends = t.ids[:0], t.ends[:0] }

// Tokens is the number of tokens in all texts.
func (t *Texts) Tokens() int { return len(t.ids) }

// around gives the bounds of the text that holds a row.
func (t *Texts) around(row int) (start, end int) {
	i, _ := slices.BinarySearch(t.ends, row+1)
	if i > 0 {
		start = t.ends[i-1]
	}
	return start, t.ends[i]
}

// Pace says how a call of Run shares the machine.
type Pace struct {
	// Helpers is how many more goroutines may join in. None is waited for to start.
	Helpers int
	// Pause, if set, is called after each chunk: about every millisecond.
	Pause func()
}

// batch is one call of Run. Its tasks, each a chunk in a stage, are claimed
// in order by whichever goroutine is free.
type batch struct {
	*Model
	*activations
	texts *Texts

	chunks            int
	claimed, finished atomic.Int64
	mu                sync.Mutex
	progress          sync.Cond
	failure           atomic.Pointer[error]
}

// Run encodes texts and lends the result to use. A text's result depends
// neither on the other texts nor on the pace.
func (m *Model) Run(texts *Texts, pace Pace, use func(Output)) error {
	rows := texts.Tokens()
	workers := max(1, min(pace.Helpers+1, rows/minChunk))

	// A helper that starts late finds no task, and touches only the counters.
	b := &batch{Model: m, activations: m.activationPool.get(), texts: texts, chunks: roundUp((rows+maxChunk-1)/maxChunk, workers)}
	defer m.activationPool.put(b.activations)
	b.progress.L = &b.mu
	b.resize(rows, m.Hidden)

	for range workers - 1 {
		go b.work(nil)
	}
	b.work(pace.Pause)
	b.await(b.tasks())
	if failure := b.failure.Load(); failure != nil {
		return *failure
	}
	use(Output{b})
	return nil
}

func (b *batch) tasks() int64 { return int64(b.chunks * (b.Layers + 1)) }

// await returns once some tasks have finished. It spins first, because most
// waits are shorter than the waking of a thread. A long one means that the other
// thread has lost its core, and sleeping offers it this one.
func (b *batch) await(tasks int64) {
	const spins = 500
	for range spins {
		if b.finished.Load() >= tasks {
			return
		}
		runtime.Gosched()
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for b.finished.Load() < tasks {
		b.progress.Wait()
	}
}

// work runs tasks until none is left to claim.
func (b *batch) work(pause func()) {
	for task := b.claimed.Load(); task < b.tasks(); task = b.claimed.Load() {
		stage, chunk := int(task)/b.chunks, int(task)%b.chunks
		if b.await(int64(stage * b.chunks)); !b.claimed.CompareAndSwap(task, task+1) {
			continue
		}
		rows, s := b.texts.Tokens(), b.scratchPool.get()
		if err := b.advance(stage, rows*chunk/b.chunks, rows*(chunk+1)/b.chunks, s); err != nil {
			b.failure.Store(new(err))
		}
		b.scratchPool.put(s)
		b.mu.Lock()
		b.finished.Add(1)
		b.mu.Unlock()
		b.progress.Broadcast()
		if pause != nil {
			pause()
		}
	}
}

// Output is the last layer's vector for each token.
type Output struct{ b *batch }

// Pool sets vector to that of text number i, not yet of unit length.
func (o Output) Pool(vector []float32, i int) {
	start, end := o.b.texts.around(o.b.texts.ends[i] - 1)
	if o.b.PoolFirst {
		end = start + 1
	}
	o.Sum(vector, start, end)
}

// Sum sets vector to the sum of the tokens from one up to another.
func (o Output) Sum(vector []float32, from, to int) {
	clear(vector)
	for row := from; row < to; row++ {
		for i, x := range o.b.state.Row(row, len(vector)) {
			vector[i] += x
		}
	}
}
