package upstream

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/store"
	"toolcrib/internal/upstream/client"
)

// State is how a server is doing, over all processes. The values are shown and printed as JSON.
type State string

// The states of a server.
const (
	Disabled   State = "disabled"
	Unlisted   State = "unlisted" // not connected to since its config last changed
	Stopped    State = "stopped"  // starts at the next call
	Running    State = "running"
	Failing    State = "failed"
	NeedsLogin State = "needs_login"
)

// Status is a server as a person sees it. Its texts are redacted.
type Status struct {
	Name string `json:"name"`
	// Target is its command line or URL.
	Target    string    `json:"target"`
	State     State     `json:"state"`
	Reason    string    `json:"reason,omitempty"`
	Hint      string    `json:"hint,omitempty"`
	Protocol  string    `json:"protocol,omitempty"`
	Tools     int       `json:"tools"`
	Resources int       `json:"resources"`
	Prompts   int       `json:"prompts"`
	ListedAt  time.Time `json:"listed_at,omitzero"`
}

// Offers says in words what the server has listed.
func (s Status) Offers() string {
	count := func(n int, noun string) string {
		if n != 1 {
			noun += "s"
		}
		return fmt.Sprint(n, " ", noun)
	}
	parts := []string{count(s.Tools, "tool")}
	if s.Resources > 0 {
		parts = append(parts, count(s.Resources, "resource"))
	}
	if s.Prompts > 0 {
		parts = append(parts, count(s.Prompts, "prompt"))
	}
	return strings.Join(parts, ", ")
}

// Statuses describes every server, in order of name. It starts none.
func (p *Pool) Statuses(ctx context.Context) ([]Status, error) {
	leases, err := p.host.Store.Leases(ctx)
	if err := cmp.Or(err, p.load(ctx)); err != nil {
		return nil, err
	}
	statuses := []Status{}
	for _, s := range p.all() {
		settings, v := s.settings.Load(), s.view.Load()
		status := Status{
			Name: s.name, State: Stopped, ListedAt: v.record.ListedAt, Protocol: v.facts().Version,
			Target: p.host.Redact(cmp.Or(settings.URL, strings.Join(append([]string{settings.Command}, settings.Args...), " "))),
		}
		counts := map[catalog.Kind]int{}
		for _, e := range s.entries(nil) {
			counts[e.Kind]++
		}
		status.Tools, status.Resources, status.Prompts = counts[catalog.KindTool], counts[catalog.KindResource], counts[catalog.KindPrompt]
		switch {
		case settings.Disabled:
			status.State = Disabled
		case v.failing(settings):
			status.State, status.Reason, status.Hint = Failing, v.record.Failure, v.record.Hint
			if v.record.NeedsLogin {
				status.State = NeedsLogin
			}
		case !v.listed(settings):
			status.State, status.Hint = Unlisted, syncHint
		case slices.ContainsFunc(leases, s.ownsLease):
			status.State = Running
		}
		statuses = append(statuses, status)
	}
	return statuses, nil
}

const syncHint = `Try again shortly, or run "toolcrib sync", which waits for it.`

func (s *server) ownsLease(lease string) bool {
	rest, running := strings.CutPrefix(lease, runningLease)
	_, name, _ := strings.Cut(rest, "/")
	return running && name == s.name
}

// Facts gives what a server says about itself, and starts it only if that is not known.
func (p *Pool) Facts(ctx context.Context, name string) (client.Facts, error) {
	s, err := p.server(ctx, name)
	if err == nil && (s.settings.Load().Disabled || !s.view.Load().listed(s.settings.Load())) {
		err = s.warm(ctx)
	}
	if err != nil {
		return client.Facts{}, err
	}
	return s.view.Load().facts(), nil
}

func (v *view) facts() (facts client.Facts) {
	_ = json.Unmarshal(v.record.Facts, &facts) // there are none before the first connection
	return facts
}

// Restart has every process drop its connection to a server, and find its handshake anew at the next call.
func (p *Pool) Restart(ctx context.Context, name string) error {
	return p.restart(ctx, name, func(r *store.Server) { r.Handshake, r.FailedAt = "", time.Time{} })
}

// LoginChanged has every process drop the connection that it made with the old login.
func (p *Pool) LoginChanged(ctx context.Context, name string) error {
	return p.restart(ctx, name, recovered)
}

func (p *Pool) restart(ctx context.Context, name string, also func(*store.Server)) error {
	s, err := p.server(ctx, name)
	if err != nil {
		return err
	}
	return s.record(ctx, s.settings.Load(), func(r *store.Server) {
		r.Restarts++
		also(r)
	})
}

// Challenge gives the WWW-Authenticate header with which a server last asked
// for a login, or "". Unless it is asking now, it is connected to first.
func (p *Pool) Challenge(ctx context.Context, name string) (string, error) {
	s, err := p.server(ctx, name)
	if err != nil {
		return "", err
	}
	if v := s.view.Load(); !v.failing(s.settings.Load()) || !v.record.NeedsLogin || time.Since(v.record.FailedAt) > retryAfter {
		_ = s.connectBriefly(ctx) // it is expected to fail
	}
	return s.view.Load().record.Challenge, nil
}
