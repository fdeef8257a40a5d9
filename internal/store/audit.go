package store

import (
	"context"
	"time"
)

// AuditEvent is one decision or change of settings. The audit log is never trimmed.
type AuditEvent struct {
	At      time.Time `json:"at"`
	Who     string    `json:"who"`
	Action  string    `json:"action"`
	Subject string    `json:"subject"`
	Detail  string    `json:"detail,omitempty"`
}

// AddAudit appends to the audit log.
func (s *Store) AddAudit(ctx context.Context, e AuditEvent) error {
	return s.exec(ctx, quiet, `INSERT INTO audit (at, who, action, subject, detail) VALUES ($1, $2, $3, $4, $5)`,
		millis(e.At), storable(e.Who), e.Action, storable(e.Subject), storable(e.Detail))
}

// AuditLog gives a page of the audit log, newest first.
func (s *Store) AuditLog(ctx context.Context, limit, offset int) ([]AuditEvent, error) {
	return all(ctx, s.reader, func(e *AuditEvent) []any {
		return []any{timeColumn{&e.At}, &e.Who, &e.Action, &e.Subject, &e.Detail}
	}, `SELECT at, who, action, subject, detail FROM audit ORDER BY id DESC LIMIT $1 OFFSET $2`, limit, offset)
}
