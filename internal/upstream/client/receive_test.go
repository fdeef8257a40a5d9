package client

import (
	"context"
	"encoding/json"
	"testing"

	"toolcrib/internal/wire"
)

// scripted is a server that answers every request with the same frame, and then hangs up.
type scripted struct {
	session *Session
	frame   []byte
}

func (s scripted) send(_ context.Context, _ *wire.Message, x *exchange) error {
	if x != nil && !s.session.receive(s.frame, nil) {
		(&stdio{session: s.session}).noise(s.frame)
	}
	s.session.end(errExited)
	return nil
}

func (scripted) close() {}

func callScripted(frame string) (json.RawMessage, error) {
	s := newSession(Options{Name: "it", Log: func(string) {}, Notice: func(string, json.RawMessage) {}})
	s.transport = scripted{s, []byte(frame)}
	return s.Do(context.Background(), ToolCall("t", nil, nil))
}

func TestAnswersAsServersGiveThem(t *testing.T) {
	for _, frame := range []string{
		`{"jsonrpc":"2.0","id":1,"result":{"n":1.10}}`,
		`{"jsonrpc":"2.0","id":"1","result":{"n":1.10},"error":null}`,
		`[{"jsonrpc":"2.0","method":"notifications/message"},7,{"jsonrpc":"2.0","id":1,"result":{"n":1.10}}]`,
		`loading...{"result":{"n":1.10},"jsonrpc":"2.0","id":1}`,
		`{"jsonrpc":"2.0","id":1,"result":{"resultType":"complete","n":1.10,"_meta":{"` + wire.MetaServerInfo + `":{}}}}`,
	} {
		if got, err := callScripted(frame); err != nil || string(got) != `{"n":1.10}` {
			t.Errorf("%s gave %s, %v", frame, got, err)
		}
	}
}

func FuzzAnswer(f *testing.F) {
	f.Add(`{"jsonrpc":"2.0","id":1,"result":{"resultType":"input_required","inputRequests":{"a":{"method":"roots/list"}}}}`)
	f.Add(`[{"jsonrpc":"2.0","id":1,"method":"ping"},{"jsonrpc":"2.0","id":1,"result":NaN}]`)
	f.Add(`{"jsonrpc":"2.0","id":1,"result":null}`)
	f.Fuzz(func(t *testing.T, frame string) {
		if result, err := callScripted(frame); err == nil && wire.AsObject(result) == nil {
			t.Errorf("%q passed as a result", result)
		}
	})
}
