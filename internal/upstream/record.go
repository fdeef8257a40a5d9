package upstream

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/store"
	"toolcrib/internal/upstream/client"
)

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
	p.host.Changed()
	return nil
}

// errUnexpanded marks a failure that costs nothing to meet again.
var errUnexpanded = errors.New("cannot start")

func (s *server) expand(settings *settings) (config.Server, error) {
	expanded, err := s.pool.host.Expand(s.name, settings.Server)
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
			// It may be one that hangs for good on server/discover, without a word.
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
