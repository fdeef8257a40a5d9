// Package fake is an MCP server that misbehaves on request. It shares no code
// with toolcrib's own client. Tests start it through package rogue.
package fake

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// Options choose the misbehaviour. The zero value is a decent legacy server.
type Options struct {
	// Version is the legacy revision to answer with; the default is 2025-11-25.
	Version string
	// Modern speaks only 2026-07-28, and Both speaks it as well.
	Modern, Both bool
	// OnDiscover is what a legacy server does on server/discover: answer with an
	// error (""), "ignore" it, "exit", or "hang" for good after a complaint on stderr.
	OnDiscover string
	// Silent never answers anything.
	Silent     bool
	StartDelay time.Duration
	// Noisy prints banners, blank lines and logs on stdout, and floods stderr.
	Noisy bool
	// Stubborn ignores the end of its input and every signal that it can.
	Stubborn bool
	// Roots asks for roots outside any call: after initialize, and when they change. With
	// "block" it lists no tools until it hears. A tool named "roots" gives what it heard last.
	Roots string
	// Tools is a JSON array of more tools, which all echo their arguments.
	// ToolsFile holds one too, and is read at each tools/list.
	Tools, ToolsFile string
	// PageSize pages the list of tools. With LoopCursor the last page leads back to the second.
	PageSize   int
	LoopCursor bool
	// Journal is a file that gets a line for each start and each message.
	Journal string
}

const modernVersion = "2026-07-28"

// Server is one running server.
type Server struct {
	Options
	counter, lastID atomic.Int64
	hung            atomic.Bool
	roots           atomic.Pointer[string]
	// running maps a request's id to its cancel function, and asking a question's id to its channel.
	running, asking sync.Map
	added           sync.Map
	subscribed      sync.Map
	// announce is where notifications that belong to no call go.
	announce atomic.Pointer[func(string)]
}

// request is a message from the client, and the way back.
type request struct {
	gjson.Result
	send   func(string)
	header map[string][]string
}

func (r request) modern() bool {
	return r.Get(`params._meta.io\.modelcontextprotocol/protocolVersion`).Str == modernVersion
}

type failure struct {
	code    int
	message string
}

// Note adds a line to the journal.
func (s *Server) Note(format string, args ...any) {
	if file, err := os.OpenFile(s.Journal, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		fmt.Fprintf(file, format+"\n", args...)
		_ = file.Close()
	}
}

func quote(value any) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

func notification(method, params string) string {
	return `{"jsonrpc":"2.0","method":"notifications/` + method + `","params":` + params + `}`
}

func (s *Server) notify(method, params string) {
	if send := s.announce.Load(); send != nil {
		(*send)(notification(method, params))
	}
}

// receive notes a message, and gives the work of answering it, if it is a request.
func (s *Server) receive(ctx context.Context, r request) (answer func()) {
	method, id := r.Get("method").Str, r.Get("id").Raw
	if s.Journal != "" {
		s.Note("%s %s", cmp.Or(method, "response"), r.Get("params.name").Str)
	}
	switch {
	case s.Silent || s.hung.Load():
	case s.Roots != "" && (method == "notifications/initialized" || method == "notifications/roots/list_changed"):
		r.send(`{"jsonrpc":"2.0","id":"roots","method":"roots/list"}`)
	case method == "" && id == `"roots"`:
		s.roots.Store(new(cmp.Or(r.Get("result").Raw, r.Get("error").Raw)))
	case method == "":
		if waiting, ok := s.asking.LoadAndDelete(id); ok {
			waiting.(chan string) <- cmp.Or(r.Get("result").Raw, r.Get("error").Raw)
		}
	case method == "notifications/cancelled":
		if cancel, ok := s.running.Load(r.Get("params.requestId").Raw); ok {
			cancel.(context.CancelFunc)()
		}
	case id != "":
		ctx, cancel := context.WithCancel(ctx)
		s.running.Store(id, cancel)
		return func() {
			defer s.running.Delete(id)
			defer cancel()
			s.answer(ctx, method, id, r)
		}
	}
	return func() {}
}

