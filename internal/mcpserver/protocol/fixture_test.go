package protocol

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
	"toolcrib/internal/wire"
)

// scripted is a Service whose tools each exercise one part of the protocol.
type scripted struct {
	runs              atomic.Int64
	started, release  chan struct{}
	cancelled         chan struct{}
	watchers, readers sync.Map
}

func newScripted() *scripted {
	return &scripted{started: make(chan struct{}, 8), release: make(chan struct{}), cancelled: make(chan struct{}, 8)}
}

func (s *scripted) server() *Server {
	return NewServer(s, Options{Info: json.RawMessage(`{"name":"s","version":"1"}`), SigningKey: []byte("shared"), Log: slog.New(slog.DiscardHandler)})
}

func (s *scripted) Describe(context.Context, *Request) (Description, error) {
	return Description{
		Info:         json.RawMessage(`{"name":"s","version":"1"}`),
		Capabilities: json.RawMessage(`{"tools":{"listChanged":true},"resources":{"subscribe":true},"logging":{}}`),
	}, nil
}

func (s *scripted) Handle(ctx context.Context, r *Request) (json.RawMessage, error) {
	if r.Method != wire.MethodCallTool {
		return nil, UnknownMethod(r.Method)
	}
	s.runs.Add(1)
	said := ""
	switch r.Params.Text("name") {
	case "echo":
		return fmt.Appendf(nil, `{"content":[],"structuredContent":%s}`, r.Params.Get("arguments")), nil
	case "meta":
		said = string(r.Meta)
	case "chatter":
		r.Peer.Notify(ctx, wire.NotifyProgress, json.RawMessage(`{"progressToken":"upstream's","progress":1}`))
		r.Peer.Notify(ctx, wire.NotifyLog, json.RawMessage(`{"level":"info","data":"quiet"}`))
		r.Peer.Notify(ctx, wire.NotifyLog, json.RawMessage(`{"level":"error","data":"loud"}`))
	case "ask":
		for _, word := range []string{"first", "second"} {
			params := fmt.Appendf(nil, `{"message":%q,"requestedSchema":{"type":"object","properties":{"a":{"type":"string"}}}}`, word)
			answers, err := r.Peer.Ask(ctx, map[string]catalog.Question{word: {Method: wire.MethodElicit, Params: params}})
			if err != nil {
				s.cancelled <- struct{}{}
				return nil, err
			}
			said += gjson.GetBytes(answers[word], "content.a").Str
		}
	case "wait":
		s.started <- struct{}{}
		select {
		case <-s.release:
			said = "released"
		case <-ctx.Done():
			s.cancelled <- struct{}{}
			return nil, ctx.Err()
		}
	case "panic":
		panic("on purpose")
	}
	return json.RawMessage(catalog.TextResult(said)), nil
}

func (s *scripted) Watch(_ context.Context, _ catalog.Caller, changed func(string)) func() {
	s.watchers.Store(&changed, changed)
	return func() { s.watchers.Delete(&changed) }
}

func (s *scripted) Subscribe(_ context.Context, _ *Request, uri string, updated func(json.RawMessage)) (func(), error) {
	s.readers.Store(&uri, func() { updated(catalog.JSON(map[string]string{"uri": uri})) })
	return func() { s.readers.Delete(&uri) }, nil
}

// announce reports a change to all who listen, and gives the number of resource subscriptions.
func (s *scripted) announce() (subscriptions int) {
	for _, changed := range s.watchers.Range {
		changed.(func(string))(wire.NotifyToolsChanged)
	}
	for _, updated := range s.readers.Range {
		updated.(func())()
		subscriptions++
	}
	return subscriptions
}

func (s *scripted) InputSchema(context.Context, catalog.Caller, string) json.RawMessage {
	return json.RawMessage(`{"properties":{"region":{"type":"string","x-mcp-header":"Region"}}}`)
}

// overHTTP takes the caller from the header Who.
func overHTTP(t *testing.T, server *Server) string {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		server.ServeHTTP(w, r, Access{Caller: catalog.Caller{ID: r.Header.Get("Who")}, MaxBodyBytes: 1 << 16})
	}))
	t.Cleanup(site.Close)
	t.Cleanup(func() {
		now, cancel := context.WithCancel(context.Background())
		cancel()
		server.Shutdown(now)
	})
	return site.URL
}

const modernMeta = `"_meta":{"` + wire.MetaVersion + `":"` + wire.Modern + `","` + wire.MetaCapabilities + `":{"elicitation":{}}}`

func request(id any, method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%v,"method":%q,"params":{%s}}`, id, method, params)
}

type reply struct {
	status int
	header http.Header
	body   string
}

func (r reply) get(path string) string { return gjson.Get(r.body, path).String() }

// send makes an HTTP request. The headers are pairs of name and value.
func send(t *testing.T, method, url, body string, headers ...string) reply {
	t.Helper()
	r, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	r.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	read, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return reply{response.StatusCode, response.Header, string(read)}
}

func callModern(t *testing.T, url, tool, params string, headers ...string) reply {
	t.Helper()
	standard := []string{wire.HeaderVersion, wire.Modern, wire.HeaderMethod, wire.MethodCallTool, wire.HeaderName, tool}
	return send(t, http.MethodPost, url, request(1, wire.MethodCallTool, `"name":"`+tool+`",`+params+modernMeta), append(standard, headers...)...)
}
