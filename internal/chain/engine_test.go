package chain

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/store"
	"toolcrib/internal/store/storetest"
)

// flakyDoor fails calls at random, and counts those that succeed.
type flakyDoor struct {
	mu        sync.Mutex
	random    *rand.Rand
	succeeded map[string]int
}

func (*flakyDoor) Admit(_ context.Context, call catalog.Call) (*catalog.Entry, bool, error) {
	return &catalog.Entry{Name: call.Name, Kind: catalog.KindTool, ReadOnly: call.Name == "read"}, false, nil
}

func (d *flakyDoor) Call(_ context.Context, call catalog.Call) (catalog.Result, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.random.IntN(5) == 0 {
		return nil, errors.New("flaked")
	}
	d.succeeded[call.Name+string(call.Arguments)]++
	return catalog.JSONResult(call.Arguments), nil
}

func (*flakyDoor) Redact(data json.RawMessage) json.RawMessage { return data }

func (*flakyDoor) Keep(context.Context, catalog.Caller, json.RawMessage) (string, error) {
	return "handle", nil
}

func TestEveryCallSucceedsOnceHoweverOftenTheRunStops(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		door := &flakyDoor{random: rand.New(rand.NewPCG(1, 2)), succeeded: map[string]int{}}
		engine := testEngine(db, door)
		const loop = `"for_each":[1,2,3,4,5,6,7,8,9,10],"concurrency":4,"arguments":{"n":{"$jq":"$item"}}`
		request := Request{Steps: json.RawMessage(`[{"id":"a","tool":"read",` + loop + `},{"tool":"write","parallel":true,` + loop + `},
			{"tool":"last","arguments":{"a":{"$jq":"$a[9].n"},"b":{"$jq":"."}}}]`)}
		for stops := 0; ; stops++ {
			answer, err := engine.Run(t.Context(), catalog.Call{Name: "run_chain"}, request)
			if stopped, ok := errors.AsType[*catalog.Error](err); ok && strings.HasSuffix(stopped.Message, "flaked") {
				request = Request{Resume: fmt.Sprint(stopped.Data["run_id"])}
				continue
			}
			if err != nil || stops == 0 || !strings.HasPrefix(string(answer.Result), `{"a":10,"b":[{"n":1},{"n":2},`) {
				t.Fatalf("after %d stops: %+v, %v", stops, answer, err)
			}
			break
		}
		for call, count := range door.succeeded {
			if count != 1 {
				t.Errorf("%s succeeded %d times", call, count)
			}
		}
		if err := engine.Flush(t.Context()); err != nil || len(door.succeeded) != 21 {
			t.Errorf("%d calls succeeded, want 21; %v", len(door.succeeded), err)
		}
	})
}

// stuckDoor answers no call.
type stuckDoor struct{ *flakyDoor }

func (stuckDoor) Call(ctx context.Context, _ catalog.Call) (catalog.Result, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func testEngine(db *store.Store, door Door) *Engine {
	return New(door, db, func() Settings { return Settings{Learning: true, Retention: time.Hour} }, slog.New(slog.DiscardHandler))
}

func TestStepsBesideEachOtherShareTheLimitOnBytes(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		engine := testEngine(db, stuckDoor{})
		step := `{"tool":"read","parallel":true,"timeout":"200ms","for_each":"$inputs.list","arguments":{"a":[` + strings.Repeat(`{"$jq":"$item"},`, 100) + `0]}}`
		request := Request{
			Steps:  json.RawMessage("[" + strings.Repeat(step+",", 39) + step + "]"),
			Inputs: json.RawMessage(`{"list":["` + strings.Repeat("x", 1<<20) + `"]}`),
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := engine.Run(t.Context(), catalog.Call{Name: "run_chain"}, request)
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; err == nil || used > 4*MaxBytes {
			t.Errorf("40 steps of 100 MiB each took %d MiB, and ended with: %v", used>>20, err)
		}
		if err := engine.Flush(t.Context()); err != nil {
			t.Error(err)
		}
	})
}

func TestATokenSavesOnlyWhatItCovers(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		call := catalog.Call{Name: "run_chain", Caller: catalog.Caller{ID: "token:a", Patterns: []string{"read", "chains__own_*"}}}
		for name, code := range map[string]catalog.Code{"own_report": catalog.OK, "deploy": catalog.Denied} {
			_, err := testEngine(db, stuckDoor{}).Run(t.Context(), call, Request{Steps: json.RawMessage(`[{"tool":"read"}]`), SaveAs: name, DryRun: true})
			if catalog.CodeOf(err) != code {
				t.Errorf("saving %s: %v", name, err)
			}
		}
	})
}

// frankDoor gives a secret in every result, as when redaction is turned off.
type frankDoor struct {
	*flakyDoor
	mended bool
}

func (d *frankDoor) Call(_ context.Context, call catalog.Call) (catalog.Result, error) {
	switch {
	case call.Name != "last":
		return catalog.TextResult("hunter2"), nil
	case d.mended:
		return catalog.JSONResult(call.Arguments), nil
	}
	return nil, errors.New("flaked")
}

func (*frankDoor) Redact(data json.RawMessage) json.RawMessage {
	return bytes.ReplaceAll(data, []byte("hunter2"), []byte("[REDACTED]"))
}

func TestResumingPassesOnNoRedactedStandIn(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		for tool, wanted := range map[string]string{"read": `{"key":"hunter2"}`, "write": "held a secret"} {
			door, call := &frankDoor{}, catalog.Call{Name: "run_chain"}
			engine := testEngine(db, door)
			_, err := engine.Run(t.Context(), call, Request{Steps: json.RawMessage(`[{"tool":"` + tool + `"},{"tool":"last","arguments":{"key":{"$jq":"."}}}]`)})
			stopped, ok := errors.AsType[*catalog.Error](err)
			if door.mended = true; !ok {
				t.Fatal(err)
			}
			answer, err := engine.Run(t.Context(), call, Request{Resume: fmt.Sprint(stopped.Data["run_id"])})
			if got := fmt.Sprintf("%s %v", catalog.JSON(answer), errors.Join(err, engine.Flush(t.Context()))); !strings.Contains(got, wanted) {
				t.Errorf("after %s: %s", tool, got)
			}
		}
	})
}
