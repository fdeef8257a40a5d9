package upstream_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"toolcrib/internal/testkit"
	"toolcrib/internal/testkit/rogue"
	"toolcrib/internal/wire"
)

// listening is a client that answers questions, and passes on its progress and log notifications.
func listening(heard chan<- string) *mcp.ClientOptions {
	options := answering("the client")
	options.ProgressNotificationHandler = func(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
		heard <- fmt.Sprint("progress ", r.Params.ProgressToken, " ", r.Params.Progress, " ", r.Params.Message)
	}
	options.LoggingMessageHandler = func(_ context.Context, r *mcp.LoggingMessageRequest) { heard <- fmt.Sprint("log ", r.Params.Data) } //nolint:staticcheck // servers still use it
	return options
}

func report(t *testing.T, c *testkit.Client, text string) {
	t.Helper()
	call := &mcp.CallToolParams{Name: "r__report", Arguments: object{"text": text}, Meta: mcp.Meta{"progressToken": "mine"}}
	if c.InitializeResult().ProtocolVersion == wire.Modern {
		call.Meta[wire.MetaLogLevel] = "info"
	} else if err := c.SetLoggingLevel(t.Context(), &mcp.SetLoggingLevelParams{Level: "info"}); err != nil { //nolint:staticcheck // clients still use it
		t.Fatal(err)
	}
	if _, err := c.CallTool(t.Context(), call); err != nil {
		t.Fatal(err)
	}
}

func TestRelayInEveryCombination(t *testing.T) {
	t.Parallel()
	eachKind(t, func(t *testing.T, server *rogue.Server) {
		h := homeWith(t, server)
		for i, version := range []string{wire.LatestLegacy, wire.Modern} {
			heard := make(chan string, 8)
			c := testkit.ConnectAs(t, h.Stdio(), version, listening(heard))
			report(t, c, "busy")
			got := []string{<-heard, <-heard, <-heard, <-heard}
			if want := []string{"progress mine 1 busy", "progress mine 2 busy", "progress mine 3 busy", "log busy"}; !slices.Equal(got, want) {
				t.Errorf("a client of %s heard %q", version, got)
			}
			testkit.Contains(t, c.Call("r__ask", object{"message": "why"}).Text, "the client was asked why")
			testkit.Contains(t, c.Call("r__ask", object{"method": wire.MethodSample}).Text, "the client sampled")
			testkit.Contains(t, c.Call("r__ask", object{"method": wire.MethodListRoots}).Text, `"roots"`)
			testkit.Contains(t, c.Call("run_chain", `{"steps":[{"tool":"r__ask","arguments":{"message":"in a chain"}}]}`).Text, "asked in a chain")

			ctx, cancel := context.WithCancel(t.Context())
			go c.CallTool(ctx, &mcp.CallToolParams{Name: "r__sleep", Arguments: object{"ms": 900_000}}) //nolint:errcheck // it is cancelled
			testkit.Eventually(t, "the server has the call", func() bool { return len(server.Saw("tools/call sleep")) > i })
			cancel()
			testkit.Eventually(t, "the server hears of the cancellation", func() bool { return len(server.Saw("cancelled sleep")) > i })
		}
		// Those who cannot answer refuse, and do not leave the server waiting.
		testkit.Lacks(t, h.Serve().Try("r__ask", nil).Text, "accept", "deadline")
		out := h.Try("", "call", "r__ask")
		testkit.Contains(t, out.Stdout+out.Stderr, "cannot answer")
	})
}

func TestQuestionsReachOnlyTheirOwnClient(t *testing.T) {
	t.Parallel()
	eachKind(t, func(t *testing.T, server *rogue.Server) {
		site, asking, waiting := homeWith(t, server).ServeHTTP("--no-auth"), newGate(t), newGate(t)
		ann := testkit.ConnectAs(t, site.Transport(""), wire.LatestLegacy, answering("ann"))
		bob := testkit.ConnectAs(t, site.Transport(""), wire.Modern, answering("bob"))

		own := begin(ann, server, "sleep", object{"until": waiting.path})
		testkit.Contains(t, ann.Call("r__ask", object{"message": "beside her own call"}).Text, "ann was asked")

		anns := begin(ann, server, "ask", object{"message": "for ann", "until": asking.path})
		bobs := begin(bob, server, "sleep", object{"until": waiting.path})
		asking.open()
		got := (<-anns).Text
		waiting.open()
		wantText(t, (<-bobs).Text+(<-own).Text, "awakeawake")
		if oneStream := strings.HasSuffix(t.Name(), "stdio_legacy") || strings.HasSuffix(t.Name(), "sse"); oneStream {
			testkit.Contains(t, got, "several clients")
		} else {
			testkit.Contains(t, got, "ann was asked for ann")
		}
	})
}

