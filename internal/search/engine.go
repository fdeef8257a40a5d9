package search

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/embed"
	"toolcrib/internal/memo"
	"toolcrib/internal/search/words"
)

// Engine searches snapshots, and keeps the model and the index that this takes.
// It loads nothing before it is first used, and is safe for concurrent use.
type Engine struct {
	// Adjust, unless nil, takes part in every search. Set it before the first.
	Adjust Adjuster
	// Fetch lets a search start the model's download in the background.
	Fetch bool
	// Memo, unless nil, keeps the index for later processes.
	Memo *memo.Folder

	cache Cache
	log   *slog.Logger
	life  context.Context
	stop  context.CancelFunc
	tasks sync.WaitGroup

	mu    sync.Mutex
	model *model
	build *build
}

// NewEngine makes an Engine, which must be closed.
func NewEngine(cache Cache, log *slog.Logger, options Model) *Engine {
	e := &Engine{cache: cache, log: log}
	e.life, e.stop = context.WithCancel(context.Background())
	e.model = newModel(e.life, options)
	return e
}

// SetModel changes the model. The next search indexes for the new one.
func (e *Engine) SetModel(options Model) {
	e.mu.Lock()
	defer e.mu.Unlock()
	old := e.model
	e.model = newModel(e.life, options)
	e.tasks.Go(func() {
		if err := old.close(); err != nil {
			e.log.Warn("close the old model", "error", err)
		}
	})
}

// Close stops the indexing, whose finished part is saved, and frees the model.
func (e *Engine) Close() error {
	e.mu.Lock()
	e.stop()
	e.mu.Unlock()
	e.tasks.Wait()
	return e.model.close()
}

// hold gives the current model, which stays open until release.
func (e *Engine) hold() (m *model, release func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.model.inUse.RLock()
	return e.model, e.model.inUse.RUnlock
}

// Search ranks a snapshot's entries. Where meaning cannot be used, it answers by
// keywords and says why in the Notice.
func (e *Engine) Search(ctx context.Context, snapshot *catalog.Snapshot, q Query) (*Ranking, error) {
	m, release := e.hold()
	defer release()
	encoder, trouble := e.openOrFetch(ctx, m)
	b := e.buildFor(snapshot, m, encoder)
	r := read(q)
	if trouble == nil {
		trouble = m.recentFailure()
	}
	if trouble == nil {
		trouble = m.embedQuery(ctx, encoder, r)
	}
	ix, err := b.await(ctx, trouble == nil)
	if width := len(r.whole.Vector); err == nil && width > 0 && ix.encoder == encoder && ix.space != nil && ix.space.width != width {
		b = e.buildFor(snapshot, m, m.expect(width))
		ix, err = b.await(ctx, true)
	}
	if err != nil {
		return nil, err
	}
	if trouble == nil {
		trouble = b.unfit(ix, len(r.whole.Vector))
	}
	if trouble != nil {
		for _, intent := range r.intents() {
			intent.Vector = nil
		}
	}
	ranking := ix.rank(ctx, snapshot, q, r, e.Adjust)
	if trouble != nil {
		ranking.Notice = "Keyword search only: " + catalog.Clip(trouble.Error(), 300) + "."
	} else if left := len(ix.unembedded); left > 0 {
		ranking.Notice = fmt.Sprintf("Keyword search only for %d of %d entries, which are not indexed yet.", left, len(ix.entries))
	} else if ranking.Weak && encoder.englishOnly() && words.UnspacedShare(r.whole.Text) > 0.5 {
		ranking.Notice = `The model reads only English: ask in English, or set "model": "multilingual" in the config.`
	}
	return ranking, nil
}

// Embed gives the texts' vectors and the ID of the model that made them. It
// fails at once if there is no model yet.
func (e *Engine) Embed(ctx context.Context, texts []string) (vectors [][]float32, modelID string, err error) {
	m, release := e.hold()
	defer release()
	encoder, err := e.openOrFetch(ctx, m)
	if err != nil {
		return nil, "", err
	}
	vectors, err = encoder.Embed(ctx, texts)
	return vectors, encoder.ID(), err
}

func (e *Engine) openOrFetch(ctx context.Context, m *model) (*encoder, error) {
	encoder, err := m.open(ctx)
	if !errors.Is(err, embed.ErrNotDownloaded) {
		return encoder, err
	}
	if failure := m.recentFailure(); failure != nil {
		return nil, failure
	}
	if !e.Fetch {
		return nil, errors.New(`the model is not downloaded yet, which "toolcrib sync" does`)
	}
	if m.fetching.CompareAndSwap(false, true) {
		e.start(func() {
			defer m.fetching.Store(false)
			if err := m.fetch(m.life, func(embed.Progress) {}); err != nil && m.life.Err() == nil {
				e.log.Warn("search is by keywords until the model can be downloaded", "error", err)
			}
		})
	}
	if p := m.progress.Load(); p != nil && p.Total > 0 {
		return nil, fmt.Errorf("the model is still downloading (%d%%)", p.Done*100/p.Total)
	}
	return nil, errors.New("the model is still downloading")
}

// start runs a task that Close waits for, unless Close has begun.
func (e *Engine) start(task func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.life.Err() == nil {
		e.tasks.Go(task)
	}
}

// buildFor gives the build of this snapshot for this encoder, and starts it if need be.
func (e *Engine) buildFor(snapshot *catalog.Snapshot, m *model, encoder *encoder) *build {
	e.mu.Lock()
	defer e.mu.Unlock()
	before := e.build
	if before != nil && before.snapshot == snapshot && before.encoder == encoder &&
		(!before.finished() || before.err == nil || time.Since(before.endedAt) < retryAfter) {
		return before
	}
	ctx, cancel := context.WithCancel(m.life)
	b := &build{
		snapshot: snapshot, encoder: encoder, cache: e.cache, memo: e.Memo, cancel: cancel, startedAt: time.Now(),
		opened: make(chan struct{}), done: make(chan struct{}),
	}
	if before != nil {
		before.cancel()
		b.index.Store(before.index.Load())
	}
	e.build = b
	m.builds.Go(func() {
		defer cancel()
		b.run(ctx, before)
		if b.err != nil && ctx.Err() == nil {
			e.log.Warn("index the catalog", "error", b.err)
		}
	})
	return b
}
