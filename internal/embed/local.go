package embed

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"toolcrib/internal/embed/bert"
	"toolcrib/internal/embed/tokenizer"
	"toolcrib/internal/flat"
)

const (
	// maxQueryTexts is the most texts of a call that someone is taken to be waiting for.
	maxQueryTexts = 16
	// maxQueryCores is where more cores stop paying for their synchronization.
	maxQueryCores = 6
	// A batch takes texts until it has this many tokens. Indexing keeps its
	// batches small so that they stay in cache and all cores finish together.
	queryBatch, indexBatch = 192, 40
)

var errClosed = errors.New("the encoder is closed")

// local runs a model in this process.
type local struct {
	id     string
	tokens *tokenizer.Tokenizer
	model  *bert.Model
	texts  sync.Pool

	queries atomic.Int64 // that are running now
	closed  atomic.Bool
	// inUse is held for reading by whoever touches the mapped memory.
	inUse   sync.RWMutex
	release func() error
}

func openLocal(ctx context.Context, src source) (Encoder, error) {
	cache, err := src.openPacked(ctx)
	if err != nil {
		return nil, err
	}
	weights, err := os.Open(src.path(weightsFile))
	if err != nil {
		return nil, errors.Join(src.unusable(weightsFile, err), cache.release())
	}
	e := &local{
		id:      fmt.Sprintf("bert-%.8x", flat.TakeValue[[sha256.Size]byte](cache.Reader)),
		texts:   sync.Pool{New: func() any { return new(bert.Texts) }},
		release: func() error { return errors.Join(weights.Close(), cache.release()) },
	}
	if e.tokens, err = tokenizer.Load(cache.Reader); err == nil {
		e.model, err = bert.Load(cache.Reader, weights)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("read %s: %w", src.packed, err), e.release())
	}
	return e, nil
}

func (e *local) ID() string { return e.id }

func (e *local) ReadsCJK() bool { return e.tokens.ReadsCJK() }

// Close makes running calls fail, and waits for them.
func (e *local) Close() error {
	if e.closed.Swap(true) {
		return nil
	}
	e.inUse.Lock()
	defer e.inUse.Unlock()
	return e.release()
}

func (e *local) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	vectors := e.newVectors(len(texts))
	var next atomic.Int64
	var err error
	if len(texts) <= maxQueryTexts {
		defer e.queries.Add(-1)
		err = e.work(ctx, vectors, texts, &next, queryBatch, e.beginQuery())
	} else {
		err = e.index(ctx, vectors, texts)
	}
	if err != nil {
		return nil, err
	}
	return vectors, nil
}

// EmbedPieces encodes pieces as one text, with white space between them. Beside
// its vector it gives, for each piece, the sum of its tokens' vectors: nil for a
// piece that has none or lies past the model's limit.
func (e *local) EmbedPieces(ctx context.Context, pieces []string) (whole []float32, sums [][]float32, err error) {
	defer e.queries.Add(-1)
	pace := e.beginQuery()
	ends := make([]int, 0, len(pieces))
	fill := func(batch *bert.Texts) {
		batch.Add(func(ids []int32) []int32 {
			ids, ends = e.tokens.EncodePieces(ids, ends, pieces, e.model.MaxTokens)
			return ids
		})
	}
	err = e.run(ctx, pace, fill, func(output bert.Output) {
		vectors := e.newVectors(1 + len(ends))
		whole, sums = vectors[0], make([][]float32, len(pieces))
		output.Pool(whole, 0)
		normalize(whole)
		start := 1
		for i, end := range ends {
			if end > start {
				sums[i] = vectors[1+i]
				output.Sum(sums[i], start, end)
			}
			start = end
		}
	})
	return whole, sums, err
}

func (e *local) newVectors(count int) [][]float32 {
	size := e.model.Hidden
	vectors, values := make([][]float32, count), make([]float32, count*size)
	for i := range vectors {
		vectors[i] = values[i*size:][:size:size]
	}
	return vectors
}

// beginQuery counts a query in, and gives it its share of the cores.
func (e *local) beginQuery() bert.Pace {
	running := int(e.queries.Add(1))
	return bert.Pace{Helpers: min(runtime.GOMAXPROCS(0)/running, maxQueryCores) - 1}
}

// giveWay lets a query have the core, and lets one that has just arrived be
// noticed. It never waits for long, so a stream of queries cannot stop indexing.
func (e *local) giveWay() {
	runtime.Gosched()
	for waited := 0; e.queries.Load() > 0 && waited < 10; waited++ {
		time.Sleep(time.Millisecond)
	}
}

func (e *local) index(ctx context.Context, vectors [][]float32, texts []string) error {
	var next atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range runtime.GOMAXPROCS(0) {
		group.Go(func() error { return e.work(ctx, vectors, texts, &next, indexBatch, bert.Pace{Pause: e.giveWay}) })
	}
	return group.Wait()
}

// work claims texts by counting up next, and encodes them in batches.
func (e *local) work(ctx context.Context, vectors [][]float32, texts []string, next *atomic.Int64, batchTokens int, pace bert.Pace) error {
	claimed := make([]int64, 0, queryBatch)
	fill := func(batch *bert.Texts) {
		for claimed = claimed[:0]; batch.Tokens() < batchTokens; {
			i := next.Add(1) - 1
			if i >= int64(len(texts)) {
				return
			}
			claimed = append(claimed, i)
			batch.Add(func(ids []int32) []int32 { return e.tokens.Encode(ids, texts[i], e.model.MaxTokens) })
		}
	}
	keep := func(output bert.Output) {
		for place, i := range claimed {
			output.Pool(vectors[i], place)
			normalize(vectors[i])
		}
	}
	for next.Load() < int64(len(texts)) {
		if err := e.run(ctx, pace, fill, keep); err != nil {
			return err
		}
	}
	return nil
}

// run encodes one batch, unless fill leaves it empty.
func (e *local) run(ctx context.Context, pace bert.Pace, fill func(*bert.Texts), use func(bert.Output)) error {
	e.inUse.RLock()
	defer e.inUse.RUnlock()
	if e.closed.Load() {
		return errClosed
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	batch := e.texts.Get().(*bert.Texts)
	defer e.texts.Put(batch)
	batch.Reset()
	if fill(batch); batch.Tokens() == 0 {
		return nil
	}
	return e.model.Run(batch, pace, use)
}
