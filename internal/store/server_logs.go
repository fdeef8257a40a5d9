package store

import (
	"context"
	"database/sql"
	"slices"
	"time"
)

// keptLogLines is how much of each server's log is kept.
const keptLogLines = 2000

// LogLine is a line of a server's log.
type LogLine struct {
	ID   int64     `json:"id"`
	At   time.Time `json:"at"`
	Text string    `json:"text"`
}

// AppendServerLogs adds lines to servers' logs, and drops the oldest.
func (s *Store) AppendServerLogs(ctx context.Context, logs map[string][]LogLine) error {
	return s.write(ctx, quiet, func(tx *sql.Tx) error {
		for server, lines := range logs {
			for _, line := range lines {
				if _, err := tx.ExecContext(ctx, `INSERT INTO server_logs (server, at, line) VALUES ($1, $2, $3)`, server, millis(line.At), line.Text); err != nil {
					return err
				}
			}
			if _, err := tx.ExecContext(ctx, `DELETE FROM server_logs WHERE server = $1 AND id <=
				(SELECT id FROM server_logs WHERE server = $1 ORDER BY id DESC LIMIT 1 OFFSET $2)`, server, keptLogLines); err != nil {
				return err
			}
		}
		return nil
	})
}

// ServerLog gives the last lines of a server's log that came after the one with the given id, oldest first.
func (s *Store) ServerLog(ctx context.Context, server string, after int64, limit int) ([]LogLine, error) {
	lines, err := all(ctx, s.reader, func(l *LogLine) []any { return []any{&l.ID, timeColumn{&l.At}, &l.Text} },
		`SELECT id, at, line FROM server_logs WHERE server = $1 AND id > $2 ORDER BY id DESC LIMIT $3`, server, after, limit)
	slices.Reverse(lines)
	return lines, err
}
