// Command conformance-driver is the client that the official conformance suite
// runs. It puts the suite's server behind a crib in a new home, and plays the
// agent and the person in front of it.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/crib"
	"toolcrib/internal/upstream"
	"toolcrib/internal/upstream/client"
)

const (
	server = "suite"
	// The suite answers all its scenarios at once from one process, which a busy machine can stall.
	patience = config.Duration(2 * time.Minute)
)

func main() {
	dir, err := os.MkdirTemp("", "toolcrib-conformance")
	if err == nil {
		err = errors.Join(run(context.Background(), dir, os.Args[len(os.Args)-1]), os.RemoveAll(dir))
	}
	if err != nil {
		log.Fatal(catalog.Explain(err))
	}
}

func run(ctx context.Context, dir, url string) error {
	given := gjson.Parse(os.Getenv("MCP_CONFORMANCE_CONTEXT"))
	c, err := crib.Open(ctx, crib.Options{Home: config.Home{Dir: dir, Isolated: true}})
	if err != nil {
		return err
	}
	defer c.Close()
	login := &config.OAuth{
		ClientID: given.Get("client_id").Str, ClientSecret: given.Get("client_secret").Str,
		ClientMetadataURL: "https://conformance-test.local/client-metadata.json",
	}
	if err := c.AddServer(ctx, "driver", server, config.Server{URL: url, OAuth: login, StartupTimeout: patience}, false); err != nil {
		return err
	}
	if err := loggingIn(ctx, c, func() error { return c.SyncServer(ctx, server) }); err != nil {
		return err
	}
	snapshot, err := c.Snapshot(ctx)
	if err != nil {
		return err
	}
	if given.Get("toolCalls").Exists() {
		return callDirectly(ctx, url, snapshot, given.Get("toolCalls").Array())
	}
	for _, entry := range snapshot.Entries {
		if entry.Server != server {
			continue
		}
		call := catalog.Call{Name: entry.Name, Arguments: sampleArguments(entry, snapshot), Caller: catalog.Caller{ID: catalog.LocalID}, Peer: agreeable{}}
		// Some tools are meant to fail. The suite judges by what its server saw.
		if err := loggingIn(ctx, c, func() error {
			_, err := c.Call(ctx, call)
			return err
		}); err != nil {
			log.Printf("%s: %v", call.Name, err)
		}
	}
	return nil
}

// callDirectly makes the calls that the suite dictates with the upstream client
// alone, because one of them breaks its tool's schema and the door would refuse it.
func callDirectly(ctx context.Context, url string, snapshot *catalog.Snapshot, calls []gjson.Result) error {
	session, err := client.Connect(ctx, client.Options{Server: config.Server{URL: url, StartupTimeout: patience}})
	if err != nil {
		return err
	}
	defer session.Close()
	for _, call := range calls {
		tool := snapshot.Entry(catalog.Name(server, call.Get("name").Str))
		if _, err := session.Do(ctx, client.ToolCall(tool.Tool, json.RawMessage(call.Get("arguments").Raw), tool.InputSchema)); err != nil {
			return err
		}
	}
	return nil
}

func sampleArguments(entry *catalog.Entry, snapshot *catalog.Snapshot) json.RawMessage {
	if shown := snapshot.Entry(catalog.Name(server, "json_schema_2020_12_tool")); entry.Tool == "json_schema_echo" && shown != nil {
		return catalog.JSON(map[string]any{"schema": shown.InputSchema})
	}
	samples := map[string]any{"string": "text", "number": 2, "integer": 2, "boolean": true, "object": struct{}{}, "array": []int{}}
	schema, arguments := gjson.ParseBytes(entry.InputSchema), map[string]any{}
	for _, name := range schema.Get("required").Array() {
		arguments[name.Str] = samples[schema.Get("properties").Get(name.Str).Get("type").Str]
	}
	return catalog.JSON(arguments)
}

// loggingIn does what a person does: when a step asks for a login, they log in and try again, but not for ever.
func loggingIn(ctx context.Context, c *crib.Crib, step func() error) error {
	for logins := 0; ; logins++ {
		err := step()
		if status, _ := c.Server(ctx, server); err == nil || status.State != upstream.NeedsLogin || logins == 2 {
			return err
		}
		address, err := c.StartLogin(ctx, server, "http://localhost:3000/callback")
		if err != nil {
			return err
		}
		visit, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
		if err != nil {
			return err
		}
		consent, err := http.DefaultTransport.RoundTrip(visit)
		if err != nil {
			return err
		}
		back, err := consent.Location()
		if err := errors.Join(err, consent.Body.Close()); err != nil {
			return err
		}
		if _, err := c.FinishLogin(ctx, "driver", back.Query()); err != nil {
			return err
		}
	}
}

// agreeable is a client whose user accepts every form as it is filled in.
type agreeable struct{}

func (agreeable) Capabilities() json.RawMessage {
	return json.RawMessage(`{"elicitation":{},"sampling":{},"roots":{}}`)
}
func (agreeable) WantsProgress() bool                             { return false }
func (agreeable) LogLevel() string                                { return "" }
func (agreeable) Notify(context.Context, string, json.RawMessage) {}

func (agreeable) Ask(_ context.Context, questions map[string]catalog.Question) (map[string]json.RawMessage, error) {
	answers := map[string]json.RawMessage{}
	for key, question := range questions {
		if !strings.HasPrefix(question.Method, "elicitation/") {
			return nil, &catalog.RPCError{Code: catalog.RPCMethodNotFound, Message: "only forms are answered"}
		}
		form := map[string]any{}
		for name, field := range gjson.GetBytes(question.Params, "requestedSchema.properties").Map() {
			if preset := field.Get("default"); preset.Exists() {
				form[name] = json.RawMessage(preset.Raw)
			} else if field.Get("type").Str == "boolean" {
				form[name] = true
			}
		}
		answers[key] = catalog.JSON(map[string]any{"action": "accept", "content": form})
	}
	return answers, nil
}
