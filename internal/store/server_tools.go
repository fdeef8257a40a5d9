package store

import (
	"context"
	"database/sql"
	"time"

	"toolcrib/internal/catalog"
)

// ToolDefinition is an upstream tool as it was just listed. Digest covers what a reviewer cares about.
type ToolDefinition struct {
	ID, Server, Digest string
	JSON               []byte
}

// ToolChange is a tool whose definition is not the one that was first seen.
type ToolChange struct {
	ID, Server string
	// Before is the definition that was last accepted before After.
	Before, After []byte
	Digest        string
	Status        catalog.ApprovalStatus
	ChangedAt     time.Time
	DecidedBy     string
	DecidedAt     time.Time
	Reason        string
}

func noteDefinitions(ctx context.Context, tx *sql.Tx, tools []ToolDefinition) error {
	for _, tool := range tools {
		if _, err := tx.ExecContext(ctx, `INSERT INTO server_tools (id, server, accepted, accepted_digest, latest_digest) VALUES ($1, $2, $3, $4, $4)
			ON CONFLICT (id) DO UPDATE SET latest = $3, latest_digest = $4, previous = server_tools.accepted, changed_at = $5,
				status = CASE WHEN server_tools.accepted_digest = $4 THEN '' ELSE 'pending' END, decided_by = '', decided_at = 0, reason = ''
			WHERE server_tools.latest_digest <> $4`, tool.ID, tool.Server, tool.JSON, tool.Digest, millis(time.Now())); err != nil {
			return err
		}
	}
	return nil
}

// ToolChanges gives each tool's latest change, oldest first.
func (s *Store) ToolChanges(ctx context.Context) ([]ToolChange, error) {
	return all(ctx, s.reader, func(c *ToolChange) []any {
		return []any{&c.ID, &c.Server, &c.Before, &c.After, &c.Digest, &c.Status, timeColumn{&c.ChangedAt}, &c.DecidedBy, timeColumn{&c.DecidedAt}, &c.Reason}
	}, `SELECT id, server, previous, latest, latest_digest, status, changed_at, decided_by, decided_at, reason
		FROM server_tools WHERE status <> '' ORDER BY changed_at, id`)
}

// DecideToolChange records a verdict on the definition whose digest is
// d.Version. It gives ErrNotFound if the tool has changed again since.
func (s *Store) DecideToolChange(ctx context.Context, d catalog.Decision) error {
	outcome := `status = 'approved', accepted = latest, accepted_digest = latest_digest`
	if d.Verdict != catalog.Approve {
		// Without a digest, every definition but the next approved one counts as a change.
		outcome = `status = 'rejected', accepted = previous, accepted_digest = CASE WHEN status = 'approved' THEN '' ELSE accepted_digest END`
	}
	return s.execFound(ctx, TopicServers, `UPDATE server_tools SET `+outcome+`, decided_by = $3, decided_at = $4, reason = $5
		WHERE id = $1 AND latest_digest = $2 AND status <> ''`, d.ID, d.Version, d.By, millis(time.Now()), d.Reason)
}
