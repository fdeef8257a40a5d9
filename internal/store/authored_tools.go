package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"toolcrib/internal/catalog"
)

// Definition is all that an approval of a tool covers. A new field must be
// omitempty, or the digests of stored approvals would no longer match.
type Definition struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`

	Code string `json:"code,omitempty"`
	// Imports are the modules that Code names.
	Imports []string `json:"imports,omitempty"`
	// Declared are the catalog entries that Code may call.
	Declared []string `json:"declared,omitempty"`

	// SourceID and RemoteName are set for a tool that passes calls to an external source.
	SourceID   string `json:"source_id,omitempty"`
	RemoteName string `json:"remote_name,omitempty"`
}

// Digest is equal only for equal definitions.
func (d Definition) Digest() string {
	sum := sha256.Sum256(catalog.JSON(d))
	return hex.EncodeToString(sum[:])
}

// AuthoredVersion is a tool as it was after one change.
type AuthoredVersion struct {
	Number int
	Definition
	Enabled bool
	// TimeoutMS is 0 for the server's.
	TimeoutMS int
	// Origin is "manual", "import" or "rollback".
	Summary, Origin string
	CreatedAt       time.Time
}

const authoredVersionFields = `v.number, v.definition, v.enabled, v.timeout_ms, v.summary, v.origin, v.created_at`

func authoredVersionColumns(v *AuthoredVersion) []any {
	return []any{&v.Number, authoredJSON{&v.Definition}, &v.Enabled, &v.TimeoutMS, &v.Summary, &v.Origin, timeColumn{&v.CreatedAt}}
}

// AuthoredTool is a tool with its newest version, which Review is about, and the one that serves.
type AuthoredTool struct {
	ID      string
	Server  AuthoredServer
	Current AuthoredVersion
	Review

	// Approved is the definition of ApprovedVersion, or nil.
	Approved        *Definition
	ApprovedVersion int
	ApprovedDigest  string
	RevokedDigests  []string

	CreatedBy string
	CreatedAt time.Time
}

const selectAuthoredTools = `SELECT r.id, r.approved_version, r.approved_digest, r.revoked_digests, r.created_by, r.created_at, a.definition, ` +
	reviewFields + `, ` + authoredServerFields + `, ` + authoredVersionFields + ` FROM authored_tools r
	JOIN authored_servers s ON s.id = r.server_id
	JOIN authored_versions v ON v.tool_id = r.id AND v.number = r.current_version
	LEFT JOIN authored_versions a ON a.tool_id = r.id AND a.number = r.approved_version`

func authoredToolColumns(t *AuthoredTool) []any {
	return slices.Concat([]any{
		&t.ID, &t.ApprovedVersion, &t.ApprovedDigest, authoredJSON{&t.RevokedDigests}, &t.CreatedBy, timeColumn{&t.CreatedAt}, authoredJSON{&t.Approved},
	}, t.columns(), authoredServerColumns(&t.Server), authoredVersionColumns(&t.Current))
}

// Tools lists one server's tools, or all for "", oldest first.
func (v AuthoredView) Tools(ctx context.Context, serverID string) ([]AuthoredTool, error) {
	return all(ctx, v.q, authoredToolColumns, selectAuthoredTools+` WHERE $1 = '' OR s.id = $1 ORDER BY r.created_at, r.id`, serverID)
}

// Tool finds a tool by its id.
func (v AuthoredView) Tool(ctx context.Context, id string) (AuthoredTool, error) {
	return one(ctx, v.q, authoredToolColumns, selectAuthoredTools+` WHERE r.id = $1`, storable(id))
}

// Versions lists a tool's versions, newest first.
func (v AuthoredView) Versions(ctx context.Context, toolID string) ([]AuthoredVersion, error) {
	return all(ctx, v.q, authoredVersionColumns, `SELECT `+authoredVersionFields+` FROM authored_versions v WHERE tool_id = $1 ORDER BY number DESC`, toolID)
}

// PutTool adds or updates a tool, and adds its current version if that is new. No version ever changes.
func (e AuthoredEdit) PutTool(ctx context.Context, t AuthoredTool) error {
	err := e.exec(ctx, `INSERT INTO authored_tools VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)
		ON CONFLICT (id) DO UPDATE SET current_version = excluded.current_version, approved_version = excluded.approved_version,
		approved_digest = excluded.approved_digest, revoked_digests = excluded.revoked_digests, `+updateReview,
		slices.Concat(
			[]any{t.ID, t.Server.ID, t.Current.Number, t.ApprovedVersion, t.ApprovedDigest, []byte(catalog.JSON(t.RevokedDigests)), millis(t.CreatedAt)},
			t.values(), []any{storable(t.CreatedBy)})...)
	if err != nil {
		return err
	}
	v := t.Current
	return e.exec(ctx, `INSERT INTO authored_versions VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (tool_id, number) DO NOTHING`,
		t.ID, v.Number, []byte(catalog.JSON(v.Definition)), flag(v.Enabled), v.TimeoutMS, v.Summary, v.Origin, millis(v.CreatedAt))
}

// DeleteTool removes a tool with its versions, its runs and its undecided requests.
func (e AuthoredEdit) DeleteTool(ctx context.Context, id string) error {
	return errors.Join(
		e.exec(ctx, `DELETE FROM authored_requests WHERE tool_id = $1 AND status = 'pending'`, id),
		e.exec(ctx, `DELETE FROM authored_tools WHERE id = $1`, id))
}
