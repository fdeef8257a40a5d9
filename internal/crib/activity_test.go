package crib

import (
	"testing"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/store"
)

func TestPercentilesAreOfTheCallsThatRan(t *testing.T) {
	got := periodOf(time.Time{}, []store.CallTally{
		{Outcome: catalog.Held, Calls: 500},
		{Outcome: catalog.OK, Calls: 60, Time: 60 * time.Millisecond},
		{Outcome: catalog.OK, Calls: 36, Time: 36 * time.Second},
		{Outcome: catalog.TimedOut, Calls: 4, Time: 4 * time.Minute},
	})
	if want := (Period{Calls: 600, Failures: 4, Refused: 500, Median: time.Millisecond, P95: time.Second}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
