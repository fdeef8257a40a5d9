package store

import (
	"context"
	"fmt"
	"strings"

	"toolcrib/internal/catalog"
)

// mostCallsScanned bounds the work for one page of a filter that no index serves.
const mostCallsScanned = 100_000

// NotOK is the Outcome of a CallFilter that takes every call but those that succeeded.
const NotOK catalog.Code = "not_ok"

// CallFilter picks lines of the call log. What is empty takes all.
type CallFilter struct {
	// Entry is an exact name. Text is looked for in the name, the caller, the error and the task.
	Entry, Text string
	Outcome     catalog.Code
	// Before is the Next of the page before.
	Before int64
	Limit  int
}

// FilteredCalls is a page of the call log, newest first.
type FilteredCalls struct {
	Calls []Call
	// Next is 0 if the log has been read to its start. A page may be short, or
	// empty, and still have a Next.
	Next int64
}

// FilterCalls gives a page of the calls that pass a filter.
func (s *Store) FilterCalls(ctx context.Context, f CallFilter) (page FilteredCalls, err error) {
	ids, err := one(ctx, s.reader, func(ids *[2]int64) []any { return []any{&ids[0], &ids[1]} },
		`SELECT COALESCE((SELECT MIN(id) FROM calls), 0), COALESCE((SELECT MAX(id) FROM calls), 0)`)
	if err != nil {
		return page, err
	}
	oldest, newest := ids[0], ids[1]
	if f.Before <= 0 || f.Before > newest {
		f.Before = newest + 1
	}
	from := max(oldest, f.Before-mostCallsScanned)
	if f.Entry != "" && f.Text == "" && f.Outcome == "" {
		from = oldest
	}
	conditions, args := f.where(from)
	page.Calls, err = all(ctx, s.reader, callColumns, selectCalls+` WHERE `+conditions+` ORDER BY id DESC LIMIT $1`, args...)
	if len(page.Calls) > f.Limit {
		page.Calls = page.Calls[:f.Limit]
		page.Next = page.Calls[f.Limit-1].ID
	} else if from > oldest {
		page.Next = from
	}
	return page, err
}

func (f CallFilter) where(from int64) (conditions string, args []any) {
	conditions, args = `id >= $2 AND id < $3`, []any{f.Limit + 1, from, f.Before}
	and := func(condition, value string) {
		args = append(args, storable(value))
		conditions += ` AND ` + strings.ReplaceAll(condition, "?", fmt.Sprint("$", len(args)))
	}
	if f.Entry != "" {
		and(`entry = ?`, f.Entry)
	}
	if f.Outcome == NotOK {
		and(`outcome <> ?`, string(catalog.OK))
	} else if f.Outcome != "" {
		and(`outcome = ?`, string(f.Outcome))
	}
	if f.Text != "" {
		literal := strings.NewReplacer("!", "!!", "%", "!%", "_", "!_").Replace(f.Text)
		and(`LOWER(entry || ' ' || caller || ' ' || error || ' ' || task) LIKE LOWER(?) ESCAPE '!'`, "%"+literal+"%")
	}
	return conditions, args
}
