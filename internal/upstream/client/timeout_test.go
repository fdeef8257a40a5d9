package client

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/wire"
)

// stuck is a server whose tools never answer. Unless it is frozen, it answers a ping.
type stuck struct {
	session *Session
	frozen  bool
}

func (s stuck) send(_ context.Context, m *wire.Message, _ *exchange) error {
	if m.Method == wire.MethodPing && !s.frozen {
		s.session.receive((&wire.Message{ID: m.ID}).Append(nil), nil)
	}
	return nil
}

func (stuck) close() {}

func TestTimeoutEndsOnlyAFrozenServer(t *testing.T) {
	for _, frozen := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			s := newSession(Options{Name: "it", Log: func(string) {}})
			s.transport = stuck{s, frozen}
			defer s.Close()
			if _, err := s.Do(t.Context(), ToolCall("t", nil, nil)); catalog.CodeOf(err) != catalog.TimedOut || !s.Usable() {
				t.Fatalf("the call gave %v, and the session %v", err, s.Err())
			}
			if time.Sleep(time.Hour); s.Usable() == frozen {
				t.Errorf("frozen: %v, but the session's end is %v", frozen, s.Err())
			}
		})
	}
}
