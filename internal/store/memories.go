package store

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"
	"time"

	"toolcrib/internal/catalog"
)

// Memories changes with what is learned of any entry.
const Memories Topic = "memories"

// Memory is what was learned of one entry. The zero value knows nothing.
type Memory struct {
	Entry string
	// Revision is that of the Memories topic at the last change.
	Revision int64
	// Overall and Health are moving averages, from -1 for failure to 1 for
	// success: of all outcomes, and of those that say nothing of a task.
	Overall, Health float64
	LastAt          time.Time
	// Tasks counts the different tasks that it served, of which Lessons keeps a sample.
	Tasks   int
	Lessons []Lesson
}

// Lesson is how an entry did at one task.
type Lesson struct {
	Task string `json:"task"`
	// Standing is a moving average like Memory.Overall.
	Standing float32 `json:"standing"`
	// At is the last outcome's time, in Unix milliseconds.
	At int64 `json:"at"`
}

// Teacher updates a memory with its entry's calls, oldest first.
type Teacher func(*Memory, []Call)

func memoryColumns(m *Memory) []any {
	return []any{&m.Entry, &m.Revision, &m.Overall, &m.Health, timeColumn{&m.LastAt}, &m.Tasks}
}

func readMemory(ctx context.Context, q querier, entry string) (Memory, error) {
	return one(ctx, q, func(m *Memory) []any { return append(memoryColumns(m), jsonColumn{&m.Lessons}) },
		`SELECT entry, revision, overall, health, last_at, tasks, lessons FROM memories WHERE entry = $1`, entry)
}

// MemoryOf gives one entry's memory, or ErrNotFound.
func (s *Store) MemoryOf(ctx context.Context, entry string) (Memory, error) {
	return readMemory(ctx, s.reader, entry)
}

const memoriesRevision = `(SELECT revision FROM revisions WHERE topic = 'memories')`

func teachAll(ctx context.Context, tx *sql.Tx, calls []Call, teach Teacher) error {
	byEntry := map[string][]Call{}
	for _, c := range calls {
		if c.Teaches() {
			byEntry[c.Entry] = append(byEntry[c.Entry], c)
		}
	}
	for _, entry := range slices.Sorted(maps.Keys(byEntry)) {
		m, err := readMemory(ctx, tx, entry)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
		teach(&m, byEntry[entry])
		if _, err := tx.ExecContext(ctx, `INSERT INTO memories (entry, revision, overall, health, last_at, tasks, lessons)
			VALUES ($1, `+memoriesRevision+`, $2, $3, $4, $5, $6) ON CONFLICT (entry) DO UPDATE SET revision = excluded.revision,
				overall = excluded.overall, health = excluded.health, last_at = excluded.last_at, tasks = excluded.tasks, lessons = excluded.lessons`,
			entry, m.Overall, m.Health, millis(m.LastAt), m.Tasks, []byte(catalog.JSON(m.Lessons))); err != nil {
			return err
		}
	}
	return nil
}

// Forget blanks an entry's memory and drops its successions; "" stands for all
// entries. The blank row stays, which is how other processes hear of it.
func (s *Store) Forget(ctx context.Context, entry string) error {
	return s.write(ctx, Memories, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, `UPDATE memories SET revision = `+memoriesRevision+`,
			overall = 0, health = 0, last_at = 0, tasks = 0, lessons = $2 WHERE $1 IN ('', entry)`, entry, []byte("[]")); err != nil {
			return err
		}
		for _, statement := range []string{
			`DELETE FROM digests WHERE $1 IN ('', entry)`,
			`DELETE FROM digest_bodies WHERE $1 IN ('', entry)`,
			`DELETE FROM successions WHERE $1 IN ('', earlier, later)`,
		} {
			if _, err := tx.ExecContext(ctx, statement, entry); err != nil {
				return err
			}
		}
		return bump(ctx, tx, Successions)
	})
}

// Digest is a memory's lessons as one model's vectors, in the learner's own encoding.
type Digest struct {
	Entry        string
	Revision     int64
	Centre, Body []byte
}

// Recollection is a Memory without its lessons, and the centre of its Digest.
type Recollection struct {
	Memory
	// Digested is the revision that Centre is of, or 0.
	Digested int64
	Centre   []byte
}

// EachMemorySince visits the memories that changed after a revision.
func (s *Store) EachMemorySince(ctx context.Context, revision int64, model string, visit func(Recollection) error) error {
	return each(ctx, s.reader, func(r *Recollection) []any { return append(memoryColumns(&r.Memory), &r.Digested, &r.Centre) }, visit,
		`SELECT m.entry, m.revision, m.overall, m.health, m.last_at, m.tasks, COALESCE(d.revision, 0), d.centre
			FROM memories m LEFT JOIN digests d ON d.model = $2 AND d.entry = m.entry WHERE m.revision > $1`, revision, model)
}

// DigestBody gives the body of an entry's digest, or ErrNotFound.
func (s *Store) DigestBody(ctx context.Context, model, entry string) ([]byte, error) {
	return one(ctx, s.reader, scalar[[]byte], `SELECT body FROM digest_bodies WHERE model = $1 AND entry = $2`, model, entry)
}

// PutDigests stores digests, but none of a memory that has changed since.
func (s *Store) PutDigests(ctx context.Context, model string, digests []Digest) error {
	return s.write(ctx, quiet, func(tx *sql.Tx) error {
		for _, d := range digests {
			err := found(tx.ExecContext(ctx, `INSERT INTO digests (entry, model, revision, centre)
				SELECT entry, $2, revision, $4 FROM memories WHERE entry = $1 AND revision = $3
				ON CONFLICT (model, entry) DO UPDATE SET revision = excluded.revision, centre = excluded.centre`, d.Entry, model, d.Revision, d.Centre))
			if err == nil {
				_, err = tx.ExecContext(ctx, `INSERT INTO digest_bodies (entry, model, body) VALUES ($1, $2, $3)
					ON CONFLICT (model, entry) DO UPDATE SET body = excluded.body`, d.Entry, model, d.Body)
			}
			if err != nil && !errors.Is(err, ErrNotFound) {
				return err
			}
		}
		return nil
	})
}
