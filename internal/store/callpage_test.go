package store_test

import (
	"testing"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/store"
	"toolcrib/internal/store/storetest"
)

func TestCallPageGoesOnAfterAnID(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		second := store.Call{At: time.UnixMilli(2000), Entry: "b", Kind: catalog.KindTool, Outcome: catalog.Failed, Duration: 3 * time.Millisecond, Task: "t"}
		if _, err := s.AddCalls(t.Context(), []store.Call{{At: time.UnixMilli(1000), Entry: "a"}, second}, nil); err != nil {
			t.Fatal(err)
		}
		whole, err := s.CallPage(t.Context(), 0)
		if err != nil || len(whole) != 2 {
			t.Fatalf("got %v, %v", whole, err)
		}
		rest, err := s.CallPage(t.Context(), whole[0].ID)
		if err != nil || len(rest) != 1 || !rest[0].At.Equal(second.At) {
			t.Fatalf("got %v, %v", rest, err)
		}
		if second.ID, second.At = rest[0].ID, rest[0].At; rest[0] != second {
			t.Errorf("got %+v", rest[0])
		}
	})
}
