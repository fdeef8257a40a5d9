package crib

import (
	"context"
	"errors"
	"maps"

	"toolcrib/internal/authored"
	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/store"
)

type authoredTools struct{ service *authored.Service }

// Authored gives the tools that agents wrote, with their servers, versions,
// requests and logs. Verdicts on them go through Decide.
func (c *Crib) Authored() *authored.Service { return c.authored.service }

func (c *Crib) openAuthored(context.Context) error {
	service := authored.New(c.store, authoredDoor{c}, c.Home, c.Log)
	c.authored.service = service
	entries := c.addSource(&source{
		kinds: []catalog.Kind{catalog.KindAuthored}, list: service.List,
		run: func(ctx context.Context, entry *catalog.Entry, call catalog.Call) (catalog.Result, error) {
			call.Peer = c.redacting(call.Peer) // an external source may repeat its secret while it works
			return service.Call(ctx, entry, call)
		},
		absent: func(ctx context.Context, caller catalog.Caller, name string) error {
			return service.Absent(ctx, name, c.Visible(caller))
		},
	}, store.Authored)
	// An upstream can take a server's name.
	c.hooks.config = append(c.hooks.config, func(before, after *config.Config) {
		if !maps.EqualFunc(before.Servers, after.Servers, func(config.Server, config.Server) bool { return true }) {
			c.invalidate(entries)
		}
	})
	c.hooks.reviewers = append(c.hooks.reviewers, reviewer{
		kinds: []catalog.ApprovalKind{catalog.ApproveTool, catalog.ApproveModule, catalog.ApproveHost, catalog.ApproveSecretUse},
		list:  service.Approvals,
		decide: func(ctx context.Context, request catalog.Approval, d catalog.Decision) error {
			err := service.Decide(ctx, request.Kind, d)
			if errors.Is(err, authored.ErrChanged) {
				return ErrChanged
			}
			return storeError(err)
		},
	})
	c.hooks.tidy = append(c.hooks.tidy, func(ctx context.Context) error { return c.store.TrimAuthoredRuns(ctx, c.retentionStart()) })
	c.hooks.diagnose = append(c.hooks.diagnose, c.diagnoseSandbox)
	c.hooks.close = append(c.hooks.close, service.Close)
	return nil
}

// diagnoseSandbox warns rather than fails: the rest of toolcrib needs no Python.
func (c *Crib) diagnoseSandbox(ctx context.Context) []Finding {
	status := c.Authored().Sandbox().Status(ctx)
	finding := Finding{Warning, catalog.Fault{Subject: "sandbox", Cause: "authored tools cannot run: " + status.Problem, Hint: status.Hint}}
	switch {
	case status.Sandboxed:
		finding.Health, finding.Cause = Healthy, status.Level+", self-test passed; Python "+status.Version+" at "+status.Python
	case status.Runs:
		finding.Cause = "authored tools run with all your rights, because " + status.Problem
		finding.Hint = "Remove sandbox.allowUnsandboxed from the config to refuse them."
	}
	return []Finding{finding}
}

// authoredDoor adds to the Crib's public methods what only a runner may use.
type authoredDoor struct{ *Crib }

func (d authoredDoor) Refresh(ctx context.Context) { d.refresh(ctx) }

func (d authoredDoor) SecretValues(server string) (map[string]string, error) {
	return d.secretsOf(server)
}

func (d authoredDoor) Admit(ctx context.Context, entry *catalog.Entry, call *catalog.Call) error {
	call.Peer = d.redacting(call.Peer)
	return d.admit(ctx, entry, call)
}

func (d authoredDoor) Later(work func(context.Context)) {
	if d.Serving {
		d.background(work)
	} else {
		work(d.life)
	}
}
