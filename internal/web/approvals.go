package web

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"toolcrib/internal/authored"
	"toolcrib/internal/catalog"
)

func approvalPages() []page {
	verdicts := map[string]action{"approve": decide, "reject": decide, "revoke": decide}
	return []page{
		{path: "/approvals", template: "approvals", load: loadApprovals, actions: verdicts},
		{path: "/approvals/{id}", template: "approval", load: loadApproval, actions: verdicts},
		{path: "/pulse", serve: servePulse},
	}
}

// review is a request with what a page adds to it.
type review struct {
	catalog.Approval
	// Key stands for the request as it is shown, in forms.
	Key verbatim
	// Tool is set for an authored tool on its own page.
	Tool *authored.Tool
	// Edit is the status of a newer version, where the approved one is shown.
	Edit catalog.ApprovalStatus
	// Next is the id of another request that waits, on a decided one's own page.
	Next string
}

func reviewOf(a catalog.Approval) review {
	return review{Approval: a, Key: verbatim(a.ID + " " + a.Version)}
}

func (r review) Title() string {
	return map[catalog.ApprovalKind]string{
		catalog.ApproveCall: "Held call", catalog.ApproveDefinition: "Changed definition", catalog.ApproveTool: "Authored tool",
		catalog.ApproveModule: "Python module", catalog.ApproveHost: "Network host", catalog.ApproveSecretUse: "Use of a secret",
	}[r.Kind]
}

func (r review) Changed() bool { return r.Previous != "" && r.Previous != r.Body }

// OlderServes reports whether an earlier version of a tool is approved, and this one is not.
func (r review) OlderServes() bool {
	return r.Kind == catalog.ApproveTool && r.Previous != "" && r.Status != catalog.Approved
}

// versions gives an edited tool twice, so that the approved list has all that can run.
func (r review) versions() []review {
	if !r.OlderServes() {
		return []review{r}
	}
	serving := catalog.Approval{ID: r.ID, Kind: r.Kind, Status: catalog.Approved, Subject: r.Subject, Body: r.Previous, Language: r.Language}
	return []review{r, {Approval: serving, Key: r.Key, Edit: r.Status}}
}

func loadApprovals(r *request) (any, error) {
	requests, err := r.crib.Approvals(r.ctx)
	shown := catalog.ApprovalStatus(r.query("show"))
	if !slices.Contains([]catalog.ApprovalStatus{catalog.Draft, catalog.Approved, catalog.Rejected}, shown) {
		shown = catalog.Pending
	}
	var reviews []review
	counts := map[string]int{}
	for _, request := range requests {
		for _, version := range reviewOf(request).versions() {
			if counts[string(version.Status)]++; version.Status == shown {
				reviews = append(reviews, version)
			}
		}
	}
	// New requests go to the end, where they move nothing from under the pointer.
	if shown != catalog.Pending {
		slices.Reverse(reviews)
	}
	var tabs []link
	for _, tab := range choices(string(shown), "pending", "Pending", "draft", "Needs submission", "approved", "Approved", "rejected", "Rejected") {
		tabs = append(tabs, link{tab.Label, "/approvals?show=" + tab.Value, tab.Selected, counts[string(tab.Value)]})
	}
	reviews, pages := pageOf(r, reviews)
	return struct {
		Status  catalog.ApprovalStatus
		Tabs    []link
		Reviews []review
		Pager   pager
	}{shown, tabs, reviews, pages}, err
}

// firstPending gives the id of the request that has waited longest, or "".
func (r *request) firstPending() (string, error) {
	requests, err := r.crib.Approvals(r.ctx)
	if i := slices.IndexFunc(requests, func(a catalog.Approval) bool { return a.Status == catalog.Pending }); i >= 0 {
		return requests[i].ID, nil
	}
	return "", err
}

func loadApproval(r *request) (any, error) {
	request, err := r.crib.Approval(r.ctx, r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	shown := reviewOf(request)
	if request.Status != catalog.Pending {
		shown.Next, err = r.firstPending()
	}
	if err != nil || request.Kind != catalog.ApproveTool {
		return shown, err
	}
	tool, err := r.crib.Authored().Tool(r.ctx, request.ID)
	shown.Tool = &tool
	return shown, err
}

// decide gives one verdict on every ticked request. One that fails does not stop the others.
func decide(r *request) (reply, error) {
	verdict, keys, reason := catalog.Verdict(r.posted("do")), r.PostForm["request"], r.postedWord("reason")
	if len(keys) == 0 {
		return reply{}, catalog.Errorf(catalog.Invalid, "no request is ticked")
	}
	if verdict == catalog.Reject && reason == "" {
		return reply{}, catalog.Errorf(catalog.Invalid, "a rejection needs a reason").WithHint("The agent reads it, and can then do better.")
	}
	var failures []error
	for _, key := range keys {
		id, version, _ := strings.Cut(key, " ")
		if verdict == catalog.Revoke {
			// An agent must not be able to fend off a revocation by editing its tool.
			current, _ := r.crib.Approval(r.ctx, id) // Decide says so if it is gone
			version = current.Version
		}
		if err := r.crib.Decide(r.ctx, catalog.Decision{ID: id, Version: version, Verdict: verdict, Reason: reason, By: r.who()}); err != nil {
			failures = append(failures, err)
		}
	}
	done := fmt.Sprintf("%s %sed", counted(len(keys)-len(failures), "request"), strings.TrimSuffix(string(verdict), "e"))
	switch {
	case len(failures) == 0:
		return reply{to: r.afterVerdict(), notice: done + "."}, nil
	case len(keys) == 1:
		return reply{}, failures[0]
	}
	return reply{}, catalog.Errorf(catalog.Invalid, "%s, and %d not: %w", done, len(failures), errors.Join(failures...))
}

// afterVerdict stays on a request's page unless the request is gone, as a spent call is.
func (r *request) afterVerdict() string {
	if id := r.PathValue("id"); id != "" {
		if _, err := r.crib.Approval(r.ctx, id); err != nil {
			return "/approvals"
		}
	}
	return ""
}

// pulse is what an open page asks for every few seconds. Asking, as against a
// stream, needs nothing of a load balancer and holds none of the browser's six connections.
type pulse struct {
	Pending int `json:"pending"`
	// Stamp changes with the approvals.
	Stamp string `json:"stamp"`
}

func (r *request) pulse() (beat pulse, err error) {
	requests, err := r.crib.Approvals(r.ctx)
	digest := sha256.New()
	for _, request := range requests {
		fmt.Fprintln(digest, request.ID, request.Version, request.Status, request.Reach, request.Notes)
		if request.Status == catalog.Pending {
			beat.Pending++
		}
	}
	beat.Stamp = hex.EncodeToString(digest.Sum(nil)[:8])
	return beat, err
}

func servePulse(r *request) error {
	beat, err := r.pulse()
	if err != nil {
		return err
	}
	return r.sendJSON(beat)
}

func (r *request) sendJSON(value any) error {
	r.w.Header().Set("Content-Type", "application/json")
	_, err := r.w.Write(catalog.JSON(value))
	return err
}
