package client

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpguts"

	"toolcrib/internal/catalog"
)

// Tokens supplies a server's OAuth access token.
type Tokens interface {
	// Token gives the token to send, or "" if there is no login. rejected is
	// one that the server has just refused, and is not given again.
	Token(ctx context.Context, rejected string) (string, error)
}

// StatusError is an HTTP answer other than success.
type StatusError struct {
	Status int
	// Challenges are the WWW-Authenticate headers.
	Challenges []string
	body       []byte
}

func (e *StatusError) Error() string {
	text := fmt.Sprintf("answered HTTP %d %s", e.Status, http.StatusText(e.Status))
	if body := bytes.TrimSpace(e.body); !bytes.HasPrefix(body, []byte("<")) {
		text += quoteIfShort(body)
	}
	return text
}

// NeedsLogin reports whether the server wants credentials, or wider ones.
func (e *StatusError) NeedsLogin() bool {
	return e.Status == http.StatusUnauthorized ||
		e.Status == http.StatusForbidden && strings.Contains(strings.Join(e.Challenges, ","), "insufficient_scope")
}

// A call that is sent just as the server closes an idle connection has an unknown
// outcome, so we close first: Node and uvicorn wait 5 s, most load balancers 60 s.
var (
	plainTransport  = sync.OnceValue(func() http.RoundTripper { return newTransport(4 * time.Second) })
	secureTransport = sync.OnceValue(func() http.RoundTripper { return newTransport(50 * time.Second) })
)

func newTransport(idle time.Duration) http.RoundTripper {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.IdleConnTimeout, transport.MaxIdleConnsPerHost = idle, 32
	transport.ReadBufferSize, transport.WriteBufferSize = 32<<10, 32<<10
	return transport
}

// web is what the two HTTP transports share: headers, tokens and errors.
type web struct {
	session *Session
	client  http.Client
	url     *url.URL
	header  http.Header
}

func newWeb(s *Session) (*web, error) {
	w := &web{session: s, header: http.Header{"User-Agent": {"toolcrib"}}}
	var err error
	if w.url, err = url.Parse(s.opts.Server.URL); err != nil || w.url.Host == "" || w.url.Scheme != "http" && w.url.Scheme != "https" {
		return nil, catalog.Errorf(catalog.Unavailable, "%s has a url that is not an http or https address", s.opts.Name).WithHint(`Correct "url" in its config.`)
	}
	for name, value := range s.opts.Server.Headers {
		if value = strings.TrimSpace(value); !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, catalog.Errorf(catalog.Unavailable, "%s has a header, %q, that HTTP cannot carry", s.opts.Name, name).WithHint(`Correct "headers" in its config.`)
		}
		w.header.Set(name, value)
	}
	switch {
	case s.opts.HTTP != nil:
		w.client = *s.opts.HTTP
	case w.url.Scheme == "https":
		w.client.Transport = secureTransport()
	default:
		w.client.Transport = plainTransport()
	}
	also := w.client.CheckRedirect
	w.client.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		switch {
		case !w.trusts(next.URL):
			return fmt.Errorf("it redirects to %s://%s, which would get its credentials; if that is right, put the new address in its config", next.URL.Scheme, next.URL.Host)
		case next.Method != via[0].Method || len(via) > 5:
			return http.ErrUseLastResponse
		case also != nil:
			return also(next, via)
		}
		return nil
	}
	return w, nil
}

// trusts reports whether an address is the server's own origin, or its upgrade to https.
func (w *web) trusts(other *url.URL) bool {
	port := func(u *url.URL) string {
		return cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	}
	return strings.EqualFold(other.Hostname(), w.url.Hostname()) &&
		(other.Scheme == w.url.Scheme && port(other) == port(w.url) || other.Scheme == "https" && port(other) == "443" && port(w.url) == "80")
}

// do makes a request, and once more with a new token if the old one is refused.
// An answer other than 2xx is an error that wraps a *StatusError.
func (w *web) do(ctx context.Context, method string, target *url.URL, header http.Header, body []byte) (*http.Response, error) {
	all := w.header.Clone()
	maps.Copy(all, header)
	tokens := w.session.opts.Tokens
	if tokens == nil || w.header.Get("Authorization") != "" {
		return w.once(ctx, method, target, all, body)
	}
	token, err := tokens.Token(ctx, "")
	if err != nil {
		return nil, err
	} else if token != "" {
		all.Set("Authorization", "Bearer "+token)
	}
	response, err := w.once(ctx, method, target, all, body)
	if refusal, ok := errors.AsType[*StatusError](err); !ok || !refusal.NeedsLogin() {
		return response, err
	} else if refusal.Status == http.StatusForbidden {
		return nil, err
	}
	// Even with no token sent, another process may have logged in since.
	fresh, refreshErr := tokens.Token(ctx, cmp.Or(token, "none"))
	if refreshErr != nil || fresh == "" {
		return nil, cmp.Or(refreshErr, err)
	}
	all = all.Clone()
	all.Set("Authorization", "Bearer "+fresh)
	return w.once(ctx, method, target, all, body)
}

func (w *web) once(ctx context.Context, method string, target *url.URL, header http.Header, body []byte) (*http.Response, error) {
	s := w.session
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { connected.Store(false) },
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	})
	request, err := http.NewRequestWithContext(ctx, method, target.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header, request.Host = header, cmp.Or(header.Get("Host"), request.Host)
	response, err := w.client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		// Its own text holds the whole URL, and any key in that.
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case response != nil:
			return nil, catalog.Errorf(catalog.Unavailable, "%s cannot be used: %w", s.opts.Name, failure.Err)
		case connected.Load():
			return nil, s.lost(fmt.Errorf("closed the connection: %w", failure.Err))
		}
		return nil, s.notDelivered(fmt.Errorf("cannot be reached at %s: %w", w.url.Host, failure.Err))
	} else if err != nil || response.StatusCode/100 == 2 {
		return response, err
	}
	defer response.Body.Close()
	refusal := &StatusError{Status: response.StatusCode, Challenges: response.Header.Values("WWW-Authenticate")}
	refusal.body, _ = io.ReadAll(io.LimitReader(response.Body, 64<<10))
	if refusal.Status >= http.StatusInternalServerError && refusal.Status != http.StatusServiceUnavailable {
		return nil, s.lost(refusal)
	}
	return nil, catalog.Errorf(catalog.Unavailable, "%s %w", s.opts.Name, refusal)
}

const eventStream = "text/event-stream"

func mediaType(response *http.Response) string {
	media, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	return media
}

// forgotten reports whether an error says that the server no longer knows the
// session. The rule is 404, but servers built from the SDKs' examples say 400.
func forgotten(err error) bool {
	refusal, ok := errors.AsType[*StatusError](err)
	if !ok {
		return false
	}
	said := strings.ToLower(string(refusal.body))
	return refusal.Status == http.StatusNotFound ||
		refusal.Status == http.StatusBadRequest && (strings.Contains(said, "session") || strings.Contains(said, "not initialized"))
}
