package fake

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// builtIn is the tools that every fake server has: a name, then what it does.
const builtIn = `echo Gives its arguments back as structured content.
raw Gives its "result" argument as its whole result.
count Adds one to a counter and gives it.
pid Gives the id of the server's process.
env Gives the server's variables, and prints them on stderr.
seen Gives the _meta and the HTTP headers that the call came with.
sleep Answers after "ms" milliseconds, or once the file "until" exists.
big Gives a text of "bytes" bytes.
die Exits without an answer.
fail Answers with a JSON-RPC error whose text is "message".
report Sends three progress notifications and a log message holding "text".
ask Puts a question ("method", "message") to the client, once the file "until" exists, and gives the answer.
add_tool Adds a tool called "name", and says that the list has changed.
touch Says that the resource "uri" has changed, if it is subscribed to.`

func (s *Server) tools() []string {
	var tools []string
	define := func(name, description string) {
		readOnly := strconv.FormatBool(name == "echo" || name == "pid")
		tools = append(tools, `{"name":`+quote(name)+`,"description":`+quote(description)+`,"inputSchema":{"type":"object"},"annotations":{"readOnlyHint":`+readOnly+`}}`)
	}
	for line := range strings.SplitSeq(builtIn, "\n") {
		name, description, _ := strings.Cut(line, " ")
		define(name, description)
	}
	for name := range s.added.Range {
		define(name.(string), "Was added while the server ran.")
	}
	fromFile, _ := os.ReadFile(s.ToolsFile)
	for _, tool := range append(gjson.Parse(s.Tools).Array(), gjson.ParseBytes(fromFile).Array()...) {
		tools = append(tools, strings.ReplaceAll(tool.Raw, "\n", " "))
	}
	return tools
}

func text(value any) string {
	return `{"content":[{"type":"text","text":` + quote(fmt.Sprint(value)) + `}]}`
}

func (s *Server) call(ctx context.Context, r request) (string, *failure) {
	arguments := r.Get("params.arguments")
	switch r.Get("params.name").Str {
	case "raw":
		return arguments.Get("result").Raw, nil
	case "count":
		return text(s.counter.Add(1)), nil
	case "roots":
		return text(*cmp.Or(s.roots.Load(), new("nothing"))), nil
	case "pid":
		return text(os.Getpid()), nil
	case "env":
		all := strings.Join(append(os.Environ(), os.Args[2:]...), "\n")
		fmt.Fprintln(os.Stderr, all)
		return text(all), nil
	case "seen":
		return `{"content":[],"structuredContent":{"meta":` + cmp.Or(r.Get("params._meta").Raw, "{}") + `,"headers":` + quote(r.header) + `}}`, nil
	case "sleep":
		wait(ctx, arguments)
		return text("awake"), nil
	case "big":
		return `{"content":[{"type":"text","text":"` + strings.Repeat("x", int(arguments.Get("bytes").Int())) + `"}]}`, nil
	case "die":
		if r.header == nil {
			fmt.Fprintln(os.Stderr, "out of cheese")
			os.Exit(3)
		}
		return "", nil
	case "fail":
		return "", &failure{-32000, arguments.Get("message").Str}
	case "report":
		for step := 1; step <= 3 && r.Get("params._meta.progressToken").Exists(); step++ {
			r.send(notification("progress", fmt.Sprintf(`{"progressToken":%s,"progress":%d,"total":3,"message":%s}`,
				r.Get("params._meta.progressToken").Raw, step, quote(arguments.Get("text").Str))))
		}
		r.send(notification("message", `{"level":"warning","data":`+quote(arguments.Get("text").Str)+`}`))
		return text("reported"), nil
	case "ask":
		wait(ctx, arguments)
		return s.ask(ctx, r, arguments), nil
	case "add_tool":
		s.added.Store(arguments.Get("name").Str, true)
		s.notify("tools/list_changed", "{}")
		return text("added"), nil
	case "touch":
		if _, ok := s.subscribed.Load(arguments.Get("uri").Str); ok {
			s.notify("resources/updated", `{"uri":`+arguments.Get("uri").Raw+`}`)
		}
		return text("touched"), nil
	}
	return `{"content":[],"structuredContent":` + cmp.Or(arguments.Raw, "{}") + `}`, nil
}

func wait(ctx context.Context, arguments gjson.Result) {
	deadline := time.Now().Add(time.Duration(arguments.Get("ms").Int()) * time.Millisecond)
	for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
		_, err := os.Stat(cmp.Or(arguments.Get("until").Str, "."))
		if err == nil && !time.Now().Before(deadline) {
			return
		}
	}
}

func (s *Server) ask(ctx context.Context, r request, arguments gjson.Result) string {
	method, message := cmp.Or(arguments.Get("method").Str, "elicitation/create"), quote(arguments.Get("message").Str)
	question := `"method":` + quote(method) + `,"params":` + map[string]string{
		"elicitation/create":     `{"message":` + message + `,"requestedSchema":{"type":"object","properties":{"answer":{"type":"string"}}}}`,
		"sampling/createMessage": `{"messages":[{"role":"user","content":{"type":"text","text":` + message + `}}],"maxTokens":9}`,
		"roots/list":             `{}`,
	}[method]
	if r.modern() {
		if r.Get("params.requestState").Str == "asked" {
			return text(r.Get("params.inputResponses.q").Raw)
		}
		return `{"resultType":"input_required","requestState":"asked","inputRequests":{"q":{` + question + `}}}`
	}
	id, answer := `"q`+strconv.FormatInt(s.lastID.Add(1), 10)+`"`, make(chan string, 1)
	s.asking.Store(id, answer)
	r.send(`{"jsonrpc":"2.0","id":` + id + `,` + question + `}`)
	select {
	case got := <-answer:
		return text(got)
	case <-ctx.Done():
		return ""
	}
}
