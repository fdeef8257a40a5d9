package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"

	"toolcrib/internal/catalog"
)

// Registry is the topic of registrations, hidden entries and declared edges.
const Registry Topic = "registry"

// ReadRegistry gives the whole registry.
func (s *Store) ReadRegistry(ctx context.Context) (catalog.Registry, error) {
	var registry catalog.Registry
	var err error
	if registry.Registrations, err = s.registrations(ctx); err != nil {
		return registry, err
	}
	if registry.Hidden, err = all(ctx, s.reader, scalar[string], `SELECT name FROM hidden_entries ORDER BY name`); err != nil {
		return registry, err
	}
	if registry.Edges, err = s.declaredEdges(ctx, false); err != nil {
		return registry, err
	}
	registry.Struck, err = s.declaredEdges(ctx, true)
	return registry, err
}

func (s *Store) registrations(ctx context.Context) ([]catalog.Registration, error) {
	return all(ctx, s.reader, func(r *catalog.Registration) []any {
		return []any{
			&r.Server, &r.Name, &r.Description, (*[]byte)(&r.InputSchema), (*[]byte)(&r.OutputSchema),
			keywordsColumn{&r.Keywords}, (*[]byte)(&r.Meta), &r.AgentWritten, &r.NotesOnly,
		}
	}, `SELECT server, name, description, input_schema, output_schema, keywords, meta, agent_written, notes_only
		FROM registrations ORDER BY server, name`)
}

type keywordsColumn struct{ into *[]string }

func (c keywordsColumn) Scan(value any) error {
	if encoded, _ := value.([]byte); len(encoded) > 0 {
		return json.Unmarshal(encoded, c.into)
	}
	return nil
}

func (s *Store) declaredEdges(ctx context.Context, struck bool) ([]catalog.Edge, error) {
	return all(ctx, s.reader, func(e *catalog.Edge) []any {
		e.Origin = catalog.Declared
		return []any{&e.From, &e.To, &e.Relation, &e.Field, &e.Param}
	}, `SELECT from_name, to_name, relation, field, param FROM declared_edges WHERE struck = $1 ORDER BY id`, flag(struck))
}

// EditRegistry takes remove out of the registry and then puts add in, in one
// transaction. A registration replaces one of its name; an edge that is there keeps its place.
func (s *Store) EditRegistry(ctx context.Context, remove, add catalog.Registry) error {
	const putEdge = `INSERT INTO declared_edges (from_name, to_name, relation, field, param, struck) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (from_name, to_name, relation) DO UPDATE SET struck = excluded.struck`
	edgeRow := func(struck bool) func(catalog.Edge) []any {
		return func(e catalog.Edge) []any { return []any{e.From, e.To, e.Relation, e.Field, e.Param, flag(struck)} }
	}
	name := func(name string) []any { return []any{name} }
	return s.write(ctx, Registry, func(tx *sql.Tx) error {
		return errors.Join(
			execRows(ctx, tx, `DELETE FROM registrations WHERE server = $1 AND name = $2`,
				remove.Registrations, func(r catalog.Registration) []any { return []any{r.Server, r.Name} }),
			execRows(ctx, tx, `DELETE FROM hidden_entries WHERE name = $1`, remove.Hidden, name),
			execRows(ctx, tx, `DELETE FROM declared_edges WHERE from_name = $1 AND to_name = $2 AND relation = $3`,
				remove.Edges, func(e catalog.Edge) []any { return []any{e.From, e.To, e.Relation} }),
			execRows(ctx, tx, putRegistration, add.Registrations, registrationRow),
			execRows(ctx, tx, `INSERT INTO hidden_entries (name) VALUES ($1) ON CONFLICT DO NOTHING`, add.Hidden, name),
			execRows(ctx, tx, putEdge, add.Edges, edgeRow(false)),
			execRows(ctx, tx, putEdge, add.Struck, edgeRow(true)),
		)
	})
}

const putRegistration = `INSERT INTO registrations
	(server, name, description, input_schema, output_schema, keywords, meta, agent_written, notes_only)
	VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
	ON CONFLICT (server, name) DO UPDATE SET description = excluded.description, input_schema = excluded.input_schema,
		output_schema = excluded.output_schema, keywords = excluded.keywords, meta = excluded.meta,
		agent_written = excluded.agent_written, notes_only = excluded.notes_only`

func registrationRow(r catalog.Registration) []any {
	var keywords []byte
	if len(r.Keywords) > 0 {
		keywords = catalog.JSON(r.Keywords)
	}
	return []any{
		r.Server, r.Name, r.Description, []byte(r.InputSchema), []byte(r.OutputSchema),
		keywords, []byte(r.Meta), flag(r.AgentWritten), flag(r.NotesOnly),
	}
}

// execRows runs one prepared statement for each item.
func execRows[T any](ctx context.Context, tx *sql.Tx, statement string, items []T, row func(T) []any) error {
	if len(items) == 0 {
		return nil
	}
	prepared, err := tx.PrepareContext(ctx, statement)
	if err != nil {
		return err
	}
	defer prepared.Close()
	for _, item := range items {
		if _, err := prepared.ExecContext(ctx, row(item)...); err != nil {
			return err
		}
	}
	return nil
}

// FollowedDigest gives the digest that a file had when it was last imported, or ErrNotFound.
func (s *Store) FollowedDigest(ctx context.Context, path string) (string, error) {
	return one(ctx, s.reader, scalar[string], `SELECT digest FROM followed_files WHERE path = $1`, path)
}

// SetFollowedDigest notes that a file was imported.
func (s *Store) SetFollowedDigest(ctx context.Context, path, digest string) error {
	return s.exec(ctx, quiet, `INSERT INTO followed_files (path, digest) VALUES ($1, $2)
		ON CONFLICT (path) DO UPDATE SET digest = excluded.digest`, path, digest)
}
