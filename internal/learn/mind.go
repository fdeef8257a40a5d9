package learn

import (
	"context"
	"errors"
	"sync"
	"time"

	"toolcrib/internal/store"
)

// digestsKept bounds the memory for lessons, at about 35 KB an entry.
const digestsKept = 256

// Mind is what one process knows of the stored memories, for one model. It
// holds a summary of each, and reads an entry's lessons when a search needs them.
type Mind struct {
	store *store.Store
	model Model

	// seen is the newest revision taken in. Only catchUp, one at a time, uses it.
	seen int64

	mu     sync.RWMutex
	places map[string]int
	known  []summary
	// centres and scales have a row for each of known, as embed.Scores takes them.
	width   int
	centres []int8
	scales  []float32

	cacheMu sync.Mutex
	cache   map[string]*digest
}

type summary struct {
	entry           string
	overall, health float32
	lastAt          time.Time
	tasks, served   int
	breadth         float32
	hasLessons      bool
}

func newMind(s *store.Store, model Model) *Mind {
	model.ID += digestVersion
	return &Mind{store: s, model: model, places: map[string]int{}, cache: map[string]*digest{}}
}

// catchUp reads the memories that changed, and embeds the tasks that are new to the model.
func (m *Mind) catchUp(ctx context.Context) error {
	var undigested []string
	newest := m.seen
	if err := m.store.EachMemorySince(ctx, m.seen, m.model.ID, func(r store.Recollection) error {
		if newest = max(newest, r.Revision); r.Digested != r.Revision {
			undigested = append(undigested, r.Entry)
		}
		m.take(r.Memory, r.Centre)
		return nil
	}); err != nil {
		return err
	}
	var unsaved []store.Digest
	for i, entry := range undigested {
		memory, d, err := m.redigest(ctx, entry)
		if err != nil {
			return err
		}
		unsaved = append(unsaved, store.Digest{Entry: entry, Revision: memory.Revision, Centre: d.centre().encode(), Body: d.encode()})
		if len(unsaved) == 32 || i == len(undigested)-1 {
			if err := m.save(ctx, unsaved); err != nil {
				return err
			}
			unsaved = nil
		}
	}
	m.seen = newest
	return nil
}

func (m *Mind) redigest(ctx context.Context, entry string) (store.Memory, *digest, error) {
	memory, err := m.store.MemoryOf(ctx, entry)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return memory, nil, err
	}
	old, err := m.digestOf(ctx, entry)
	if err != nil {
		return memory, nil, err
	}
	d, err := digestOf(ctx, m.model, memory.Lessons, old)
	return memory, d, err
}

func (m *Mind) save(ctx context.Context, digests []store.Digest) error {
	if err := m.store.PutDigests(ctx, m.model.ID, digests); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, d := range digests {
		m.setCentre(m.places[d.Entry], d.Centre)
	}
	return nil
}

func (m *Mind) take(memory store.Memory, encodedCentre []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	place, known := m.places[memory.Entry]
	if !known {
		place, m.places[memory.Entry] = len(m.known), len(m.known)
		m.known, m.scales, m.centres = append(m.known, summary{}), append(m.scales, 0), append(m.centres, make([]int8, m.width)...)
	}
	m.known[place] = summary{entry: memory.Entry, overall: float32(memory.Overall), health: float32(memory.Health), lastAt: memory.LastAt, tasks: memory.Tasks}
	m.setCentre(place, encodedCentre)
}

func (m *Mind) setCentre(place int, encoded []byte) {
	c, s := decodeCentre(encoded), &m.known[place]
	if len(c.vector) > 0 && len(c.vector) != m.width {
		m.width, m.centres = len(c.vector), make([]int8, len(c.vector)*len(m.known))
		clear(m.scales)
	}
	copy(m.centres[place*m.width:], c.vector)
	m.scales[place], s.served, s.breadth, s.hasLessons = c.scale, c.served, c.breadth, len(encoded) > 0
	m.cacheMu.Lock()
	defer m.cacheMu.Unlock()
	delete(m.cache, s.entry)
}

// digestOf gives an entry's stored digest, which is empty if it has none.
func (m *Mind) digestOf(ctx context.Context, entry string) (*digest, error) {
	m.cacheMu.Lock()
	defer m.cacheMu.Unlock()
	if d := m.cache[entry]; d != nil {
		return d, nil
	}
	body, err := m.store.DigestBody(ctx, m.model.ID, entry)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	for other := range m.cache { // a map's order makes this a random eviction
		if len(m.cache) < digestsKept {
			break
		}
		delete(m.cache, other)
	}
	m.cache[entry] = decodeDigest(body)
	return m.cache[entry], nil
}
