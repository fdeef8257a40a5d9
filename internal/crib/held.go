package crib

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/pretty"

	"toolcrib/internal/catalog"
	"toolcrib/internal/store"
	"toolcrib/internal/wire"
)

const (
	// heldCallLife is how long a request waits, and how long its approval lasts.
	heldCallLife = 7 * 24 * time.Hour
	// rejectionLife keeps an agent from asking again at once, and no more.
	rejectionLife = time.Hour
)

func (c *Crib) openHeldCalls(context.Context) error {
	c.hooks.reviewers = append(c.hooks.reviewers, reviewer{[]catalog.ApprovalKind{catalog.ApproveCall}, c.listHeldCalls, c.decideHeldCall})
	c.hooks.tidy = append(c.hooks.tidy, func(ctx context.Context) error { return c.store.TrimHeldCalls(ctx, time.Now()) })
	c.onTopic(store.HeldCalls, c.announce)
	return nil
}

// holdOrSpend gives nil once for each approval. The approval is spent before
// the call runs, so a crash can lose an action but cannot repeat one.
func (c *Crib) holdOrSpend(ctx context.Context, entry *catalog.Entry, call catalog.Call) error {
	arguments, err := objectArguments(entry, call.Arguments)
	if err != nil {
		return err
	}
	fingerprint := sha256.Sum256(catalog.JSON([]string{call.Caller.ID, entry.Name, string(canonical(arguments))}))
	now := time.Now()
	held, err := c.store.HoldOrSpend(ctx, store.HeldCall{
		ID: newID("a"), Owner: call.Caller.ID, Entry: entry.Name, Fingerprint: hex.EncodeToString(fingerprint[:]),
		Arguments: c.RedactJSON(arguments), RequestedAt: now, ExpiresAt: now.Add(heldCallLife),
	})
	switch {
	case errors.Is(err, store.ErrTooManyHeld):
		return catalog.Errorf(catalog.Denied, "%s needs approval, and %w", entry.Name, err).
			WithHint("Tell the person to review them at %s", c.Link(ctx, "/approvals"))
	case err != nil:
		return storeError(err)
	case held.Status == catalog.Spent:
		return nil
	case held.Status == catalog.Rejected:
		return catalog.Errorf(catalog.Denied, "%s", strings.TrimSuffix("a person rejected this call of "+entry.Name+": "+held.Reason, ": ")).
			WithHint("Do not send it again unless they ask you to.").With("approval_id", held.ID)
	}
	return catalog.Errorf(catalog.Held, "this call of %s needs a person's approval (approval_id %s)", entry.Name, held.ID).
		WithHint("%s\nOnce it is approved, make the same call with the same arguments.", c.TellThePerson(ctx, held.ID)).
		With("approval_id", held.ID).With("url", c.Link(ctx, "/approvals/"+held.ID))
}

// canonical drops spacing and the order of keys, which a model does not repeat
// exactly. A repeated key keeps its order, since that decides which value counts.
func canonical(value json.RawMessage) json.RawMessage {
	switch value[0] {
	case '{':
		fields := wire.AsObject(value)
		slices.SortStableFunc(fields, func(a, b wire.Field) int { return strings.Compare(a.Key, b.Key) })
		for i := range fields {
			fields[i].Value = canonical(fields[i].Value)
		}
		return fields.JSON()
	case '[':
		elements, _ := wire.Elements(value) // the door has checked it
		for i := range elements {
			elements[i] = canonical(elements[i])
		}
		return catalog.JSON(append([]json.RawMessage{}, elements...))
	}
	return value
}

func (c *Crib) listHeldCalls(ctx context.Context) ([]catalog.Approval, error) {
	held, err := c.store.OpenHeldCalls(ctx, time.Now())
	requests := make([]catalog.Approval, len(held))
	for i, h := range held {
		requests[i] = catalog.Approval{
			ID: h.ID, Kind: catalog.ApproveCall, Status: h.Status, Subject: h.Entry, Version: h.Fingerprint,
			Body: string(pretty.Pretty(h.Arguments)), Language: "json",
			Reach:       []string{"one call of " + h.Entry + " with exactly these arguments"},
			RequestedBy: h.Owner, RequestedAt: h.RequestedAt, DecidedBy: h.DecidedBy, DecidedAt: h.DecidedAt, Reason: h.Reason,
		}
	}
	return requests, err
}

func (c *Crib) decideHeldCall(ctx context.Context, _ catalog.Approval, d catalog.Decision) error {
	status, life := catalog.Pending, heldCallLife
	switch d.Verdict {
	case catalog.Approve:
		status = catalog.Approved
	case catalog.Reject:
		status, life = catalog.Rejected, rejectionLife
	case catalog.Revoke:
	}
	now := time.Now()
	err := c.store.DecideHeldCall(ctx, store.HeldCall{ID: d.ID, Status: status, DecidedAt: now, DecidedBy: d.By, Reason: d.Reason, ExpiresAt: now.Add(life)})
	if errors.Is(err, store.ErrNotFound) {
		return ErrChanged
	}
	return storeError(err)
}
