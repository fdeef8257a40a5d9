package store

import (
	"context"
	"database/sql"
	"errors"
	"reflect"
	"time"
)

// TopicServers covers upstream servers' states, lists and changed tools.
const TopicServers Topic = "servers"

// Server is what is known about an upstream server.
type Server struct {
	Name string
	// Listed and Tried are digests of a configuration: the one that the lists
	// came from, and the one that all the fields after Tried are about.
	Listed   string
	ListedAt time.Time
	Facts    []byte
	// Restarts grows when every process should drop its connection.
	Restarts int64

	Tried         string
	TriedAt       time.Time
	Handshake     string
	Failure, Hint string
	FailedAt      time.Time
	NeedsLogin    bool
	// Challenge is the WWW-Authenticate header that last asked for a login.
	Challenge string
}

const selectServers = `SELECT name, listed, listed_at, facts, restarts, tried, tried_at, handshake,
	failure, hint, failed_at, needs_login, challenge FROM servers`

func serverColumns(s *Server) []any {
	return []any{
		&s.Name, &s.Listed, timeColumn{&s.ListedAt}, &s.Facts, &s.Restarts, &s.Tried, timeColumn{&s.TriedAt}, &s.Handshake,
		&s.Failure, &s.Hint, timeColumn{&s.FailedAt}, &s.NeedsLogin, &s.Challenge,
	}
}

// Servers gives every server that was ever tried.
func (s *Store) Servers(ctx context.Context) ([]Server, error) {
	return all(ctx, s.reader, serverColumns, selectServers)
}

// UpdateServer changes a server's record, which may be new, and reports whether
// that made a difference. If it would not, nothing is written. change may run twice.
func (s *Store) UpdateServer(ctx context.Context, name string, change func(*Server)) (changed bool, err error) {
	apply := func(q querier) (Server, error) {
		before, err := one(ctx, q, serverColumns, selectServers+` WHERE name = $1`, name)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return before, err
		}
		after := before
		change(&after)
		changed = !reflect.DeepEqual(before, after)
		return after, nil
	}
	if _, err := apply(s.reader); err != nil || !changed {
		return false, err
	}
	return true, s.write(ctx, TopicServers, func(tx *sql.Tx) error {
		r, err := apply(tx)
		if err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `INSERT INTO servers (name, listed, listed_at, facts, restarts, tried, tried_at, handshake,
				failure, hint, failed_at, needs_login, challenge) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)
			ON CONFLICT (name) DO UPDATE SET listed = $2, listed_at = $3, facts = $4, restarts = $5, tried = $6, tried_at = $7,
				handshake = $8, failure = $9, hint = $10, failed_at = $11, needs_login = $12, challenge = $13`,
			name, r.Listed, millis(r.ListedAt), r.Facts, r.Restarts, r.Tried, millis(r.TriedAt), r.Handshake,
			r.Failure, r.Hint, millis(r.FailedAt), flag(r.NeedsLogin), r.Challenge)
		return err
	})
}

// ForgetServer deletes all that is stored about a server, except its secrets.
func (s *Store) ForgetServer(ctx context.Context, name string) error {
	return s.write(ctx, TopicServers, func(tx *sql.Tx) error {
		for _, rows := range []string{
			"servers WHERE name", "server_lists WHERE server", "server_tools WHERE server", "server_logs WHERE server", "server_logins WHERE server",
		} {
			if _, err := tx.ExecContext(ctx, `DELETE FROM `+rows+` = $1`, name); err != nil { //nolint:gosec // the names are above
				return err
			}
		}
		return nil
	})
}

// ServerList is one of a server's lists, as a JSON array.
type ServerList struct {
	Server, List, Digest string
	Items                []byte
}

// ServerListDigests gives every list without its items.
func (s *Store) ServerListDigests(ctx context.Context) ([]ServerList, error) {
	return all(ctx, s.reader, func(l *ServerList) []any { return []any{&l.Server, &l.List, &l.Digest} },
		`SELECT server, list, digest FROM server_lists ORDER BY server, list`)
}

// ServerLists gives one server's lists.
func (s *Store) ServerLists(ctx context.Context, server string) ([]ServerList, error) {
	return all(ctx, s.reader, func(l *ServerList) []any { return []any{&l.Server, &l.List, &l.Digest, &l.Items} },
		`SELECT server, list, digest, items FROM server_lists WHERE server = $1 ORDER BY list`, server)
}

// SaveServerLists replaces lists, and notes which of the tools in them have changed.
func (s *Store) SaveServerLists(ctx context.Context, lists []ServerList, tools []ToolDefinition) error {
	return s.write(ctx, TopicServers, func(tx *sql.Tx) error {
		for _, l := range lists {
			if _, err := tx.ExecContext(ctx, `INSERT INTO server_lists (server, list, digest, items) VALUES ($1, $2, $3, $4)
				ON CONFLICT (server, list) DO UPDATE SET digest = $3, items = $4`, l.Server, l.List, l.Digest, l.Items); err != nil {
				return err
			}
		}
		return noteDefinitions(ctx, tx, tools)
	})
}
