package chain

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/chain/shape"
	"toolcrib/internal/store"
	"toolcrib/internal/wire"
)

// Settings are the parts of the config that chains go by.
type Settings struct {
	// Learning allows links and result shapes to be kept.
	Learning bool
	// Retention is how long a run is kept.
	Retention time.Duration
}

const (
	notesDelay = 500 * time.Millisecond
	// sampleEvery is how often a tool's result is looked at for its shape.
	sampleEvery    = 10 * time.Minute
	maxSampleBytes = 16 << 20
)

// notebook gathers what nobody waits for, and writes it in batches, off the path of calls.
type notebook struct {
	door     Door
	store    *store.Store
	settings func() Settings
	log      *slog.Logger

	flushing sync.Mutex

	mu      sync.Mutex
	timer   *time.Timer
	runs    []finishedRun
	links   map[[3]string]store.ChainLink
	samples map[string]catalog.Result
	// due holds when each tool's result is next wanted.
	due map[string]time.Time
}

type finishedRun struct {
	record store.ChainRun
	trace  []Trace
}

// Observe learns the shape of a tool's result, for planning, where the tool
// declares none. It returns at once.
func (e *Engine) Observe(entry *catalog.Entry, result catalog.Result) {
	n := e.notes
	if len(entry.OutputSchema) > 0 || !entry.Kind.Acts() || len(result) > maxSampleBytes || !n.settings().Learning {
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if time.Now().Before(n.due[entry.Name]) {
		return
	}
	if n.samples == nil {
		n.samples = map[string]catalog.Result{}
	}
	n.samples[entry.Name] = result
	n.scheduleLocked()
}

// Learned gives what earlier calls and runs showed, unless learning is off.
func (e *Engine) Learned(ctx context.Context) (shapes []store.ResultShape, links []store.ChainLink, err error) {
	if !e.notes.settings().Learning {
		return nil, nil, nil
	}
	if err := e.Flush(ctx); err != nil {
		return nil, nil, err
	}
	if shapes, err = e.store.ResultShapes(ctx); err != nil {
		return nil, nil, err
	}
	links, err = e.store.ChainLinks(ctx)
	return shapes, links, err
}

func (n *notebook) addRun(record store.ChainRun, trace []Trace) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.runs = append(n.runs, finishedRun{record, trace})
	n.scheduleLocked()
}

func (n *notebook) addLinks(links []store.ChainLink) {
	if len(links) == 0 || !n.settings().Learning {
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.links == nil {
		n.links = map[[3]string]store.ChainLink{}
	}
	for _, link := range links {
		n.links[[3]string{link.Source, link.Target, link.Param}] = link
	}
	n.scheduleLocked()
}

func (n *notebook) schedule() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.scheduleLocked()
}

func (n *notebook) scheduleLocked() {
	if n.timer == nil {
		n.timer = time.AfterFunc(notesDelay, func() {
			if err := n.flush(context.Background()); err != nil {
				n.log.Warn("record finished chain runs", "error", err)
			}
		})
	}
}

func (n *notebook) flush(ctx context.Context) error {
	n.flushing.Lock()
	defer n.flushing.Unlock()
	n.mu.Lock()
	timer, runs, links, samples := n.timer, n.runs, n.links, n.samples
	n.timer, n.runs, n.links, n.samples = nil, nil, nil, nil
	n.mu.Unlock()
	if timer == nil {
		return nil
	}
	timer.Stop()
	var notes store.ChainNotes
	for _, run := range runs {
		notes.Runs = append(notes.Runs, redactRun(n.door, run.record, run.trace))
	}
	notes.Links = slices.DeleteFunc(slices.Collect(maps.Values(links)), func(link store.ChainLink) bool {
		text := strings.Join([]string{link.Param, link.Path, link.Transform}, " ")
		return len(text) > 500 || text != catalog.Visible(wire.Text(n.door.Redact(wire.Quote(text))))
	})
	notes.Shapes = n.shapes(samples)
	// Looking at results must not cost a write each time.
	if len(samples) > 0 && len(notes.Runs)+len(notes.Links)+len(notes.Shapes) == 0 {
		return nil
	}
	return n.store.AddChainNotes(ctx, notes, time.Now().Add(-n.settings().Retention))
}

func (n *notebook) shapes(samples map[string]catalog.Result) []store.ResultShape {
	var shapes []store.ResultShape
	for tool, result := range samples {
		// Prose and empty lists say little, and may be a tool's way to report a
		// fault, so they replace no shape.
		described, format, telling := shape.Of(result)
		if !telling {
			continue
		}
		shapes = append(shapes, store.ResultShape{Tool: tool, Shape: n.door.Redact(described), Format: format})
		n.mu.Lock()
		if n.due == nil {
			n.due = map[string]time.Time{}
		}
		n.due[tool] = time.Now().Add(sampleEvery)
		n.mu.Unlock()
	}
	return shapes
}
