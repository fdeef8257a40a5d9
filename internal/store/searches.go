package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"toolcrib/internal/catalog"
)

// Search is one line of the search log. Its texts are redacted.
type Search struct {
	ID             string
	At             time.Time
	Caller, Client string
	Query          string
	Hits           []SearchHit
	// Weak says that it found nothing that fits.
	Weak bool
	// AnswerBytes is the answer's size, and CatalogBytes that of all the
	// definitions that the caller would have been sent without search.
	AnswerBytes, CatalogBytes int
}

// SearchHit is one result of a Search.
type SearchHit struct {
	Name string `json:"name"`
	// Step is the caller's step that it answered, if there were steps.
	Step string `json:"step,omitempty"`
	// Needed marks a prerequisite, which is there for another hit and not for the task.
	Needed bool `json:"needed,omitempty"`
}

// jsonColumn scans JSON of our own into a value.
type jsonColumn struct{ into any }

func (c jsonColumn) Scan(value any) error {
	doc, _ := value.([]byte)
	return json.Unmarshal(doc, c.into)
}

const selectSearches = `SELECT id, at, caller, client, query, hits, weak, answer_bytes, catalog_bytes FROM searches`

func searchColumns(s *Search) []any {
	return []any{&s.ID, timeColumn{&s.At}, &s.Caller, &s.Client, &s.Query, jsonColumn{&s.Hits}, &s.Weak, &s.AnswerBytes, &s.CatalogBytes}
}

// AddSearches appends to the search log. A search that is there already stays as it is.
func (s *Store) AddSearches(ctx context.Context, searches []Search) error {
	return s.write(ctx, quiet, func(tx *sql.Tx) error {
		return insertAll(ctx, tx, `INSERT INTO searches (id, at, caller, client, query, hits, weak, answer_bytes, catalog_bytes) VALUES %s
			ON CONFLICT (id) DO NOTHING`, searches, func(r Search) []any {
			return []any{r.ID, millis(r.At), storable(r.Caller), storable(r.Client), storable(r.Query), []byte(catalog.JSON(r.Hits)), flag(r.Weak), r.AnswerBytes, r.CatalogBytes}
		})
	})
}

// SearchByID gives one of a caller's searches, or ErrNotFound.
func (s *Store) SearchByID(ctx context.Context, caller, id string) (Search, error) {
	return one(ctx, s.reader, searchColumns, selectSearches+` WHERE id = $1 AND caller = $2`, storable(id), storable(caller))
}

// RecentSearches gives a client's last searches since a time, newest first.
func (s *Store) RecentSearches(ctx context.Context, caller, client string, since time.Time, limit int) ([]Search, error) {
	return all(ctx, s.reader, searchColumns, selectSearches+` WHERE caller = $1 AND client = $2 AND at >= $3 ORDER BY at DESC LIMIT $4`,
		storable(caller), storable(client), millis(since), limit)
}

// SearchTotals sums up the search log.
type SearchTotals struct {
	Searches, Weak            int64
	AnswerBytes, CatalogBytes int64
}

// SumSearches gives the totals of the searches since a time.
func (s *Store) SumSearches(ctx context.Context, since time.Time) (SearchTotals, error) {
	return one(ctx, s.reader, func(t *SearchTotals) []any { return []any{&t.Searches, &t.Weak, &t.AnswerBytes, &t.CatalogBytes} },
		`SELECT COUNT(*), CAST(COALESCE(SUM(weak), 0) AS BIGINT), CAST(COALESCE(SUM(answer_bytes), 0) AS BIGINT),
			CAST(COALESCE(SUM(catalog_bytes), 0) AS BIGINT) FROM searches WHERE at >= $1`, millis(since))
}

// Miss is a query that found nothing that fits.
type Miss struct {
	Query  string    `json:"query"`
	Times  int64     `json:"times"`
	LastAt time.Time `json:"last_at"`
}

// Misses gives the queries that found nothing since a time, the most frequent first.
func (s *Store) Misses(ctx context.Context, since time.Time, limit int) ([]Miss, error) {
	return all(ctx, s.reader, func(m *Miss) []any { return []any{&m.Query, &m.Times, timeColumn{&m.LastAt}} },
		`SELECT query, COUNT(*), MAX(at) FROM searches WHERE weak = 1 AND at >= $1 GROUP BY query ORDER BY 2 DESC, 3 DESC LIMIT $2`, millis(since), limit)
}

// TrimSearches drops the log's lines from before a time.
func (s *Store) TrimSearches(ctx context.Context, before time.Time) error {
	return s.trim(ctx, "searches", before)
}
