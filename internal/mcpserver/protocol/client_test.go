package protocol

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"toolcrib/internal/testkit"
	"toolcrib/internal/wire"
)

// everyClient runs a test with the official client, for each revision and transport.
func everyClient(t *testing.T, test func(t *testing.T, service *scripted, connect func(*mcp.ClientOptions) *testkit.Client)) {
	for _, version := range wire.Versions() {
		for _, transport := range []string{"stdio", "http"} {
			t.Run(version+"/"+transport, func(t *testing.T) {
				t.Parallel()
				service := newScripted()
				test(t, service, func(options *mcp.ClientOptions) *testkit.Client {
					client := testkit.ConnectAs(t, dial(t, service.server(), transport), version, options)
					if got := client.InitializeResult().ProtocolVersion; got != version {
						t.Fatalf("agreed on %s", got)
					}
					return client
				})
			})
		}
	}
}

func dial(t *testing.T, server *Server, transport string) mcp.Transport {
	if transport == "http" {
		return &mcp.StreamableClientTransport{Endpoint: overHTTP(t, server)}
	}
	in, toServer := io.Pipe()
	fromServer, out := io.Pipe()
	go func() { _ = out.CloseWithError(server.ServeStdio(context.Background(), in, out)) }()
	return &mcp.IOTransport{Reader: fromServer, Writer: toServer}
}

func TestQuestionsReachTheClientAndTheCallRunsOnce(t *testing.T) {
	everyClient(t, func(t *testing.T, service *scripted, connect func(*mcp.ClientOptions) *testkit.Client) {
		client := connect(&mcp.ClientOptions{ElicitationHandler: func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"a": strings.ToUpper(r.Params.Message)}}, nil
		}})
		if got := client.Call("ask", nil).Text; got != "FIRSTSECOND" || service.runs.Load() != 1 {
			t.Errorf("got %q after %d runs", got, service.runs.Load())
		}
	})
}

func TestQuestionIsRefusedWhenTheClientCannotAnswer(t *testing.T) {
	everyClient(t, func(t *testing.T, _ *scripted, connect func(*mcp.ClientOptions) *testkit.Client) {
		testkit.Contains(t, connect(nil).Fail("ask", nil).Text, "elicitation, which this MCP client does not support")
	})
}

func TestProgressAndLogsAreWhatTheClientAskedFor(t *testing.T) {
	everyClient(t, func(t *testing.T, _ *scripted, connect func(*mcp.ClientOptions) *testkit.Client) {
		heard := make(chan any, 8)
		client := connect(&mcp.ClientOptions{
			ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) { heard <- r.Params.ProgressToken },
			LoggingMessageHandler:       func(_ context.Context, r *mcp.LoggingMessageRequest) { heard <- r.Params.Data },
		})
		meta := mcp.Meta{wire.MetaProgressToken: "mine"}
		if client.InitializeResult().ProtocolVersion == wire.Modern {
			meta[wire.MetaLogLevel] = "warning"
		} else if err := client.SetLoggingLevel(t.Context(), &mcp.SetLoggingLevelParams{Level: "warning"}); err != nil { //nolint:staticcheck // legacy clients still do
			t.Fatal(err)
		}
		if _, err := client.CallTool(t.Context(), &mcp.CallToolParams{Name: "chatter", Meta: meta}); err != nil {
			t.Fatal(err)
		}
		if progress, log := <-heard, <-heard; progress != "mine" || log != "loud" {
			t.Errorf("heard %v, then %v", progress, log)
		}
	})
}

func TestCancellationReachesTheCall(t *testing.T) {
	everyClient(t, func(t *testing.T, service *scripted, connect func(*mcp.ClientOptions) *testkit.Client) {
		client := connect(nil)
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			<-service.started
			cancel()
		}()
		if _, err := client.CallTool(ctx, &mcp.CallToolParams{Name: "wait"}); err == nil {
			t.Fatal("the cancelled call succeeded")
		}
		<-service.cancelled
		client.Call("meta", nil)
	})
}

func TestNoticesArriveUntilUnsubscribed(t *testing.T) {
	everyClient(t, func(t *testing.T, service *scripted, connect func(*mcp.ClientOptions) *testkit.Client) {
		lists, updates := make(chan bool, 10_000), make(chan string, 10_000)
		client := connect(&mcp.ClientOptions{
			ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { lists <- true },
			ResourceUpdatedHandler: func(_ context.Context, r *mcp.ResourceUpdatedNotificationRequest) { updates <- r.Params.URI },
		})
		if err := client.Subscribe(t.Context(), &mcp.SubscribeParams{URI: "note://a"}); err != nil {
			t.Fatal(err)
		}
		testkit.Eventually(t, "both notices arrive", func() bool { return service.announce() == 1 && len(lists) > 0 && len(updates) > 0 })
		if uri := <-updates; uri != "note://a" {
			t.Errorf("updated %q", uri)
		}
		if err := client.Unsubscribe(t.Context(), &mcp.UnsubscribeParams{URI: "note://a"}); err != nil {
			t.Fatal(err)
		}
		testkit.Eventually(t, "the subscription ends", func() bool { return service.announce() == 0 })
	})
}
