package upstream

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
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

// Restart has every process drop its connection to a server. The next call opens a new one.
func (p *Pool) Restart(ctx context.Context, name string) error {
	s, err := p.server(ctx, name)
	if err != nil {
		return err
	}
	return s.record(ctx, s.settings.Load(), func(r *store.Server) {
		r.Restarts++
		r.Handshake, r.FailedAt = "", time.Time{}
	})
}

// Challenge gives the WWW-Authenticate header with which a server last asked for a login, or "".
func (p *Pool) Challenge(ctx context.Context, name string) (string, error) {
	s, err := p.server(ctx, name)
	if err != nil {
		return "", err
	}
	return s.view.Load().record.Challenge, nil
}

// record changes what is stored about the server under one configuration.
func (s *server) record(ctx context.Context, under *settings, change func(*store.Server)) error {
	changed, err := s.pool.host.Store.UpdateServer(ctx, s.name, func(r *store.Server) {
		if r.Tried != under.digest {
			*r = store.Server{
				Listed: r.Listed, ListedAt: r.ListedAt, Facts: r.Facts, Restarts: r.Restarts,
				Tried: under.digest, TriedAt: time.Now(),
			}
		}
		change(r)
	})
	if err != nil || !changed {
		return err
	}
	return s.pool.changed(ctx)
}

func (p *Pool) changed(ctx context.Context) error {
	if err := p.load(ctx); err != nil {
		return err
	}
	p.host.Changed(ctx)
	return nil
}

// errUnexpanded marks a failure that costs nothing to meet again.
var errUnexpanded = errors.New("cannot start")

func (s *server) expand(ctx context.Context, settings *settings) (config.Server, error) {
	expanded, err := s.pool.host.Expand(ctx, s.name, settings.Server)
	if err != nil {
		return config.Server{}, catalog.Errorf(catalog.Unavailable, "server %q %w: %w", s.name, errUnexpanded, err).WithHint("%s", catalog.HintOf(err))
	}
	return expanded, nil
}

// failed records why the server cannot be used, for every process to see, and
// gives the error with its next step.
func (s *server) failed(ctx context.Context, under *settings, cause error) error {
	hint := catalog.HintOf(cause)
	refusal, _ := errors.AsType[*client.StatusError](cause)
	needsLogin := needsLogin(cause)
	switch {
	case needsLogin && hasAuthorization(under.Headers):
		needsLogin, hint = false, "Check the Authorization header in its config."
	case needsLogin:
		hint = fmt.Sprintf(`It needs a login: run "toolcrib server login %s", or put its key in "headers" in its config.`, s.name)
	case hint == "" && under.URL != "":
		hint = `Check that it is running, and its "url" in the config.`
	case hint == "":
		hint = fmt.Sprintf(`"toolcrib server logs %s" shows all that it wrote.`, s.name)
	}
	code := catalog.Unavailable
	if catalog.CodeOf(cause) == catalog.TimedOut {
		code = catalog.TimedOut
	}
	// Not wrapped: a refused handshake is not the answer to the caller's own request.
	err := catalog.Errorf(code, "%s", s.pool.storable(cause.Error())).WithHint("%s", s.pool.storable(hint))
	if !errors.Is(cause, errUnexpanded) {
		s.log("[toolcrib] " + err.Message)
	}
	if problem := s.record(ctx, under, func(r *store.Server) {
		r.Failure, r.Hint, r.NeedsLogin = err.Message, err.Hint, needsLogin
		if errors.Is(cause, errUnexpanded) {
			r.FailedAt = time.Time{}
		} else if time.Since(r.FailedAt) > retryAfter {
			r.FailedAt = time.Now()
		}
		if needsLogin {
			r.Challenge = strings.ToValidUTF8(strings.Join(refusal.Challenges, ", "), "")
		}
		if code == catalog.TimedOut && under.URL == "" && r.Handshake == "" {
			// Some older servers hang for good on server/discover.
			r.Handshake = string(client.Initialize)
		}
	}); problem != nil {
		s.log("[toolcrib] could not save its state: " + problem.Error())
	}
	return err
}

func needsLogin(err error) bool {
	refusal, ok := errors.AsType[*client.StatusError](err)
	return ok && refusal.NeedsLogin()
}

func recovered(r *store.Server) {
	r.Failure, r.Hint, r.NeedsLogin, r.FailedAt = "", "", false, time.Time{}
}

func hasAuthorization(headers map[string]string) bool {
	for name := range headers {
		if strings.EqualFold(name, "Authorization") {
			return true
		}
	}
	return false
}

func (p *Pool) storable(text string) string { return storable(p.host.Redact(text)) }

// storable makes redacted text fit for the database and for a terminal.
func storable(text string) string {
	const longest = 4000
	return catalog.Clip(catalog.Visible(text), longest)
}
