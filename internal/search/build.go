package search

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/memo"
)

// build makes the index of one snapshot for one encoder, in the background.
type build struct {
	snapshot  *catalog.Snapshot
	encoder   *encoder
	cache     Cache
	memo      *memo.Folder
	cancel    context.CancelFunc
	startedAt time.Time

	// index is the best there is so far, and at first an earlier build's.
	index atomic.Pointer[index]
	// opened is closed when keywords and cached vectors are in, and done when
	// the rest is embedded or err says why not.
	opened, done chan struct{}
	err          error
	endedAt      time.Time
	// missing is how many entries had no vector at opened; embedded counts them in.
	missing  int
	embedded atomic.Int64
}

// run waits for the build before it, and reuses what that one knew.
func (b *build) run(ctx context.Context, before *build) {
	defer func() {
		b.endedAt = time.Now()
		close(b.done)
	}()
	var earlier *index
	if before != nil {
		<-before.done
		earlier = before.index.Load()
	}
	if earlier != nil && ctx.Err() != nil && len(b.snapshot.Entries) > mostWaitedFor {
		b.index.Store(earlier)
		b.err = ctx.Err()
		close(b.opened)
		return
	}
	var inferring sync.WaitGroup
	inferring.Go(func() { b.snapshot.Edges() }) // so that no search has to
	ix := b.open(context.WithoutCancel(ctx), earlier)
	inferring.Wait()
	b.index.Store(ix)
	b.missing = len(ix.unembedded)
	close(b.opened)
	if b.missing > 0 {
		b.err = b.embedMissing(ctx, ix)
	}
}

// open indexes the keywords and gathers the vectors that are already known.
func (b *build) open(ctx context.Context, earlier *index) *index {
	ix := &index{snapshot: b.snapshot, entries: searchable(b.snapshot), encoder: b.encoder}
	// Often only the graph has changed.
	unchanged := earlier != nil && slices.EqualFunc(earlier.entries, ix.entries, readsAlike)
	if unchanged && earlier.encoder == b.encoder {
		same := *earlier
		same.snapshot, same.entries = ix.snapshot, ix.entries
		return &same
	}
	var found *keywords
	var indexing sync.WaitGroup
	if entries := ix.entries; unchanged {
		found = earlier.keywords
	} else {
		indexing.Go(func() { found = b.recallKeywords(entries) })
	}
	if b.encoder != nil {
		ix.hashes = hashesOf(ix.entries, b.encoder)
		ix = ix.withVectors(b.knownVectors(ctx, ix.hashes, earlier))
	}
	indexing.Wait()
	ix.keywords = found
	return ix
}

func (b *build) knownVectors(ctx context.Context, hashes []textHash, earlier *index) *rows {
	vectors := newRows(len(hashes), b.encoder.width)
	if earlier != nil && earlier.encoder == b.encoder && earlier.space != nil {
		known := make(map[textHash]int, len(earlier.hashes))
		for j, hash := range earlier.hashes {
			known[hash] = j
		}
		for i, hash := range hashes {
			if j, ok := known[hash]; ok {
				vectors.copyFrom(i, earlier.space.rows, j)
			}
		}
	}
	var wanted []int32
	for i := range hashes {
		if !vectors.has(i) {
			wanted = append(wanted, int32(i))
		}
	}
	b.readCache(ctx, vectors, hashes, wanted)
	return vectors
}

func (b *build) finished() bool {
	select {
	case <-b.done:
		return true
	default:
		return false
	}
}
