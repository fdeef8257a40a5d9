package protocol

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"toolcrib/internal/testkit"
	"toolcrib/internal/wire"
)

// pipeThrough serves the lines to their end, and gives all that was written.
func pipeThrough(t *testing.T, service *scripted, lines ...string) string {
	t.Helper()
	var out bytes.Buffer
	if err := service.server().ServeStdio(t.Context(), strings.NewReader(strings.Join(lines, "\n")), &out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestBytesAndBadInput(t *testing.T) {
	const exact = `{"z":9007199254740993,"a":1.10,"s":"\u00e9<"}`
	out := pipeThrough(t, newScripted(),
		"not json",
		request(9007199254740993, wire.MethodCallTool, `"name":"echo","arguments":`+exact),
		request(2, wire.MethodCallTool, `"name":"echo","arguments":`+strings.Repeat("[", 300)+strings.Repeat("]", 300)),
		request(3, wire.MethodCallTool, `"name":"panic"`),
		request(4, wire.MethodCallTool, `"name":"echo","arguments":[1]`),
		request(5, wire.MethodCallTool, `"name":"echo","arguments":[1],`+modernMeta),
		request(6, wire.MethodCallTool, `"name":"meta","_meta":{"progressToken":1,"mine":1.10}`),
		"["+request(7, wire.MethodPing, "")+`,{"jsonrpc":"2.0","method":"notifications/initialized"},`+request(8, "nothing", "")+"]",
		"[]",
	)
	testkit.Contains(t, out,
		`"id":null,"error":{"code":-32700`,
		`"id":9007199254740993,"result":{"content":[],"structuredContent":`+exact+`}}`,
		`"id":2,"error":{"code":-32600,"message":"the message is nested more than 256`,
		`"id":3,"error":{"code":-32603`,
		`"id":4,"result":{"content":[],"structuredContent":{"result":[1]}}`,
		`"id":5,"result":{"content":[],"structuredContent":[1],"resultType":"complete"`,
		`"text":"{\"mine\":1.10}"`,
		`[{"jsonrpc":"2.0","id":7,"result":{}},{"jsonrpc":"2.0","id":8,"error":{"code":-32601`,
		"a batch holds 1 to 100",
	)
}

func TestEndOfInputAnswersWhatIsInFlight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		service := newScripted()
		time.AfterFunc(DrainTime-time.Second, func() { close(service.release) })
		out := pipeThrough(t, service,
			request(1, wire.MethodInitialize, `"protocolVersion":"1999-01-01","capabilities":{"elicitation":{}}`),
			request(2, wire.MethodCallTool, `"name":"wait"`),
			request(3, wire.MethodCallTool, `"name":"ask"`),
			request(4, wire.MethodListen, `"notifications":{},`+modernMeta),
			request(2, wire.MethodPing, ""),
		)
		testkit.Contains(t, out, `"protocolVersion":"2025-11-25"`, "released", `"id":3,"error"`, `"id":4,"result"`, "request id 2 is still in use")
	})
}

func TestCallThatOutlastsTheDrainIsStoppedAndAnswered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		testkit.Contains(t, pipeThrough(t, newScripted(), request(1, wire.MethodCallTool, `"name":"wait"`)), "shutting down", "outcome is unknown")
	})
}

func TestWithdrawnRequestGetsNoAnswer(t *testing.T) {
	out := pipeThrough(t, newScripted(),
		request(`"a"`, wire.MethodCallTool, `"name":"wait"`),
		`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"\u0061"}}`)
	if out != "" {
		t.Errorf("answered %s", out)
	}
}

func TestParkedCallExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		service := newScripted()
		in, toServer := io.Pipe()
		fromServer, out := io.Pipe()
		go func() { _ = service.server().ServeStdio(context.Background(), in, out) }()
		defer toServer.Close()
		answers := wire.NewLineReader(fromServer, 1<<20)
		ask := func(params string) reply {
			_, _ = io.WriteString(toServer, request(1, wire.MethodCallTool, `"name":"ask",`+params+modernMeta)+"\n")
			line, _ := answers.Next()
			return reply{body: string(line)}
		}
		state := ask("").get("result.requestState")
		time.Sleep(answerTime + time.Second)
		<-service.cancelled
		testkit.Contains(t, ask(`"requestState":"`+state+`",`).body, "10m0s old")
	})
}

func FuzzStdio(f *testing.F) {
	f.Add(request(1, wire.MethodInitialize, `"capabilities":7`) + "\n" + request(2, wire.MethodSubscribe, `"uri":1`))
	f.Add(request(1, wire.MethodCallTool, `"name":"chatter","requestState":"a.b","inputResponses":3,`+modernMeta))
	f.Add("[" + request(1, wire.MethodListen, `"notifications":{"resourceSubscriptions":["a"]},`+modernMeta) + `,{"jsonrpc":"2.0","id":1,"result":1}]`)
	f.Fuzz(func(t *testing.T, input string) {
		if strings.Contains(input, "echo") {
			t.Skip("the test's echo writes bad JSON when it has no arguments")
		}
		synctest.Test(t, func(t *testing.T) {
			for line := range strings.Lines(pipeThrough(t, newScripted(), input)) {
				if !json.Valid([]byte(line)) || strings.Contains(line, "hit a bug") && !strings.Contains(input, "panic") {
					t.Fatalf("wrote %s", line)
				}
			}
		})
	})
}
