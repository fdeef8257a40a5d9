package authored

import (
	"context"
	"errors"
	"slices"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/store"
)

// bySettings is the reviewer of what a person's settings approve in advance.
const bySettings = "auto_approve"

// ErrChanged refuses a decision on a version that is no longer the newest.
var ErrChanged = errors.New("the tool has changed")

func pending(caller catalog.Caller, notes string) store.Review {
	return store.Review{Status: catalog.Pending, Notes: notes, RequestedBy: caller.ID, RequestedAt: nextMoment()}
}

// decide records a verdict. What is revoked waits for review again.
func decide(review *store.Review, d catalog.Decision) {
	review.Status = map[catalog.Verdict]catalog.ApprovalStatus{
		catalog.Approve: catalog.Approved, catalog.Reject: catalog.Rejected, catalog.Revoke: catalog.Pending,
	}[d.Verdict]
	review.DecidedBy, review.DecidedAt, review.Reason = d.By, time.Now(), d.Reason
}

func decideTool(tool *Tool, d catalog.Decision) {
	decide(&tool.Review, d)
	switch d.Verdict {
	case catalog.Approve:
		approved := tool.Current.Definition
		tool.Approved, tool.ApprovedVersion, tool.ApprovedDigest = &approved, tool.Current.Number, approved.Digest()
		tool.RevokedDigests = slices.DeleteFunc(tool.RevokedDigests, func(digest string) bool { return digest == tool.ApprovedDigest })
	case catalog.Revoke:
		tool.RevokedDigests = append(tool.RevokedDigests, tool.ApprovedDigest)
		tool.Approved, tool.ApprovedVersion, tool.ApprovedDigest = nil, 0, ""
	case catalog.Reject: // an earlier approved version goes on serving
	}
}

// autoApproves reports whether the settings approve a tool's newest version.
// They never undo a person's revocation.
func (s *Service) autoApproves(tool Tool) bool {
	return s.door.Config().Settings.ToolApprovalMode == config.AutoApprove && !slices.Contains(tool.RevokedDigests, tool.Current.Digest())
}

// submit asks for a review. Without new notes, those of a request that was never approved stay.
func (s *Service) submit(tool *Tool, caller catalog.Caller, notes string) {
	if notes == "" && tool.Status != catalog.Approved {
		notes = tool.Notes
	}
	tool.Review = pending(caller, notes)
	if s.autoApproves(*tool) {
		decideTool(tool, catalog.Decision{Verdict: catalog.Approve, By: bySettings})
	}
}

// Publish submits a draft, or a rejected tool, for review.
func (s *Service) Publish(ctx context.Context, caller catalog.Caller, key, notes string) (Tool, error) {
	if err := checkLength("note", notes, maxDescription); err != nil {
		return Tool{}, err
	}
	tool, err := s.changeTool(ctx, key, func(_ store.AuthoredEdit, tool *Tool) error {
		if tool.Status == catalog.Approved || tool.Status == catalog.Pending {
			return errSubmitted
		}
		s.submit(tool, caller, notes)
		return nil
	})
	if errors.Is(err, errSubmitted) {
		return tool, catalog.Errorf(catalog.Invalid, "%s is already %s", FullName(tool), StatusText(tool.Status)).WithHint("%s", s.NextStep(ctx, tool))
	}
	return tool, err
}

var errSubmitted = errors.New("already submitted")

// StatusText is a tool's status as agents know it.
func StatusText(status catalog.ApprovalStatus) string {
	if status == catalog.Pending {
		return "pending_review"
	}
	return string(status)
}

// NextStep tells an agent what comes next on a tool's way into the catalog.
func (s *Service) NextStep(ctx context.Context, tool Tool) string {
	switch {
	case tool.Status == catalog.Draft:
		return "Submit it for review with mcpbox_request_publish."
	case tool.Status == catalog.Pending:
		return s.door.TellThePerson(ctx, tool.ID)
	case tool.Status == catalog.Rejected:
		return "The person rejected it (" + reasonOf(tool.Review) + "). Change it with mcpbox_update_tool."
	case !tool.Current.Enabled:
		return "It is disabled; enable it with mcpbox_update_tool."
	case tool.Server.Status != Running:
		return "Try it with mcpbox_test_code; mcpbox_start_server puts it into the catalog."
	}
	return "Call it as " + FullName(tool) + "."
}

func reasonOf(review store.Review) string {
	if review.Reason == "" {
		return "no reason was given"
	}
	return "reason: " + review.Reason
}

// Decide stores a person's verdict on a tool or a request.
func (s *Service) Decide(ctx context.Context, kind catalog.ApprovalKind, d catalog.Decision) error {
	if kind != catalog.ApproveTool {
		return s.decideRequest(ctx, d)
	}
	_, err := s.changeTool(ctx, d.ID, func(_ store.AuthoredEdit, tool *Tool) error {
		if d.Version != tool.Current.Digest() || d.Verdict == catalog.Reject && tool.Status == catalog.Approved {
			return ErrChanged
		}
		decideTool(tool, d)
		return nil
	})
	return err
}
