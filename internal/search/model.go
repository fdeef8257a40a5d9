package search

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"toolcrib/internal/embed"
)

// retryAfter is how long a failed download, model or endpoint is left alone.
const retryAfter = 15 * time.Second

// NoModel is the name of the model that is none: search is by keywords only.
const NoModel = "none"

var errNoModel = errors.New(`the config has "model": "none"`)

// Model says which encoder to use. It is called when the encoder is first
// needed, and may fail if the config names a secret that is not there.
type Model func() (embed.Options, error)

// model is one configured encoder, which may not be on this machine yet.
type model struct {
	options Model
	// life ends when the model is replaced, and with it its download and indexing.
	life context.Context
	stop context.CancelFunc
	// inUse is held for reading while the encoder is, so that it is not closed under a search.
	inUse  sync.RWMutex
	builds sync.WaitGroup

	mu       sync.Mutex
	encoder  *encoder
	failure  error
	failedAt time.Time

	fetching atomic.Bool
	progress atomic.Pointer[embed.Progress]
}

func newModel(ctx context.Context, options Model) *model {
	m := &model{options: options}
	m.life, m.stop = context.WithCancel(ctx)
	return m
}

// open gives the encoder. It never waits for the network.
func (m *model) open(ctx context.Context) (*encoder, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := m.life.Err(); err != nil || m.encoder != nil {
		return m.encoder, err
	}
	options, err := m.options()
	if err != nil {
		return nil, err
	}
	if options.Model == NoModel && options.Endpoint == nil {
		return nil, errNoModel
	}
	opened, err := embed.Open(ctx, options)
	if err != nil {
		return nil, err
	}
	m.encoder, m.failure = &encoder{Encoder: opened, remote: options.Endpoint != nil}, nil
	return m.encoder, nil
}

// expect makes the encoder another one, whose vectors have this width, so that
// the catalog is indexed anew.
func (m *model) expect(width int) *encoder {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.encoder.width != width {
		m.encoder = &encoder{m.encoder.Encoder, m.encoder.remote, width}
	}
	return m.encoder
}

// fetch downloads the model, unless it is there.
func (m *model) fetch(ctx context.Context, report func(embed.Progress)) error {
	options, err := m.options()
	if err != nil {
		return err
	}
	defer m.progress.Store(nil)
	err = embed.Download(ctx, options, func(p embed.Progress) {
		m.progress.Store(&p)
		report(p)
	})
	if err != nil && ctx.Err() == nil {
		m.fail(err)
	}
	return err
}

func (m *model) fail(err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.failure, m.failedAt = err, time.Now()
}

// recentFailure gives the failure of a download or a query, until it is time to try again.
func (m *model) recentFailure() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.failure == nil || time.Since(m.failedAt) > retryAfter {
		return nil
	}
	return m.failure
}

func (m *model) embedQuery(ctx context.Context, encoder *encoder, r reading) error {
	patient, cancel := context.WithTimeout(ctx, queryPatience)
	defer cancel()
	err := r.embed(patient, encoder)
	if err != nil && ctx.Err() == nil {
		m.fail(err)
	}
	return err
}

// close waits for the searches and the builds that use the encoder.
func (m *model) close() error {
	m.stop()
	m.inUse.Lock()
	defer m.inUse.Unlock()
	m.builds.Wait()
	if m.encoder == nil {
		return nil
	}
	return m.encoder.Close()
}
