package cli

import (
	"slices"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"

	"toolcrib/internal/catalog"
	"toolcrib/internal/crib"
)

func init() {
	addCommand(groupReview, newApprovalsCommand)
	addCommand(groupReview, func() *cobra.Command { return newDecideCommand(catalog.Approve, "Approve a request") })
	addCommand(groupReview, func() *cobra.Command { return newDecideCommand(catalog.Reject, "Reject a request") })
	addCommand(groupReview, func() *cobra.Command { return newDecideCommand(catalog.Revoke, "Take back an approval") })
}

func newApprovalsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "approvals [ID]", Short: "Show what waits for your approval", Args: cobra.MaximumNArgs(1)}
	asJSON := jsonFlag(cmd)
	all := cmd.Flags().Bool("all", false, "also show drafts, and what is approved or rejected")
	cmd.RunE = withCrib(func(cmd *cobra.Command, c *crib.Crib, args []string) (err error) {
		requests := make([]catalog.Approval, 1)
		if len(args) == 1 {
			requests[0], err = c.Approval(cmd.Context(), args[0])
		} else {
			requests, err = c.Approvals(cmd.Context())
			requests = slices.DeleteFunc(requests, func(r catalog.Approval) bool { return !*all && r.Status != catalog.Pending })
		}
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(cmd, append([]catalog.Approval{}, requests...))
		case len(requests) == 0:
			say(cmd, "Nothing waits for approval.")
		}
		for _, request := range requests {
			printApproval(cmd, request)
		}
		return nil
	})
	return cmd
}

// printApproval puts a bar before every line that the requester wrote, so that
// none can pass for toolcrib's own.
func printApproval(cmd *cobra.Command, r catalog.Approval) {
	block := func(title, text string) {
		if text = strings.TrimRight(text, "\n"); text != "" {
			say(cmd, "  %s:\n  | %s", title, strings.ReplaceAll(text, "\n", "\n  | "))
		}
	}
	say(cmd, "%s  %s  %s  (%s)", r.ID, r.Kind, strings.Join(strings.Fields(r.Subject), " "), r.Status)
	if !r.RequestedAt.IsZero() {
		say(cmd, "  Asked %s", strings.TrimSuffix(r.RequestedAt.Local().Format(time.DateTime)+" by "+r.RequestedBy, " by "))
	}
	say(cmd, "  Version %s", r.Version)
	block("Notes", r.Notes)
	block("Can reach", strings.Join(r.Reach, "\n"))
	block("Reason", r.Reason)
	block("Content", r.Body)
	if r.Previous != "" && r.Previous != r.Body {
		block("Changes", udiff.Unified("approved", "requested", strings.TrimSuffix(r.Previous, "\n")+"\n", strings.TrimSuffix(r.Body, "\n")+"\n"))
	}
	say(cmd, "")
}

func newDecideCommand(verdict catalog.Verdict, short string) *cobra.Command {
	cmd := &cobra.Command{Use: string(verdict) + " ID...", Short: short, Args: cobra.MinimumNArgs(1)}
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	reason := cmd.Flags().String("reason", "", "why, for the agent and the audit log")
	version := cmd.Flags().String("version", "", "refuse unless the request is still this version, as \"approvals\" showed it")
	cmd.RunE = withCrib(func(cmd *cobra.Command, c *crib.Crib, ids []string) error {
		if verdict == catalog.Approve && c.Config().UI.ApprovalsOnlyHere {
			return catalog.Errorf(catalog.Denied, "ui.approvalsOnlyHere is set, so the command line cannot approve").
				WithHint("Log in with the password at %s", c.Link(cmd.Context(), "/approvals"))
		}
		for _, id := range ids {
			request, err := c.Approval(cmd.Context(), id)
			if err != nil {
				return err
			}
			decision := catalog.Decision{ID: request.ID, Version: request.Version, Verdict: verdict, Reason: *reason, By: who()}
			if *version != "" {
				decision.Version = *version
			}
			if verdict == catalog.Approve && !*yes {
				printApproval(cmd, request)
				if agreed, err := confirm(cmd, "Approve "+request.Subject+"?"); err != nil {
					return err
				} else if !agreed {
					continue
				}
			}
			if err := c.Decide(cmd.Context(), decision); err != nil {
				return err
			}
			say(cmd, "%s: %sed.", request.Subject, strings.TrimSuffix(string(verdict), "e"))
		}
		return nil
	})
	return cmd
}