func TestQuestionOutlastsTheCallBesideIt(t *testing.T) {
	t.Parallel()
	for _, version := range []string{wire.LatestLegacy, wire.Modern} {
		server, asking, sleeping := rogue.Stdio(t, rogue.Options{}), newGate(t), newGate(t)
		asked, answer := make(chan bool), make(chan bool)
		c := testkit.ConnectAs(t, homeWith(t, server).Stdio(), version, &mcp.ClientOptions{
			ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
				asked <- true
				<-answer
				return &mcp.ElicitResult{Action: "decline"}, nil
			},
		})
		// The server does not say whose question it is, and the later call ends first.
		first, later := begin(c, server, "ask", object{"until": asking.path}), begin(c, server, "sleep", object{"until": sleeping.path})
		asking.open()
		<-asked
		sleeping.open()
		c.Call("r__sleep", object{"ms": 200})
		close(answer)
		testkit.Contains(t, (<-first).Text+(<-later).Text, "decline", "awake")
	}
}

func TestSameRequestIDsAreNotCrossed(t *testing.T) {
	t.Parallel()
	site := homeWith(t, rogue.Stdio(t, rogue.Options{})).ServeHTTP("--no-auth")
	var clients sync.WaitGroup
	for n := range 4 {
		// Every client of the SDK counts its ids from the same number.
		c := testkit.ConnectAs(t, site.Transport(""), []string{wire.LatestLegacy, wire.Modern}[n%2], nil)
		clients.Go(func() {
			for i := range 25 {
				mark := fmt.Sprint(n, "/", i)
				wantText(t, c.Try("r__echo", object{"mark": mark}).Structured.Get("mark").Str, mark)
			}
		})
	}
	clients.Wait()
}

func TestTimeoutRestsWhileAPersonIsAsked(t *testing.T) {
	t.Parallel()
	server := rogue.Stdio(t, rogue.Options{})
	server.Entry["timeout"] = "2s"
	c := testkit.ConnectAs(t, homeWith(t, server).Stdio(), wire.LatestLegacy, &mcp.ClientOptions{
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			time.Sleep(2200 * time.Millisecond)
			return &mcp.ElicitResult{Action: "decline"}, nil
		},
	})
	testkit.Contains(t, c.Call("r__ask", nil).Text, "decline")
}

func TestTraceContextIsPassedOn(t *testing.T) {
	t.Parallel()
	const parent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
	c := homeWith(t, rogue.HTTP(t, rogue.Options{})).Serve()
	result, err := c.CallTool(t.Context(), &mcp.CallToolParams{Name: "r__seen", Meta: mcp.Meta{"traceparent": parent, "example.com/own": "kept"}})
	if err != nil {
		t.Fatal(err)
	}
	testkit.Contains(t, fmt.Sprint(result.StructuredContent), "Traceparent:["+parent, "traceparent:"+parent, "example.com/own:kept")
}

func TestSubscriptionOutlastsARestart(t *testing.T) {
	t.Parallel()
	for _, options := range []rogue.Options{{}, {Modern: true}} {
		var updates atomic.Int32
		c := testkit.ConnectAs(t, homeWith(t, rogue.Stdio(t, options)).Stdio("--only", "r"), wire.LatestLegacy, &mcp.ClientOptions{
			ResourceUpdatedHandler: func(context.Context, *mcp.ResourceUpdatedNotificationRequest) { updates.Add(1) },
		})
		if err := c.Subscribe(t.Context(), &mcp.SubscribeParams{URI: "rogue://handbook"}); err != nil {
			t.Fatal(err)
		}
		c.Fail("die", nil)
		testkit.Eventually(t, "an update arrives", func() bool {
			c.Call("touch", object{"uri": "rogue://handbook"})
			return updates.Load() > 0
		})
	}
}
