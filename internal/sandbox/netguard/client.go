package netguard

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"syscall"
	"time"

	"toolcrib/internal/catalog"
)

const (
	maxBody      = 16 << 20
	maxRedirects = 10
)

// Guard is an http.RoundTripper that keeps to its rules. It uses no proxy,
// which would hide the address from it. Its connections are its own, so one
// server's grants never carry another's requests.
type Guard struct {
	rules     func(context.Context) (Rules, error)
	transport *http.Transport
}

// New makes a Guard. It asks for the rules at every request, so that a revoked grant ends at once.
func New(rules func(context.Context) (Rules, error)) *Guard {
	g := &Guard{rules: rules}
	g.transport = &http.Transport{DialContext: g.dial, ForceAttemptHTTP2: true, IdleConnTimeout: 30 * time.Second, MaxResponseHeaderBytes: 1 << 20}
	return g
}

// Close closes the connections that are not in use.
func (g *Guard) Close() { g.transport.CloseIdleConnections() }

// TargetOf gives the host and port that an http or https URL leads to.
func TargetOf(u *url.URL) (Target, error) {
	port := map[string]string{"http": "80", "https": "443"}[u.Scheme]
	if port == "" {
		return Target{}, catalog.Errorf(catalog.Invalid, "the URL must start with http:// or https://")
	}
	return ParseTarget(net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), port)))
}

// RoundTrip sends one request; a client calls it again for each redirect.
func (g *Guard) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := g.admit(request); err != nil {
		if request.Body != nil {
			request.Body.Close()
		}
		return nil, err
	}
	return g.transport.RoundTrip(request)
}

func (g *Guard) admit(request *http.Request) error {
	target, err := TargetOf(request.URL)
	if err != nil {
		return err
	}
	rules, err := g.rules(request.Context())
	if err != nil {
		return err
	}
	// An open connection is not dialled again, and must not outlast a change of the rules.
	if address, err := netip.ParseAddr(target.Host); err == nil {
		return rules.Check(target, address)
	}
	return rules.CheckName(target)
}

func (g *Guard) dial(ctx context.Context, network, hostPort string) (net.Conn, error) {
	target, err := ParseTarget(hostPort)
	if err != nil {
		return nil, err
	}
	rules, err := g.rules(ctx)
	if err != nil {
		return nil, err
	}
	dialer := net.Dialer{Timeout: 30 * time.Second, Control: func(_, address string, _ syscall.RawConn) error {
		dialled, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		return rules.Check(target, dialled.Addr())
	}}
	return dialer.DialContext(ctx, network, hostPort)
}

// request and response are the messages of crib_http.py.
type request struct {
	Method          string            `json:"method"`
	URL             string            `json:"url"`
	Query           string            `json:"query"`
	Headers         map[string]string `json:"headers"`
	Body            []byte            `json:"body"`
	TimeoutSeconds  float64           `json:"timeout"`
	FollowRedirects bool              `json:"follow_redirects"`
}

type response struct {
	Status  int         `json:"status"`
	Reason  string      `json:"reason"`
	Version string      `json:"version"`
	URL     string      `json:"url"`
	Headers http.Header `json:"headers"`
	Body    []byte      `json:"body"`
}

// Serve makes a request for tool code. It is a sandbox.Service.
func (g *Guard) Serve(ctx context.Context, message json.RawMessage) (any, error) {
	var asked request
	if err := json.Unmarshal(message, &asked); err != nil {
		return nil, catalog.Errorf(catalog.Invalid, "the request is malformed: %w", err)
	}
	if asked.TimeoutSeconds > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(min(asked.TimeoutSeconds, 3600)*float64(time.Second)))
		defer cancel()
	}
	outgoing, err := asked.build(ctx)
	if err != nil {
		return nil, catalog.Errorf(catalog.Invalid, "%w", err)
	}
	client := http.Client{Transport: g, CheckRedirect: asked.checkRedirect}
	reply, err := client.Do(outgoing)
	if err != nil {
		return nil, Plain(err)
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(io.LimitReader(reply.Body, maxBody+1))
	if err != nil {
		return nil, Plain(err)
	}
	if len(body) > maxBody {
		return nil, catalog.Errorf(catalog.Invalid, "the response is larger than %d MiB", maxBody>>20)
	}
	return response{reply.StatusCode, http.StatusText(reply.StatusCode), reply.Proto, reply.Request.URL.String(), reply.Header, body}, nil
}

func (r request) build(ctx context.Context) (*http.Request, error) {
	built, err := http.NewRequestWithContext(ctx, r.Method, r.URL, bytes.NewReader(r.Body))
	if err != nil {
		return nil, err
	}
	built.URL.RawQuery = escapeQuery(strings.Trim(built.URL.RawQuery+"&"+r.Query, "&"))
	built.Header.Set("User-Agent", "toolcrib")
	built.Header.Set("Accept", "*/*")
	// A Host header is ignored, so a grant for one site does not open others at its address.
	for name, value := range r.Headers {
		built.Header.Set(name, value)
	}
	// Without one, the transport asks for gzip and unpacks it, as httpx does.
	built.Header.Del("Accept-Encoding")
	return built, nil
}

// escapeQuery encodes the spaces and other letters that an f-string puts into a URL.
func escapeQuery(query string) string {
	var escaped strings.Builder
	for _, r := range query {
		if r <= ' ' || r > '~' || strings.ContainsRune(`"<>`, r) {
			escaped.WriteString(url.PathEscape(string(r)))
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

func (r request) checkRedirect(next *http.Request, earlier []*http.Request) error {
	if !r.FollowRedirects {
		return http.ErrUseLastResponse
	}
	if len(earlier) > maxRedirects {
		return catalog.Errorf(catalog.Invalid, "there were more than %d redirects", maxRedirects)
	}
	next.Header.Del("Referer") // it would carry the query, and any key in it, to the next host
	if first := earlier[0].URL; next.URL.Host != first.Host || (first.Scheme == "https" && next.URL.Scheme != "https") {
		next.Header.Del("Authorization")
		next.Header.Del("Cookie")
	}
	return nil
}

// Plain gives a refusal without the layers that net/http wraps it in.
func Plain(err error) error {
	if refusal, ok := errors.AsType[*catalog.Error](err); ok {
		return refusal
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return catalog.Errorf(catalog.TimedOut, "the request timed out")
	}
	return err
}
