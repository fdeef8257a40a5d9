package search

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// How long a search waits for the index. A small catalog's keywords, and a few
// entries' vectors, take so little time that a new tool is simply there.
const (
	mostWaitedFor   = 2000
	keywordPatience = 100 * time.Millisecond
	fewEntries      = batchSize
	vectorPatience  = 5 * time.Second
	// queryPatience is for an endpoint that does not answer.
	queryPatience = 10 * time.Second
)

// await gives the index to search now. It is an older one while a large
// catalog's is rebuilt, and lacks vectors while many entries are embedded.
func (b *build) await(ctx context.Context, wantVectors bool) (*index, error) {
	if b.finished() {
		return b.index.Load(), ctx.Err()
	}
	var impatience <-chan time.Time
	if b.index.Load() != nil && len(b.snapshot.Entries) > mostWaitedFor {
		impatience = time.After(keywordPatience - time.Since(b.startedAt))
	}
	select {
	case <-b.opened:
		if wantVectors && b.missing <= fewEntries {
			select {
			case <-b.done:
			case <-time.After(vectorPatience - time.Since(b.startedAt)):
			case <-ctx.Done():
			}
		}
	case <-impatience:
	case <-ctx.Done():
	}
	return b.index.Load(), ctx.Err()
}

// unfit says why an index cannot be searched with this build's vectors of this
// width, or gives nil.
func (b *build) unfit(ix *index, width int) error {
	switch {
	case ix.encoder != b.encoder:
		return errors.New("the catalog is being indexed for the model")
	case len(ix.entries) == 0:
		return nil
	case ix.space != nil && ix.space.width != width:
		return widthError(width)
	case 2*len(ix.unembedded) <= len(ix.entries):
		return nil
	case b.finished() && b.err != nil:
		return b.err
	}
	return fmt.Errorf("the catalog is being indexed (%d of %d entries so far)", len(ix.entries)-len(ix.unembedded), len(ix.entries))
}
