package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"toolcrib/internal/catalog"
)

// Authored changes with any authored server, tool, request or source.
const Authored Topic = "authored"

// AuthoredView reads authored servers and what belongs to them.
type AuthoredView struct{ q querier }

// AuthoredEdit reads and changes them in one transaction.
type AuthoredEdit struct {
	AuthoredView
	tx *sql.Tx
}

// Authored gives the view of what is committed.
func (s *Store) Authored() AuthoredView { return AuthoredView{s.reader} }

// EditAuthored runs change in a transaction. Edits take turns, across processes too.
func (s *Store) EditAuthored(ctx context.Context, change func(AuthoredEdit) error) error {
	return s.write(ctx, Authored, func(tx *sql.Tx) error { return change(AuthoredEdit{AuthoredView{tx}, tx}) })
}

func (e AuthoredEdit) exec(ctx context.Context, statement string, args ...any) error {
	_, err := e.tx.ExecContext(ctx, statement, args...)
	return err
}

// AuthoredServer is a group of authored tools that share secrets and granted hosts.
type AuthoredServer struct {
	ID, Name, Description, Status string
	// TimeoutMS is for tools that have none of their own.
	TimeoutMS            int
	CreatedAt, UpdatedAt time.Time
}

const authoredServerFields = `s.id, s.name, s.description, s.status, s.timeout_ms, s.created_at, s.updated_at`

func authoredServerColumns(s *AuthoredServer) []any {
	return []any{&s.ID, &s.Name, &s.Description, &s.Status, &s.TimeoutMS, timeColumn{&s.CreatedAt}, timeColumn{&s.UpdatedAt}}
}

// Servers lists the servers by name.
func (v AuthoredView) Servers(ctx context.Context) ([]AuthoredServer, error) {
	return all(ctx, v.q, authoredServerColumns, `SELECT `+authoredServerFields+` FROM authored_servers s ORDER BY name`)
}

// Server finds a server by its id or its name.
func (v AuthoredView) Server(ctx context.Context, key string) (AuthoredServer, error) {
	return one(ctx, v.q, authoredServerColumns, `SELECT `+authoredServerFields+` FROM authored_servers s WHERE id = $1 OR name = $1`, storable(key))
}

// PutServer adds or updates a server.
func (e AuthoredEdit) PutServer(ctx context.Context, s AuthoredServer) error {
	return e.exec(ctx, `INSERT INTO authored_servers VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (id) DO UPDATE SET
		description = excluded.description, status = excluded.status, timeout_ms = excluded.timeout_ms, updated_at = excluded.updated_at`,
		s.ID, s.Name, storable(s.Description), s.Status, s.TimeoutMS, millis(s.CreatedAt), millis(time.Now()))
}

// DeleteServer removes a server and all that belongs to it. Decisions on modules stay.
func (e AuthoredEdit) DeleteServer(ctx context.Context, id string) error {
	return errors.Join(
		e.exec(ctx, `DELETE FROM authored_requests WHERE server_id = $1 AND (kind <> 'module' OR status = 'pending')`, id),
		e.exec(ctx, `DELETE FROM authored_servers WHERE id = $1`, id))
}

// Review is where a tool or a request stands with the person.
type Review struct {
	Status                 catalog.ApprovalStatus
	Notes                  string
	RequestedBy, DecidedBy string
	RequestedAt, DecidedAt time.Time
	Reason                 string
}

const (
	reviewFields = `r.status, r.notes, r.requested_by, r.requested_at, r.decided_by, r.decided_at, r.reason`
	updateReview = `status = excluded.status, notes = excluded.notes, requested_by = excluded.requested_by, requested_at = excluded.requested_at,
		decided_by = excluded.decided_by, decided_at = excluded.decided_at, reason = excluded.reason`
)

func (r *Review) columns() []any {
	return []any{&r.Status, &r.Notes, &r.RequestedBy, timeColumn{&r.RequestedAt}, &r.DecidedBy, timeColumn{&r.DecidedAt}, &r.Reason}
}

func (r *Review) values() []any {
	return []any{
		string(r.Status), storable(r.Notes), storable(r.RequestedBy), millis(r.RequestedAt),
		storable(r.DecidedBy), millis(r.DecidedAt), storable(r.Reason),
	}
}

// AuthoredRequest asks for a module, for a host, or to send a secret to an external source.
type AuthoredRequest struct {
	ID   string
	Kind catalog.ApprovalKind
	// ServerID and ToolID say who asked; either may be empty or gone.
	ServerID, ToolID string
	// Subject is the module, the host with any port, or the source's id.
	Subject string
	// Detail is a module's PyPI package, or "" for the standard library.
	Detail string
	Review
}

// Requests lists all requests, oldest first.
func (v AuthoredView) Requests(ctx context.Context) ([]AuthoredRequest, error) {
	return all(ctx, v.q, func(r *AuthoredRequest) []any {
		return append([]any{&r.ID, &r.Kind, &r.ServerID, &r.ToolID, &r.Subject, &r.Detail}, r.columns()...)
	}, `SELECT id, kind, server_id, tool_id, subject, detail, `+reviewFields+` FROM authored_requests r ORDER BY requested_at, id`)
}

// PutRequest adds a request, or updates its review. What it asks for never changes.
func (e AuthoredEdit) PutRequest(ctx context.Context, r AuthoredRequest) error {
	return e.exec(ctx, `INSERT INTO authored_requests VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)
		ON CONFLICT (id) DO UPDATE SET `+updateReview,
		append([]any{r.ID, string(r.Kind), r.ServerID, r.ToolID, r.Subject, r.Detail}, r.values()...)...)
}

// AuthoredSource is a remote MCP server whose tools an authored server may take in.
type AuthoredSource struct {
	ID, ServerID, Name, URL, Transport string
	AuthType, AuthSecret, AuthHeader   string
	Status                             string
	// Tools are the source's own definitions, as of DiscoveredAt.
	Tools        []json.RawMessage
	DiscoveredAt time.Time
}

// Sources lists the sources of all servers, by name.
func (v AuthoredView) Sources(ctx context.Context) ([]AuthoredSource, error) {
	return all(ctx, v.q, func(s *AuthoredSource) []any {
		return []any{
			&s.ID, &s.ServerID, &s.Name, &s.URL, &s.Transport, &s.AuthType, &s.AuthSecret, &s.AuthHeader,
			&s.Status, authoredJSON{&s.Tools}, timeColumn{&s.DiscoveredAt},
		}
	}, `SELECT id, server_id, name, url, transport, auth_type, auth_secret, auth_header, status, tools, discovered_at
		FROM authored_sources ORDER BY name, id`)
}

// PutSource adds a source, or updates what was found there. Its address never
// changes, since a person's approval names it.
func (e AuthoredEdit) PutSource(ctx context.Context, s AuthoredSource) error {
	return e.exec(ctx, `INSERT INTO authored_sources VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)
		ON CONFLICT (id) DO UPDATE SET status = excluded.status, tools = excluded.tools, discovered_at = excluded.discovered_at`,
		s.ID, s.ServerID, storable(s.Name), storable(s.URL), s.Transport, s.AuthType, s.AuthSecret, s.AuthHeader,
		s.Status, []byte(catalog.JSON(s.Tools)), millis(s.DiscoveredAt))
}

// authoredJSON scans a column of JSON into a value, which NULL leaves as it is.
type authoredJSON struct{ into any }

func (c authoredJSON) Scan(value any) error {
	if stored, ok := value.([]byte); ok {
		return json.Unmarshal(stored, c.into)
	}
	return nil
}
