package protocol

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"toolcrib/internal/catalog"
	"toolcrib/internal/wire"
)

// answerTime is how long a client, and the person behind it, may take over a question.
const answerTime = 10 * time.Minute

// Legacy reports whether the client speaks a revision that begins with initialize.
func (x *exchange) Legacy() bool { return !x.request.Modern }

// Connection is equal for two requests only when they are surely one client's.
func (x *exchange) Connection() any { return x.session }

func (x *exchange) Capabilities() json.RawMessage {
	if x.capabilities == nil {
		return json.RawMessage("{}")
	}
	return x.capabilities
}

func (x *exchange) WantsProgress() bool { return x.progressToken != nil }

func (x *exchange) LogLevel() string { return x.logLevel }

func (x *exchange) Notify(_ context.Context, method string, params json.RawMessage) {
	fields, wanted := wire.AsObject(params), !x.request.Modern
	switch method {
	case wire.NotifyProgress:
		fields, wanted = fields.With(wire.MetaProgressToken, x.progressToken), x.WantsProgress()
	case wire.NotifyLog:
		wanted = x.logLevel != "" && wire.LogRank(fields.Text("level")) >= wire.LogRank(x.logLevel)
	}
	if wanted && x.ctx.Err() == nil {
		_ = x.out.send(&wire.Message{Method: method, Fields: fields}) // the call goes on if nobody hears
	}
}

// Ask sends each question to a legacy client as a request. A modern client is
// asked through a pausable call instead.
func (x *exchange) Ask(ctx context.Context, questions map[string]catalog.Question) (map[string]json.RawMessage, error) {
	if err := x.canAnswer(questions); err != nil {
		return nil, err
	}
	if x.request.Modern {
		return nil, Errorf(catalog.RPCMethodNotFound, "the client cannot be asked a question during %s", x.request.Method)
	}
	var mu sync.Mutex
	answers := make(map[string]json.RawMessage, len(questions))
	group, ctx := errgroup.WithContext(ctx)
	for key, question := range questions {
		group.Go(func() error {
			answer, err := x.askOne(ctx, question)
			mu.Lock()
			defer mu.Unlock()
			answers[key] = answer
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return answers, nil
}

func (x *exchange) askOne(ctx context.Context, question catalog.Question) (json.RawMessage, error) {
	id := x.server.instance + "-" + rand.Text()
	answer, forget := x.session.expect(id)
	defer forget()
	params := wire.AsObject(question.Params)
	if params.Text("mode") == "url" && params.Get("elicitationId") == nil {
		params = params.With("elicitationId", wire.Quote(id)) // only the legacy revision requires one
	}
	if err := x.out.send(&wire.Message{ID: wire.Quote(id), Method: question.Method, Fields: params}); err != nil {
		return nil, Errorf(catalog.RPCInternalError, "cannot ask the client: %v", err)
	}
	var err error
	select {
	case m := <-answer:
		if m.Error != nil {
			return nil, m.Error
		}
		return m.Result, nil
	case <-ctx.Done():
		err = ctx.Err()
	case <-x.out.gone():
		err = Errorf(catalog.RPCInternalError, "the client left before it answered")
	case <-x.server.draining.Done():
		err = Errorf(catalog.RPCInternalError, "%v", errShuttingDown)
	case <-time.After(answerTime):
		err = Errorf(catalog.RPCInternalError, "the client gave no answer in %v", answerTime)
	}
	// Lets the client close the dialog that it may still show.
	_ = x.out.send(&wire.Message{Method: wire.NotifyCancelled, Fields: wire.Object{{Key: "requestId", Value: wire.Quote(id)}}})
	return nil, err
}

// canAnswer refuses questions that the client did not declare that it takes.
func (x *exchange) canAnswer(questions map[string]catalog.Question) error {
	declared := wire.AsObject(x.capabilities)
	for _, question := range questions {
		capability := wire.CapabilityFor(question.Method)
		if capability == "" {
			return UnknownMethod(question.Method)
		}
		offered := declared.Object(capability)
		feature := featureNeeded(question, offered)
		if offered != nil && (feature == "" || offered.Get(feature) != nil) {
			continue
		}
		needed, name := wire.Object{}, capability
		if feature != "" {
			needed, name = needed.With(feature, json.RawMessage("{}")), capability+"."+feature
		}
		err := Errorf(catalog.RPCMethodNotFound, "the server asked for %s, which this MCP client does not support", name)
		if x.request.Modern {
			err.Code = wire.CodeMissingCapability
			err.Data = catalog.JSON(map[string]any{"requiredCapabilities": map[string]any{capability: needed.JSON()}})
		}
		return err
	}
	return nil
}

// featureNeeded names the part of a capability that a question relies on, if any.
func featureNeeded(question catalog.Question, offered wire.Object) string {
	params := wire.AsObject(question.Params)
	switch {
	case question.Method == wire.MethodSample && !wire.IsNull(params.Get("tools")):
		return "tools"
	case question.Method == wire.MethodElicit && params.Text("mode") == "url":
		return "url"
	case question.Method == wire.MethodElicit && offered.Get("url") != nil:
		return "form" // which is implied only where no mode is named
	}
	return ""
}
