package learn

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/store"
)

// A call with no search_id belongs to the newest of its client's last few
// searches that returned the tool.
const (
	tiedWithin   = 15 * time.Minute
	searchesBack = 20
)

// Tie fills in the search that led to each call, and the task that the search
// was for. The searches must be in the store; any process may have made them.
func Tie(ctx context.Context, s *store.Store, calls []store.Call) error {
	recent := map[[2]string][]store.Search{}
	for i := range calls {
		call := &calls[i]
		// A step of a chain serves the chain, not the task.
		if call.Kind == "" || call.Parent != "" || call.Kind == catalog.KindManagement && call.SearchID == "" {
			continue
		}
		if call.SearchID != "" {
			search, err := s.SearchByID(ctx, call.Caller, call.SearchID)
			if err == nil {
				call.Task = taskOf(search, call.Entry)
				continue
			} else if !errors.Is(err, store.ErrNotFound) {
				return err
			}
			call.SearchID = ""
		}
		client := [2]string{call.Caller, call.Client}
		searches, known := recent[client]
		if !known {
			var err error
			// Enough for every call of the batch to look as far back.
			if searches, err = s.RecentSearches(ctx, call.Caller, call.Client, call.At.Add(-tiedWithin), searchesBack+min(len(calls), 500)); err != nil {
				return err
			}
			recent[client] = searches
		}
		if at := slices.IndexFunc(searches, func(search store.Search) bool { return !search.At.After(call.At) && placeIn(search, call.Entry) >= 0 }); at >= 0 {
			call.SearchID, call.Task = searches[at].ID, taskOf(searches[at], call.Entry)
		}
	}
	return nil
}

func placeIn(search store.Search, entry string) int {
	return slices.IndexFunc(search.Hits, func(hit store.SearchHit) bool { return hit.Name == entry })
}

func taskOf(search store.Search, entry string) string {
	at := placeIn(search, entry)
	switch {
	case at < 0: // the agent knew better than the search, which is worth learning most
		return search.Query
	case search.Hits[at].Needed:
		return ""
	}
	return cmp.Or(search.Hits[at].Step, search.Query)
}
