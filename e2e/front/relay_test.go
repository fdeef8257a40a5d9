package front_test

import (
	"context"
	"fmt"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"toolcrib/internal/testkit"
	"toolcrib/internal/testkit/rogue"
	"toolcrib/internal/wire"
)

// answering is a client that gives its name to every question, and reports what it hears.
func answering(name string, heard chan<- string) *mcp.ClientOptions {
	return &mcp.ClientOptions{
		ElicitationHandler: func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept", Content: object{"answer": name + " heard " + r.Params.Message}}, nil
		},
		//nolint:staticcheck // sampling is deprecated, and still relayed
		CreateMessageHandler: func(context.Context, *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) {
			return &mcp.CreateMessageResult{Role: "assistant", Model: "m", Content: &mcp.TextContent{Text: name + " sampled"}}, nil
		},
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
			heard <- fmt.Sprint(r.Params.ProgressToken, " ", r.Params.Progress)
		},
		LoggingMessageHandler: func(_ context.Context, r *mcp.LoggingMessageRequest) { heard <- fmt.Sprint(r.Params.Data) },
	}
}

func TestEveryGenerationOfClientWithEveryGenerationOfServer(t *testing.T) {
	servers := map[string]*rogue.Server{
		"old": rogue.Stdio(t, rogue.Options{Version: "2024-11-05"}), "new": rogue.Stdio(t, rogue.Options{Modern: true}),
		"oldweb": rogue.HTTP(t, rogue.Options{}), "newweb": rogue.HTTP(t, rogue.Options{Modern: true}),
	}
	entries := object{}
	for name, server := range servers {
		entries[name] = server.Entry
	}
	h := testkit.NewHome(t, object{"mcpServers": entries})
	bothGenerations(t, func(t *testing.T, version string) {
		// One each, since a legacy server's questions are refused while another client's cancelled call may still run.
		gateway := h.ServeHTTP("--no-auth")
		heard := make(chan string, 16)
		mute := testkit.ConnectAs(t, gateway.Transport(""), version, nil)
		for _, transport := range []mcp.Transport{h.Stdio(), gateway.Transport("")} {
			client := testkit.ConnectAs(t, transport, version, answering("ann", heard))
			for name, server := range servers {
				testkit.Contains(t, client.Call(name+"__ask", object{"message": "hello"}).Text, "ann heard hello")
				testkit.Contains(t, client.Call("call_tool", object{"name": name + "__ask", "arguments": object{"method": wire.MethodSample}}).Text, "ann sampled")
				testkit.Contains(t, mute.Try(name+"__ask", nil).Text, "does not support")
				checkReport(t, client, name, heard)
				checkCancellation(t, client, name, server)
			}
		}
	})
}

func checkReport(t *testing.T, client *testkit.Client, server string, heard <-chan string) {
	t.Helper()
	meta := mcp.Meta{wire.MetaProgressToken: "mine"}
	if client.InitializeResult().ProtocolVersion == wire.Modern {
		meta[wire.MetaLogLevel] = "info"
	}
	if _, err := client.CallTool(t.Context(), &mcp.CallToolParams{Name: server + "__report", Arguments: object{"text": "busy"}, Meta: meta}); err != nil {
		t.Fatal(err)
	}
	testkit.Eventually(t, "the reports of "+server+" arrive", func() bool { return len(heard) == 4 })
	if got := fmt.Sprint([]string{<-heard, <-heard, <-heard, <-heard}); got != "[mine 1 mine 2 mine 3 busy]" {
		t.Errorf("from %s heard %s", server, got)
	}
}

func checkCancellation(t *testing.T, client *testkit.Client, name string, server *rogue.Server) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	before := len(server.Saw("tools/call sleep"))
	go client.CallTool(ctx, &mcp.CallToolParams{Name: name + "__sleep", Arguments: object{"ms": 600_000}}) //nolint:errcheck // it is cancelled
	testkit.Eventually(t, name+" has the call", func() bool { return len(server.Saw("tools/call sleep")) > before })
	cancel()
	testkit.Eventually(t, name+" hears of the cancellation", func() bool { return len(server.Saw("cancelled sleep")) > before })
}

