package client

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/wire"
)

// legacySSE is the transport of 2024-11-05: one stream of events from the
// server, whose first event says where to POST.
type legacySSE struct {
	*web
	endpoint *url.URL
}

func openSSE(ctx context.Context, s *Session) (*legacySSE, error) {
	w, err := newWeb(s)
	if err != nil {
		return nil, err
	}
	// The stream outlives ctx, unless ctx ends before it is open.
	defer context.AfterFunc(ctx, func() { s.end(context.Cause(ctx)) })()
	response, err := w.stream(s.life, http.Header{}) //nolint:bodyclose // the reader closes it
	if err != nil {
		return nil, err
	}
	announced := make(chan string, 1)
	go func() {
		defer response.Body.Close()
		s.eachEvent(response.Body, nil, func(event wire.Event) {
			if event.Name == "endpoint" && len(announced) == 0 {
				announced <- strings.TrimSpace(string(event.Data))
			}
		})
		s.end(errors.New("closed its stream of events"))
	}()
	select {
	case address := <-announced:
		endpoint, err := w.url.Parse(address)
		if err != nil || !w.trusts(endpoint) {
			return nil, catalog.Errorf(catalog.Unavailable, "%s asks for its messages at an address that is not its own", s.opts.Name).
				WithHint("Put the host name that the server uses for itself in its config.")
		}
		return &legacySSE{web: w, endpoint: endpoint}, nil
	case <-s.Done():
		return nil, s.lost(s.Err())
	case <-time.After(s.probePatience()):
		// A Streamable HTTP server may open a stream at the same address.
		return nil, s.lost(errors.New("opened a stream of events, but named no address for messages"))
	}
}

func (t *legacySSE) send(ctx context.Context, m *wire.Message, x *exchange) error {
	header := http.Header{"Content-Type": {"application/json"}}
	body := m.Append(nil)
	if x == nil {
		return t.post(ctx, header, body)
	}
	maps.Copy(header, x.header)
	// Some servers accept the POST only after they have answered it, questions and all.
	go func() {
		if err := t.post(ctx, header, body); err != nil {
			x.finish(nil, err)
		}
	}()
	return nil
}

func (t *legacySSE) post(ctx context.Context, header http.Header, body []byte) error {
	response, err := t.do(ctx, http.MethodPost, t.endpoint, header, body)
	if forgotten(err) {
		err = t.session.notDelivered(nil)
	}
	if errors.Is(err, ErrNotDelivered) {
		t.session.expired.Store(true)
	}
	if err != nil {
		return err
	}
	return response.Body.Close()
}

// close has nothing to do: the stream ends with the session.
func (t *legacySSE) close() {}
