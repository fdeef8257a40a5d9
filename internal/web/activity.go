package web

import (
	"fmt"

	"toolcrib/internal/catalog"
	"toolcrib/internal/store"
)

func activityPages() []page {
	return []page{
		{path: "/activity", template: "activity", load: loadCalls},
		{path: "/activity/audit", template: "audit", load: loadAudit},
	}
}

func loadCalls(r *request) (any, error) {
	filter := store.CallFilter{
		Entry: r.query("entry"), Text: r.query("q"), Outcome: catalog.Code(r.query("outcome")),
		Before: int64(r.queryNumber("before")), Limit: pageLength,
	}
	found, err := r.crib.FilterCalls(r.ctx, filter)
	var older string
	if found.Next > 0 {
		older = r.with("before", fmt.Sprint(found.Next))
	}
	return struct {
		Outcomes []choice
		Filtered bool
		Calls    []store.Call
		Older    verbatim
	}{
		choices(string(filter.Outcome), "", "Any outcome", "ok", "Succeeded", string(store.NotOK), "Did not succeed", "failed", "Failed",
			"unavailable", "Unavailable", "timeout", "Timed out", "invalid", "Bad arguments", "not_found", "Unknown name",
			"denied", "Denied", "held", "Held", "cancelled", "Cancelled"),
		filter != store.CallFilter{Limit: pageLength}, found.Calls, verbatim(older),
	}, err
}

func loadAudit(r *request) (any, error) {
	skip := r.queryNumber("skip")
	events, err := r.crib.AuditLog(r.ctx, pageLength+1, skip)
	var older string
	if len(events) > pageLength {
		events, older = events[:pageLength], r.with("skip", fmt.Sprint(skip+pageLength))
	}
	return struct {
		Events []store.AuditEvent
		Older  verbatim
	}{events, verbatim(older)}, err
}
