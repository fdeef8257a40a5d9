package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"
)

// ChainsTopic changes when a chain is saved or deleted.
const ChainsTopic Topic = "chains"

// Chain is a saved chain.
type Chain struct {
	Name         string          `json:"name"`
	Description  string          `json:"description"`
	Steps        json.RawMessage `json:"steps"`
	InputSchema  json.RawMessage `json:"inputSchema"`
	ReadOnly     bool            `json:"read_only"`
	Owner        string          `json:"owner"`
	AgentWritten bool            `json:"agent_written"`
	UpdatedAt    time.Time       `json:"updated_at"`
}

const selectChains = `SELECT name, description, steps, input_schema, read_only, owner, agent_written, updated_at FROM chains`

func chainColumns(c *Chain) []any {
	return []any{
		&c.Name, &c.Description, (*[]byte)(&c.Steps), (*[]byte)(&c.InputSchema),
		&c.ReadOnly, &c.Owner, &c.AgentWritten, timeColumn{&c.UpdatedAt},
	}
}

// Chains lists the saved chains by name.
func (s *Store) Chains(ctx context.Context) ([]Chain, error) {
	return all(ctx, s.reader, chainColumns, selectChains+` ORDER BY name`)
}

// Chain reads one saved chain.
func (s *Store) Chain(ctx context.Context, name string) (Chain, error) {
	return one(ctx, s.reader, chainColumns, selectChains+` WHERE name = $1`, name)
}

// PutChain saves a chain. Unless anyOwner is set, it gives ErrNotFound rather
// than replace a chain of another owner.
func (s *Store) PutChain(ctx context.Context, c Chain, anyOwner bool) error {
	return s.execFound(ctx, ChainsTopic, `INSERT INTO chains
		(name, description, steps, input_schema, read_only, owner, agent_written, updated_at) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
		ON CONFLICT (name) DO UPDATE SET description = excluded.description, steps = excluded.steps, input_schema = excluded.input_schema,
			read_only = excluded.read_only, owner = excluded.owner, agent_written = excluded.agent_written, updated_at = excluded.updated_at
		WHERE chains.owner = excluded.owner OR $9 = 1`,
		c.Name, c.Description, []byte(c.Steps), []byte(c.InputSchema), flag(c.ReadOnly), c.Owner, flag(c.AgentWritten), millis(c.UpdatedAt), flag(anyOwner))
}

// DeleteChain removes a saved chain, or gives ErrNotFound.
func (s *Store) DeleteChain(ctx context.Context, name string) error {
	return s.execFound(ctx, ChainsTopic, `DELETE FROM chains WHERE name = $1`, name)
}

// ChainLink says that a part of one tool's result filled another's parameter
// in a chain that worked.
type ChainLink struct {
	Source, Target, Param string
	// Path is a jq path into the source's value, after Transform.
	Path, Transform string
}

// ChainLinks lists the links, the newest first.
func (s *Store) ChainLinks(ctx context.Context) ([]ChainLink, error) {
	return all(ctx, s.reader, func(l *ChainLink) []any { return []any{&l.Source, &l.Target, &l.Param, &l.Path, &l.Transform} },
		`SELECT source, target, param, path, transform FROM chain_links ORDER BY used_at DESC LIMIT 10000`)
}

// ResultShape is the structure of a tool's results, without their values.
type ResultShape struct {
	Tool string
	// Shape is a JSON Schema.
	Shape json.RawMessage
	// Format says how the text holds it, where that is not as JSON.
	Format string
}

// ResultShapes lists the shapes.
func (s *Store) ResultShapes(ctx context.Context) ([]ResultShape, error) {
	return all(ctx, s.reader, func(r *ResultShape) []any { return []any{&r.Tool, (*[]byte)(&r.Shape), &r.Format} },
		`SELECT tool, shape, format FROM result_shapes`)
}

// ChainNotes is what chains record without being asked, written in batches.
type ChainNotes struct {
	// Runs finished without ever being resumable.
	Runs   []ChainRun
	Links  []ChainLink
	Shapes []ResultShape
}

// AddChainNotes writes a batch, and deletes the runs last touched before expiry.
func (s *Store) AddChainNotes(ctx context.Context, notes ChainNotes, expiry time.Time) error {
	now := millis(time.Now())
	return s.write(ctx, quiet, func(tx *sql.Tx) error {
		for _, run := range notes.Runs {
			if _, err := upsertChainRun(ctx, tx, run); err != nil {
				return err
			}
		}
		for _, l := range notes.Links {
			if _, err := tx.ExecContext(ctx, `INSERT INTO chain_links (source, target, param, path, transform, used_at) VALUES ($1, $2, $3, $4, $5, $6)
				ON CONFLICT (source, target, param) DO UPDATE SET path = excluded.path, transform = excluded.transform, used_at = excluded.used_at`,
				l.Source, l.Target, l.Param, l.Path, l.Transform, now); err != nil {
				return err
			}
		}
		for _, r := range notes.Shapes {
			if _, err := tx.ExecContext(ctx, `INSERT INTO result_shapes (tool, shape, format, seen_at) VALUES ($1, $2, $3, $4)
				ON CONFLICT (tool) DO UPDATE SET shape = excluded.shape, format = excluded.format, seen_at = excluded.seen_at`,
				r.Tool, []byte(r.Shape), r.Format, now); err != nil {
				return err
			}
		}
		_, err := tx.ExecContext(ctx, `DELETE FROM chain_runs WHERE updated_at < $1`, millis(expiry))
		return err
	})
}

// ForgetChainLearning deletes the links and the result shapes.
func (s *Store) ForgetChainLearning(ctx context.Context) error {
	return s.exec(ctx, quiet, `DELETE FROM chain_links; DELETE FROM result_shapes`)
}
