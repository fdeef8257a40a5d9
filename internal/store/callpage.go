package store

import "context"

const selectCalls = `SELECT id, at, caller, client, entry, kind, parent, outcome, error, micros * 1000, argument_bytes, result_bytes, search_id, task, reported FROM calls`

func callColumns(c *Call) []any {
	return []any{
		&c.ID, timeColumn{&c.At}, &c.Caller, &c.Client, &c.Entry, &c.Kind, &c.Parent, &c.Outcome, &c.Error, &c.Duration,
		&c.ArgumentBytes, &c.ResultBytes, &c.SearchID, &c.Task, &c.Reported,
	}
}

// CallPage gives the next lines of the call log after an ID, in order; none at its end.
func (s *Store) CallPage(ctx context.Context, after int64) ([]Call, error) {
	return all(ctx, s.reader, callColumns, selectCalls+` WHERE id > $1 ORDER BY id LIMIT 2000`, after)
}
