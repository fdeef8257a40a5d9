package search

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"toolcrib/internal/store"
)

// Cache keeps vectors between processes. It is a *store.Store.
type Cache interface {
	Vectors(ctx context.Context, model string, hashes [][]byte, visit func(store.Vector)) error
	SaveVectors(ctx context.Context, model string, vectors []store.Vector) error
	CountVectors(ctx context.Context) (int, error)
	KeepVectors(ctx context.Context, model string, hashes [][]byte) error
}

const (
	// batchSize is how many entries are embedded and saved at a time.
	batchSize = 128
	// publishEvery is how often searches get the vectors of a long build.
	publishEvery = 2 * time.Second
)

// widthError is the length of a vector that does not fit the ones before it.
type widthError int

func (widthError) Error() string { return "the model gave vectors of another length than before" }

// readCache fills in the wanted rows that the cache has. A cache that cannot be
// read only costs time: the rows are embedded again.
func (b *build) readCache(ctx context.Context, vectors *rows, hashes []textHash, wanted []int32) {
	if len(wanted) == 0 {
		return
	}
	first, keys := make(map[textHash]int, len(wanted)), make([][]byte, len(wanted))
	for at, i := range wanted {
		first[hashes[i]], keys[at] = int(i), hashes[i][:]
	}
	_ = b.cache.Vectors(ctx, b.encoder.ID(), keys, func(v store.Vector) {
		if len(v.Hash) == len(textHash{}) {
			if i, ok := first[textHash(v.Hash)]; ok {
				vectors.decode(i, v.Data)
			}
		}
	})
	for _, i := range wanted {
		if twin := first[hashes[i]]; twin != int(i) && vectors.has(twin) {
			vectors.copyFrom(int(i), vectors, twin)
		}
	}
}

func (b *build) embedMissing(ctx context.Context, ix *index) error {
	vectors := newRows(len(ix.entries), b.encoder.width)
	if ix.space != nil {
		vectors = ix.space.clone()
	}
	defer func() { b.index.Store(ix.withVectors(vectors)) }()
	// Processes that index at once go in different orders, and so share the work.
	batches := slices.Collect(slices.Chunk(ix.unembedded, batchSize))
	rand.Shuffle(len(batches), func(i, j int) { batches[i], batches[j] = batches[j], batches[i] })
	published := time.Now()
	for _, batch := range batches {
		if time.Since(published) > publishEvery {
			b.index.Store(ix.withVectors(vectors.clone()))
			published = time.Now()
		}
		if err := b.embedBatch(ctx, ix, vectors, batch); err != nil {
			return err
		}
		b.embedded.Add(int64(len(batch)))
	}
	return nil
}

func (b *build) embedBatch(ctx context.Context, ix *index, vectors *rows, batch []int32) error {
	b.readCache(ctx, vectors, ix.hashes, batch)
	batch = slices.DeleteFunc(slices.Clone(batch), func(i int32) bool { return vectors.has(int(i)) })
	if len(batch) == 0 {
		return nil
	}
	var texts []string
	for _, i := range batch {
		p := passageOf(ix.entries[i], b.encoder)
		texts = append(texts, p.about, p.request)
	}
	embedded, err := b.encoder.Embed(ctx, texts)
	if err != nil {
		return err
	}
	saved := make([]store.Vector, len(batch))
	for at, i := range batch {
		full, name := embedded[2*at], embedded[2*at+1]
		if !vectors.fits(len(full)) || len(name) != len(full) {
			return widthError(len(full))
		}
		both := make([]float32, len(full))
		for j := range both {
			both[j] = full[j] + nameVector*name[j]
		}
		normalize(both)
		vectors.set(int(i), both)
		saved[at] = store.Vector{Hash: ix.hashes[i][:], Data: vectors.encode(int(i))}
	}
	return b.cache.SaveVectors(context.WithoutCancel(ctx), b.encoder.ID(), saved)
}

// prune drops the cached vectors that a whole index does not use, if there are
// more of them than spare.
func (ix *index) prune(ctx context.Context, cache Cache, spare int) error {
	if ix == nil || ix.encoder == nil || len(ix.unembedded) > 0 {
		return nil
	}
	if count, err := cache.CountVectors(ctx); err != nil || count <= len(ix.hashes)+spare {
		return err
	}
	keys := make([][]byte, len(ix.hashes))
	for i := range ix.hashes {
		keys[i] = ix.hashes[i][:]
	}
	return cache.KeepVectors(ctx, ix.encoder.ID(), keys)
}
