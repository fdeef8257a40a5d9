package authored_test

import (
	"context"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"toolcrib/internal/testkit"
)

func TestExternalSources(t *testing.T) {
	type greeting struct {
		Name string `json:"name"`
	}
	remote := mcp.NewServer(&mcp.Implementation{Name: "remote"}, nil)
	mcp.AddTool(remote, &mcp.Tool{Name: "say-Hello", Description: "Greets."},
		func(ctx context.Context, r *mcp.CallToolRequest, in greeting) (*mcp.CallToolResult, greeting, error) {
			if token := r.Params.GetProgressToken(); token != nil {
				_ = r.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: 1, Message: "using token-value"})
			}
			return nil, greeting{"hello " + in.Name}, nil
		})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return remote }, nil)
	var requests atomic.Int32
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1); r.Header.Get("Authorization") != "Bearer token-value" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	})
	// Even the most permissive profile leaves the secret to a person.
	w := newWorkshop(t, allowing(args{"settings": args{"profile": "permissive"}}, address))
	w.setSecret("shop", "TOKEN", "token-value")
	added := w.do("add_external_source", args{
		"server_id": w.server, "name": "My Remote", "url": "http://" + address, "auth_type": "bearer", "auth_secret_name": "TOKEN",
	})
	source, use := args{"source_id": added.Get("source_id").Str}, added.Get(`requests.#(kind=="secret_use").request_id`).Str
	w.refused("discover_external_tools", source, "needs a person's approval", "Tell the person")
	if requests.Load() != 0 {
		t.Error("the source was reached before the approval")
	}
	testkit.Contains(t, w.Run("approvals"), "sends the secret TOKEN", address)
	w.approve(use)

	wanted := args{"source_id": source["source_id"], "tool_names": []string{"say-Hello", "say-Hello", "nothing"}}
	w.refused("import_external_tools", wanted, "mcpbox_discover_external_tools")
	equal(t, w.do("discover_external_tools", source).Get("tools.#.name"), `["say-Hello"]`)
	imported := w.do("import_external_tools", wanted)
	equal(t, imported.Get("imported_tools.#.[name,tool_type,approval_status]"), `[["my_remote_say_hello","mcp_passthrough","draft"]]`)
	equal(t, imported.Get("skipped_tools.#.status"), `["skipped_conflict","skipped_not_found"]`)
	equal(t, w.do("list_external_sources", args{"server_id": w.server}).Get("sources.#.[status,tool_count]"), `[["active",1]]`)
	w.do("request_publish", args{"tool_id": imported.Get("imported_tools.0.id").Str})
	w.do("start_server", args{"server_id": w.server})
	equal(t, w.agent.Call("shop__my_remote_say_hello", args{"name": "you"}).Structured, `{"name":"hello you"}`)

	heard := make(chan string, 8)
	listener := testkit.Connect(t, w.Stdio(), &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) { heard <- r.Params.Message },
	})
	followed := &mcp.CallToolParams{Name: "shop__my_remote_say_hello", Arguments: args{"name": "you"}}
	followed.SetProgressToken("p")
	if _, err := listener.CallTool(t.Context(), followed); err != nil {
		t.Fatal(err)
	}
	testkit.Eventually(t, "the source's progress arrives", func() bool { return len(heard) > 0 })
	equal(t, <-heard, "using [REDACTED]")

	copied := testkit.NewHome(t, nil)
	copied.Run("import", copied.Write("tools.json", w.Run("export", "tools")))
	testkit.Contains(t, copied.Run("approvals"), "shop__my_remote_say_hello", "sends the secret TOKEN")

	w.Run("revoke", use)
	testkit.Contains(t, w.agent.Fail("shop__my_remote_say_hello", args{"name": "you"}).Text, "needs a person's approval")

	unlisted := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a port that is not listed was reached") })
	added = w.do("add_external_source", args{"server_id": w.server, "name": "unlisted", "url": "http://" + unlisted})
	w.approve(added.Get("requests.0.request_id").Str)
	w.refused("discover_external_tools", args{"source_id": added.Get("source_id").Str}, "loopback")
}
