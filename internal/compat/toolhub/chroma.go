package toolhub

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"net/url"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite" // registers "sqlite"

	"toolcrib/internal/catalog"
	"toolcrib/internal/crib"
	"toolcrib/internal/wire"
)

const (
	chromaFile = "chroma.sqlite3"
	collection = "claude_tools"
)

// readChroma reads the entries of Tool Box's collection. The vectors are left
// behind: they are made again with our own model.
func readChroma(ctx context.Context, path string) ([]record, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: "mode=ro&_pragma=busy_timeout(10000)"}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	defer db.Close()
	records, err := queryChroma(ctx, db)
	if _, worded := errors.AsType[*catalog.Error](err); err != nil && !worded && !errors.Is(err, crib.ErrNotRecognised) {
		err = catalog.Errorf(catalog.Invalid, "%s cannot be read as a ChromaDB database: %w", path, err).
			WithHint("Stop Tool Box, and import again. The file was not changed.")
	}
	return records, err
}

func queryChroma(ctx context.Context, db *sql.DB) ([]record, error) {
	var tables int
	if err := db.QueryRowContext(ctx, `SELECT COUNT(*) FROM sqlite_master WHERE name = 'embedding_metadata'`).Scan(&tables); err != nil {
		return nil, err
	} else if tables == 0 {
		return nil, crib.ErrNotRecognised
	}
	var id string
	if err := db.QueryRowContext(ctx, `SELECT id FROM collections WHERE name = ?`, collection).Scan(&id); errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	rows, err := db.QueryContext(ctx, `SELECT e.embedding_id, json_group_object(m.key, m.string_value)
		FROM embeddings e JOIN segments s ON s.id = e.segment_id JOIN embedding_metadata m ON m.id = e.id
		WHERE s.collection = ? GROUP BY e.id ORDER BY e.id`, id)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var records []record
	for rows.Next() {
		var id, fields string
		if err := rows.Scan(&id, &fields); err != nil {
			return nil, err
		}
		records = append(records, chromaRecord(id, wire.AsObject([]byte(fields))))
	}
	return records, rows.Err()
}

func chromaRecord(id string, fields wire.Object) record {
	r := record{
		name: cmp.Or(fields.Text("name"), id), description: cmp.Or(fields.Text("description"), fields.Text("chroma:document")),
		meta: wire.Object{}.With("type", catalog.JSON(knownType(fields.Text("type")))),
	}
	if document := fields.Text("chroma:document"); document != "" && document != r.description {
		r.keywords = []string{document}
	}
	// ChromaDB keeps only scalars, so Tool Box stored these as JSON text.
	for _, key := range []string{"mcpCli", "skillMeta", "instances", "mcpCliPattern"} {
		if text := json.RawMessage(fields.Text(key)); wire.Check(text) == nil {
			r.meta = r.meta.With(key, text)
		} else if len(text) > 0 {
			r.meta = r.meta.With(key, fields.Get(key))
		}
	}
	return r
}
