package fake

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"sync"

	"github.com/tidwall/gjson"
)

// Web serves a Server over Streamable HTTP at /mcp, where GET gets 405, and over legacy SSE at /sse.
type Web struct {
	*Server
	sessions sync.Map
}

// Forget drops every session, as a restart does.
func (w *Web) Forget() { w.sessions.Clear() }

func (w *Web) ServeHTTP(out http.ResponseWriter, in *http.Request) {
	body, _ := io.ReadAll(in.Body)
	r := request{Result: gjson.ParseBytes(body), header: in.Header}
	if in.Method != http.MethodPost {
		w.Note("%s %s", in.Method, in.URL.Path)
	}
	switch route := in.Method + " " + in.URL.Path; {
	case w.Silent:
		<-in.Context().Done()
	case route == "POST /mcp":
		w.post(out, in, r)
	case route == "GET /sse":
		id := rand.Text()
		send, end := events(out)
		defer end()
		w.sessions.Store(id, send)
		defer w.sessions.Delete(id)
		w.announce.Store(&send)
		send("/messages?session=" + id + "\nevent: endpoint")
		<-in.Context().Done()
	case route == "POST /messages":
		send, known := w.sessions.Load(in.URL.Query().Get("session"))
		if !known {
			http.NotFound(out, in)
			return
		}
		r.send = send.(func(string))
		go w.receive(context.WithoutCancel(in.Context()), r)()
		out.WriteHeader(http.StatusAccepted)
	case in.URL.Path == "/mcp" || in.URL.Path == "/sse":
		out.WriteHeader(http.StatusMethodNotAllowed)
	default:
		http.NotFound(out, in)
	}
}

func (w *Web) post(out http.ResponseWriter, in *http.Request, r request) {
	if r.Get("method").Str == "initialize" {
		id := rand.Text()
		w.sessions.Store(id, nil)
		out.Header().Set("Mcp-Session-Id", id)
	} else if _, known := w.sessions.Load(in.Header.Get("Mcp-Session-Id")); !known && !r.modern() {
		http.NotFound(out, in)
		return
	}
	if !r.Get("id").Exists() || !r.Get("method").Exists() {
		w.receive(in.Context(), r)
		out.WriteHeader(http.StatusAccepted)
		return
	}
	var end func()
	r.send, end = events(out)
	defer end()
	w.receive(in.Context(), r)()
}

// events gives a way to send events that is safe, and does nothing, after end.
func events(out http.ResponseWriter) (send func(data string), end func()) {
	out.Header().Set("Content-Type", "text/event-stream")
	var mu sync.Mutex
	ended := false
	send = func(data string) {
		mu.Lock()
		defer mu.Unlock()
		if !ended {
			fmt.Fprintf(out, "data: %s\n\n", data)
			_ = http.NewResponseController(out).Flush()
		}
	}
	return send, func() {
		mu.Lock()
		defer mu.Unlock()
		ended = true
	}
}