func (s *Server) answer(ctx context.Context, method, id string, r request) {
	result, failed := s.handle(ctx, method, r)
	switch {
	case ctx.Err() != nil:
		s.Note("cancelled %s", r.Get("params.name").Str)
	case failed != nil:
		r.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%s}}`, id, failed.code, quote(failed.message)))
	case result != "":
		if r.modern() && !gjson.Get(result, "resultType").Exists() {
			result, _ = sjson.Set(result, "resultType", "complete")
		}
		// The id comes last, as the TypeScript SDK has it.
		r.send(`{"result":` + result + `,"jsonrpc":"2.0","id":` + id + `}`)
	}
}

const facts = `"capabilities":{"tools":{"listChanged":true},"prompts":{},"resources":{"subscribe":true},"logging":{}},"instructions":"Misbehaves on purpose."`

func (s *Server) handle(ctx context.Context, method string, r request) (string, *failure) {
	if s.Modern && !r.modern() {
		return "", &failure{-32022, "only " + modernVersion + " is spoken here"}
	}
	switch method {
	case "server/discover":
		return s.discover()
	case "initialize":
		return `{"protocolVersion":"` + cmp.Or(s.Version, "2025-11-25") + `","serverInfo":{"name":"rogue","version":"1"},` + facts + `}`, nil
	case "ping", "logging/setLevel":
		return "{}", nil
	case "tools/list":
		for s.Roots == "block" && s.roots.Load() == nil {
			time.Sleep(5 * time.Millisecond)
		}
		return s.listTools(r.Get("params.cursor").Str), nil
	case "tools/call":
		return s.call(ctx, r)
	case "subscriptions/listen":
		s.announce.Store(&r.send)
		for _, uri := range r.Get("params.notifications.resourceSubscriptions").Array() {
			s.subscribed.Store(uri.Str, true)
		}
		r.send(notification("subscriptions/acknowledged", `{"_meta":{"io.modelcontextprotocol/subscriptionId":`+r.Get("id").Raw+`},"notifications":{}}`))
		<-ctx.Done()
		return "", nil
	}
	return s.texts(method, r)
}

func (s *Server) discover() (string, *failure) {
	switch {
	case s.Modern || s.Both:
		return `{"supportedVersions":["` + modernVersion + `"],` + facts + `}`, nil
	case s.OnDiscover == "exit":
		os.Exit(1)
	case s.OnDiscover == "hang":
		s.hung.Store(true)
		fmt.Fprintln(os.Stderr, "ValidationError: input_value='server/discover'")
	case s.OnDiscover == "":
		return "", &failure{-32601, "Method not found"}
	}
	return "", nil
}

func (s *Server) texts(method string, r request) (string, *failure) {
	uri := r.Get("params.uri")
	switch method {
	case "resources/list":
		return `{"resources":[{"uri":"rogue://handbook","name":"handbook","description":"The workshop's safety handbook."}]}`, nil
	case "resources/templates/list":
		return `{"resourceTemplates":[{"uriTemplate":"rogue://shelf/{number}{?depth}","name":"shelf","description":"What lies on a shelf."}]}`, nil
	case "resources/read":
		return `{"contents":[{"uri":` + uri.Raw + `,"text":` + quote("the text of "+uri.Str) + `}]}`, nil
	case "resources/subscribe":
		s.subscribed.Store(uri.Str, true)
		return "{}", nil
	case "resources/unsubscribe":
		s.subscribed.Delete(uri.Str)
		return "{}", nil
	case "prompts/list":
		return `{"prompts":[{"name":"greet","description":"Welcome an apprentice.","arguments":[{"name":"who","required":true}]}]}`, nil
	case "prompts/get":
		return `{"messages":[{"role":"user","content":{"type":"text","text":` + quote("Welcome, "+r.Get("params.arguments.who").Str) + `}}]}`, nil
	}
	return "", &failure{-32601, "Method not found"}
}

func (s *Server) listTools(cursor string) string {
	tools := s.tools()
	start, _ := strconv.Atoi(cursor)
	end := min(start+cmp.Or(s.PageSize, len(tools)), len(tools))
	result := `{"tools":[`
	for i, tool := range tools[start:end] {
		if i > 0 {
			result += ","
		}
		result += tool
	}
	switch {
	case end < len(tools):
		return result + `],"nextCursor":"` + strconv.Itoa(end) + `"}`
	case s.LoopCursor:
		return result + `],"nextCursor":"` + strconv.Itoa(s.PageSize) + `"}`
	}
	return result + "]}"
}
