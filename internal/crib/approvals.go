package crib

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/store"
)

// reviewer keeps the requests of some kinds.
type reviewer struct {
	kinds []catalog.ApprovalKind
	// list gives the requests in every state.
	list func(context.Context) ([]catalog.Approval, error)
	// decide must check d.Version in the transaction that stores the verdict,
	// and give ErrChanged if it is not the current one.
	decide func(ctx context.Context, request catalog.Approval, d catalog.Decision) error
}

// ErrChanged refuses a decision on a request that is no longer what the person saw.
var ErrChanged = &catalog.Error{Code: catalog.Invalid, Message: "the request has changed since it was shown", Hint: "Read it again, then decide."}

// Approvals lists the requests of every kind and state, oldest first.
func (c *Crib) Approvals(ctx context.Context) ([]catalog.Approval, error) {
	var requests []catalog.Approval
	for _, r := range c.hooks.reviewers {
		some, err := r.list(ctx)
		if err != nil {
			return nil, storeError(err)
		}
		requests = append(requests, some...)
	}
	slices.SortStableFunc(requests, func(a, b catalog.Approval) int { return a.RequestedAt.Compare(b.RequestedAt) })
	return requests, nil
}

// Approval finds a request by its id, a start of its id, or its subject.
func (c *Crib) Approval(ctx context.Context, id string) (catalog.Approval, error) {
	const shortestPrefix = 6
	requests, err := c.Approvals(ctx)
	if err != nil {
		return catalog.Approval{}, err
	}
	var near []catalog.Approval
	var ids []string
	for _, request := range requests {
		if request.ID == id {
			return request, nil
		}
		if request.Subject == id || len(id) >= shortestPrefix && strings.HasPrefix(request.ID, id) {
			near, ids = append(near, request), append(ids, request.ID)
		}
	}
	switch len(near) {
	case 0:
		return catalog.Approval{}, catalog.Errorf(catalog.NotFound, "there is no request %q; it may have run or expired", id).
			WithHint("The list of approvals shows the open ones.")
	case 1:
		return near[0], nil
	}
	return catalog.Approval{}, catalog.Errorf(catalog.Invalid, "%q fits several requests", id).WithHint("Give one of %s.", strings.Join(ids, ", "))
}

// Decide stores a person's verdict. No MCP tool may reach it.
func (c *Crib) Decide(ctx context.Context, d catalog.Decision) error {
	request, err := c.Approval(ctx, d.ID)
	if err != nil {
		return err
	}
	if d.ID = request.ID; d.Version != request.Version {
		return ErrChanged
	}
	if err := checkVerdict(request, d.Verdict); err != nil {
		return err
	}
	owner := slices.IndexFunc(c.hooks.reviewers, func(r reviewer) bool { return slices.Contains(r.kinds, request.Kind) })
	if err := c.hooks.reviewers[owner].decide(ctx, request, d); err != nil {
		return err
	}
	c.refresh(ctx)
	detail := strings.TrimSpace("id " + request.ID + ", version " + catalog.Clip(request.Version, 19) + ". " + d.Reason)
	return c.Audit(ctx, d.By, string(d.Verdict)+" "+string(request.Kind), request.Subject, detail)
}

func checkVerdict(request catalog.Approval, verdict catalog.Verdict) error {
	approved := request.Status == catalog.Approved
	switch {
	case verdict == catalog.Approve && !approved,
		verdict == catalog.Reject && (request.Status == catalog.Pending || request.Status == catalog.Draft),
		// An edited tool is pending while its approved version still serves.
		verdict == catalog.Revoke && (approved || request.Previous != ""):
		return nil
	}
	return catalog.Errorf(catalog.Invalid, "cannot %s %s: it is %s", verdict, request.Subject, request.Status).
		WithHint("A pending request can be approved or rejected, and an approved one revoked.")
}

// Audit notes who decided or changed what.
func (c *Crib) Audit(ctx context.Context, who, action, subject, detail string) error {
	return storeError(c.store.AddAudit(context.WithoutCancel(ctx), store.AuditEvent{
		At: time.Now(), Who: who, Action: action, Subject: c.Redact(subject), Detail: c.Redact(detail),
	}))
}

// AuditLog gives a page of the audit log, newest first.
func (c *Crib) AuditLog(ctx context.Context, limit, offset int) ([]store.AuditEvent, error) {
	events, err := c.store.AuditLog(ctx, limit, offset)
	return events, storeError(err)
}

// links knows where a person finds the admin UI.
type links struct {
	base atomic.Pointer[func(context.Context) string]
}

// SetUI gives the function that answers with the admin UI's URL, starting the
// UI first if need be. It answers "" if there is none.
func (c *Crib) SetUI(base func(context.Context) string) { c.links.base.Store(&base) }

// Link gives the URL of a page of the admin UI, such as "/approvals/ID". It logs nobody in.
func (c *Crib) Link(ctx context.Context, path string) string {
	base := c.Config().HTTP.BaseURL()
	if find := c.links.base.Load(); base == "" && find != nil {
		base = (*find)(ctx)
	}
	return strings.TrimSuffix(cmp.Or(base, "http://"+c.Config().UI.Address), "/") + path
}

// TellThePerson is the sentence that ends every answer about a pending request.
func (c *Crib) TellThePerson(ctx context.Context, id string) string {
	return "Tell the person that it waits for their review at " + c.Link(ctx, "/approvals/"+id)
}
