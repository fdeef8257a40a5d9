package search

import (
	"context"
	"errors"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/embed"
)

// Report hears how far a download or an indexing has come.
type Report func(done, total int64)

// Download fetches the model, unless it is there or there is none to fetch.
func (e *Engine) Download(ctx context.Context, report Report) error {
	m, release := e.hold()
	defer release()
	_, err := m.open(ctx)
	if errors.Is(err, errNoModel) {
		return nil
	}
	if !errors.Is(err, embed.ErrNotDownloaded) {
		return err
	}
	return m.fetch(ctx, func(p embed.Progress) { report(p.Done, p.Total) })
}

// Index returns when every entry of a snapshot is searchable by meaning. It
// reports only if that takes a while. Without a model it does nothing.
func (e *Engine) Index(ctx context.Context, snapshot *catalog.Snapshot, report Report) error {
	m, release := e.hold()
	defer release()
	encoder, err := m.open(ctx)
	if errors.Is(err, errNoModel) {
		return nil
	} else if err != nil {
		return err
	}
	b := e.buildFor(snapshot, m, encoder)
	ticks := time.NewTicker(200 * time.Millisecond)
	defer ticks.Stop()
	for reported := false; ; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-ticks.C:
			if embedded := b.embedded.Load(); embedded > 0 && b.missing > fewEntries {
				report(embedded, int64(b.missing))
				reported = true
			}
		case <-b.done:
			if errors.Is(b.err, context.Canceled) && m.life.Err() == nil {
				b = e.newest(m, encoder) // a newer catalog took its place
				continue
			}
			if width, changed := errors.AsType[widthError](b.err); changed && encoder.width == 0 {
				encoder = m.expect(int(width))
				b = e.buildFor(snapshot, m, encoder)
				continue
			}
			if reported && b.err == nil {
				report(int64(b.missing), int64(b.missing))
			}
			return b.err
		}
	}
}

func (e *Engine) newest(m *model, encoder *encoder) *build {
	e.mu.Lock()
	snapshot := e.build.snapshot
	e.mu.Unlock()
	return e.buildFor(snapshot, m, encoder)
}

// Prune drops the cached vectors that the index does not use, if there are
// more than spare of them. It does nothing unless the index is loaded and whole.
func (e *Engine) Prune(ctx context.Context, spare int) error {
	e.mu.Lock()
	b := e.build
	e.mu.Unlock()
	if b == nil || !b.finished() {
		return nil
	}
	return b.index.Load().prune(ctx, e.cache, spare)
}

// Status is how the model and the index stand.
type Status struct {
	// Model is the model's name for people, or NoModel.
	Model string `json:"model"`
	// Ready says that the model is there. If not, and one is configured, Trouble says why.
	Ready   bool  `json:"ready"`
	Trouble error `json:"-"`
	// Entries are searchable, and Embedded of them by meaning.
	Entries  int `json:"entries"`
	Embedded int `json:"embedded"`
}

// Status looks at the model and the cache. It downloads and embeds nothing.
func (e *Engine) Status(ctx context.Context, snapshot *catalog.Snapshot) Status {
	m, release := e.hold()
	defer release()
	entries := searchable(snapshot)
	status := Status{Model: NoModel, Entries: len(entries)}
	encoder, err := m.open(ctx)
	if errors.Is(err, errNoModel) {
		return status
	}
	options, _ := m.options() // open has reported its error
	status.Model, status.Ready, status.Trouble = options.Name(), err == nil, err
	if failure := m.recentFailure(); failure != nil {
		status.Trouble = failure
	}
	if err != nil {
		return status
	}
	e.mu.Lock()
	var earlier *index
	if e.build != nil {
		earlier = e.build.index.Load()
	}
	e.mu.Unlock()
	if earlier != nil && earlier.snapshot == snapshot && earlier.encoder == encoder {
		status.Embedded = len(entries) - len(earlier.unembedded)
		return status
	}
	known := (&build{encoder: encoder, cache: e.cache}).knownVectors(ctx, hashesOf(entries, encoder), earlier)
	for i := range entries {
		if known.has(i) {
			status.Embedded++
		}
	}
	return status
}
