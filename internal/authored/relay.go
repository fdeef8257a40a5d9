package authored

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"sync"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/sandbox/netguard"
	"toolcrib/internal/store"
	"toolcrib/internal/upstream/client"
)

// sessionIdle is longer than any call may take, so no session is closed under one.
const sessionIdle = 10 * time.Minute

// sessions keeps a connection to each source that is in use, since a source may have state.
type sessions struct{ bySource sync.Map }

type link struct {
	mu      sync.Mutex
	session *client.Session
	// credential is what the session sends.
	credential string
	idle       *time.Timer
}

func (s *sessions) closeAll() {
	for _, l := range s.bySource.Range {
		l.(*link).close()
	}
}

func (l *link) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.drop()
}

func (l *link) drop() {
	if l.session != nil {
		l.idle.Stop()
		l.session.Close()
		l.session = nil
	}
}

// open gives the link's session, or a new one if that has ended or the secret has changed.
func (l *link) open(credential string, connect func() (*client.Session, error)) (*client.Session, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.session == nil || !l.session.Usable() || l.credential != credential {
		l.drop()
		session, err := connect()
		if err != nil {
			return nil, err
		}
		l.session, l.credential, l.idle = session, credential, time.AfterFunc(sessionIdle, l.close)
	}
	l.idle.Reset(sessionIdle)
	return l.session, nil
}

// withSession reaches a source under the same network rules as its server's code.
func (s *Service) withSession(ctx context.Context, server Server, source Source, use func(*client.Session) error) error {
	stored, _ := s.sessions.bySource.LoadOrStore(source.ID, &link{})
	l := stored.(*link)
	credential, err := s.clearance(ctx, server, source)
	if err != nil {
		l.close()
		return err
	}
	connect := func() (*client.Session, error) {
		remote := config.Server{URL: source.URL, Type: map[string]string{streamableHTTP: "http", legacySSE: "sse"}[source.Transport]}
		if credential != "" {
			remote.Headers = map[string]string{source.AuthHeader: credential}
		}
		return client.Connect(ctx, client.Options{Server: remote, Name: source.Name, HTTP: &http.Client{Transport: s.guard(server)}})
	}
	session, err := l.open(credential, connect)
	if err != nil {
		return err
	}
	if err = use(session); !errors.Is(err, client.ErrNotDelivered) {
		return err
	}
	// The source has forgotten the session, as it does when it restarts.
	if session, err = l.open(credential, connect); err != nil {
		return err
	}
	return use(session)
}

// clearance checks that a source may be reached now, and gives the header's value to send it.
func (s *Service) clearance(ctx context.Context, server Server, source Source) (credential string, err error) {
	requests, err := s.Requests(ctx)
	if err := cmp.Or(err, s.refuseShadowed(server)); err != nil {
		return "", err
	}
	address, err := url.Parse(source.URL)
	if err != nil {
		return "", err
	}
	target, err := netguard.TargetOf(address)
	if err != nil {
		return "", err
	}
	if err := s.rules(requests, server).CheckName(target); err != nil {
		if asked := earlier(requests, Request{Kind: catalog.ApproveHost, ServerID: server.ID, Subject: target.String()}); asked.ID != "" {
			return "", catalog.Errorf(catalog.Denied, "%w", err).WithHint("%s", s.Standing(ctx, asked))
		}
		return "", err
	}
	if source.AuthSecret == "" {
		return "", nil
	}
	use := earlier(requests, Request{Kind: catalog.ApproveSecretUse, ServerID: server.ID, Subject: source.ID})
	if use.Status != catalog.Approved {
		return "", catalog.Errorf(catalog.Denied, "sending the secret %s to %s needs a person's approval", source.AuthSecret, source.Name).
			WithHint("%s", s.Standing(ctx, use))
	}
	values, err := s.door.SecretValues(server.Name)
	if err != nil {
		return "", err
	}
	if credential = values[source.AuthSecret]; credential == "" {
		return "", catalog.Errorf(catalog.Denied, "the secret %s of %s has no value", source.AuthSecret, server.Name).WithHint("Ask the person to set it.")
	}
	if source.AuthType == bearerAuth {
		credential = "Bearer " + credential
	}
	return credential, nil
}

// relay passes a call to an external source, and its result back untouched.
func (s *Service) relay(ctx context.Context, server Server, d store.Definition, call catalog.Call, timeout time.Duration) (Report, error) {
	source, _, err := findSource(ctx, s.store.Authored(), d.SourceID)
	if err != nil {
		return Report{}, err
	}
	request := client.ToolCall(d.RemoteName, call.Arguments, d.Schema)
	request.Meta, request.Peer, request.Timeout = call.Meta, call.Peer, timeout
	var report Report
	started := time.Now()
	if err := s.withSession(ctx, server, source, func(session *client.Session) error {
		result, err := session.Do(ctx, request)
		report.relayed = catalog.Result(result)
		return err
	}); err != nil {
		return Report{}, err
	}
	if report.Duration = time.Since(started); report.relayed.IsError() {
		report.Error = cmp.Or(report.relayed.Text(), "the source reported an error")
	} else {
		report.Value = report.relayed.Value()
	}
	return report, nil
}