func TestQuestionInAChainRunsNoStepTwice(t *testing.T) {
	bothGenerations(t, func(t *testing.T, version string) {
		h := testkit.NewHome(t, object{"mcpServers": object{"r": rogue.Stdio(t, rogue.Options{}).Entry}})
		client := testkit.ConnectAs(t, h.Stdio(), version, answering("ann", make(chan string, 64)))
		chain := client.Call("run_chain", `{"steps":[{"tool":"r__count"},{"id":"asked","tool":"r__ask","arguments":{"message":"on?"}},
			{"tool":"r__echo","arguments":{"got":{"$jq":"$asked.content.answer"}}}]}`)
		if got, count := chain.Structured.Get("result.got").Str, client.Call("r__count", nil).Text; got != "ann heard on?" || count != "2" {
			t.Errorf("got %q, and the next count is %s", got, count)
		}
	})
}

func TestClientsWithTheSameIDsGetTheirOwnAnswersAndQuestions(t *testing.T) {
	h := testkit.NewHome(t, object{"mcpServers": object{"r": rogue.Stdio(t, rogue.Options{Modern: true}).Entry}})
	gateway := h.ServeHTTP("--no-auth")
	var clients sync.WaitGroup
	for i, version := range []string{wire.Modern, wire.Modern, wire.LatestLegacy, wire.LatestLegacy} {
		name := fmt.Sprint("client", i)
		client := testkit.ConnectAs(t, gateway.Transport(""), version, answering(name, nil))
		clients.Go(func() {
			for range 10 {
				testkit.Contains(t, client.Try("r__ask", object{"message": name, "ms": 5}).Text, name+" heard "+name)
			}
		})
	}
	clients.Wait()
}

func TestPromptsAndResourcesOfAllServers(t *testing.T) {
	bothGenerations(t, func(t *testing.T, version string) {
		first, second := rogue.Stdio(t, rogue.Options{}), rogue.Stdio(t, rogue.Options{Modern: true})
		h := testkit.NewHome(t, object{"mcpServers": object{"a": first.Entry, "b": second.Entry, "c": first.Entry}, "policy": object{"deny": []string{"c__*"}}})
		h.Run("sync")
		updates := make(chan string, 1024)
		client := testkit.ConnectAs(t, h.Stdio(), version, &mcp.ClientOptions{
			ResourceUpdatedHandler: func(_ context.Context, r *mcp.ResourceUpdatedNotificationRequest) { updates <- r.Params.URI },
		})
		ctx := t.Context()
		const alias = "toolcrib:b/rogue://handbook"
		lists := shown(client.ListPrompts(ctx, nil)) + shown(client.ListResources(ctx, nil)) + shown(client.ListResourceTemplates(ctx, nil))
		testkit.Contains(t, lists, `"a__greet"`, `"b__greet"`, `"rogue://handbook"`, alias, `"rogue://shelf/{number}{?depth}"`)
		testkit.Lacks(t, lists, "c__", "toolcrib:c")

		prompt := func(name string) string {
			return shown(client.GetPrompt(ctx, &mcp.GetPromptParams{Name: name, Arguments: map[string]string{"who": "Ann"}}))
		}
		read := func(uri string) string { return shown(client.ReadResource(ctx, &mcp.ReadResourceParams{URI: uri})) }
		testkit.Contains(t, prompt("b__greet"), "Welcome, Ann")
		testkit.Contains(t, prompt("c__greet"), "no prompt is named")
		testkit.Contains(t, read("rogue://shelf/7"), "the text of rogue://shelf/7")
		testkit.Contains(t, read(alias), "the text of rogue://handbook")
		testkit.Contains(t, read("toolcrib:c/rogue://handbook"), "no server lists")
		if a, b := len(first.Saw("resources/read")), len(second.Saw("resources/read")); a != 1 || b != 1 {
			t.Errorf("the servers were read %d and %d times", a, b)
		}

		if err := client.Subscribe(ctx, &mcp.SubscribeParams{URI: alias}); err != nil {
			t.Fatal(err)
		}
		testkit.Eventually(t, "an update arrives", func() bool {
			client.Call("b__touch", object{"uri": "rogue://handbook"})
			return len(updates) > 0
		})
		if uri := <-updates; uri != alias {
			t.Errorf("updated %s", uri)
		}
	})
}
