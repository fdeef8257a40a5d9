package search_test

import (
	"encoding/json"
	"hash/fnv"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/embed"
	"toolcrib/internal/search"
	"toolcrib/internal/search/words"
	"toolcrib/internal/store"
)

// listingOf reads lines of "server tool: description".
func listingOf(lines ...string) catalog.Listing {
	var listing catalog.Listing
	for _, line := range lines {
		name, description, _ := strings.Cut(line, ": ")
		server, tool, _ := strings.Cut(name, " ")
		listing.Entries = append(listing.Entries, catalog.Entry{Server: server, Tool: tool, Kind: catalog.KindTool, Description: description})
	}
	return listing
}

func snapshotOf(lines ...string) *catalog.Snapshot { return catalog.NewSnapshot(listingOf(lines...)) }

func newStore(t testing.TB) *store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "test.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func modelOf(options embed.Options) search.Model {
	return func() (embed.Options, error) { return options, nil }
}

func newEngine(t testing.TB, s *store.Store, options embed.Options) *search.Engine {
	engine := search.NewEngine(s, slog.New(slog.DiscardHandler), modelOf(options))
	t.Cleanup(func() {
		if err := engine.Close(); err != nil {
			t.Error(err)
		}
	})
	return engine
}

func keywordEngine(t testing.TB) *search.Engine {
	return newEngine(t, newStore(t), embed.Options{Model: search.NoModel})
}

func find(t testing.TB, engine *search.Engine, snapshot *catalog.Snapshot, q search.Query) *search.Ranking {
	t.Helper()
	if q.Visible == nil {
		q.Visible = func(*catalog.Entry) bool { return true }
	}
	if q.Limit == 0 {
		q.Limit = 8
	}
	ranking, err := engine.Search(t.Context(), snapshot, q)
	if err != nil {
		t.Fatal(err)
	}
	return ranking
}

func index(t testing.TB, engine *search.Engine, snapshot *catalog.Snapshot) {
	t.Helper()
	if err := engine.Index(t.Context(), snapshot, func(int64, int64) {}); err != nil {
		t.Fatal(err)
	}
}

// listed writes a ranking as its tools, with "<" before the entry that needs one.
func listed(ranking *search.Ranking) string {
	var tools []string
	for _, hit := range ranking.Hits {
		tool := hit.Entry.Tool
		if _, needer, _ := strings.Cut(hit.NeededBy, catalog.Separator); needer != "" {
			tool += "<" + needer
		}
		tools = append(tools, tool)
	}
	return strings.Join(tools, " ")
}

func wantStart(t testing.TB, ranking *search.Ranking, want string) {
	t.Helper()
	if got := listed(ranking); !strings.HasPrefix(got+" ", want+" ") {
		t.Errorf("%q found %q, want %q first", ranking.Whole.Text, got, want)
	}
}

// endpoint is an embeddings server whose vectors are sums of one pseudo-random
// vector a term. It counts texts, and stalls, fails or changes on demand.
type endpoint struct {
	url          string
	texts, width atomic.Int64
	failing      atomic.Bool
	// gate, if set, holds up every request for more than a query until it is closed.
	gate atomic.Pointer[chan struct{}]
}

func newEndpoint(t testing.TB) *endpoint {
	e := &endpoint{}
	e.width.Store(64)
	server := httptest.NewServer(e)
	t.Cleanup(server.Close)
	e.url = server.URL
	return e
}

func (e *endpoint) options(model string) embed.Options {
	return embed.Options{Endpoint: &config.Embeddings{URL: e.url, Model: model}}
}

func (e *endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct{ Input []string }
	if json.NewDecoder(r.Body).Decode(&request) != nil || e.failing.Load() {
		http.Error(w, "out of order", http.StatusBadRequest)
		return
	}
	if gate := e.gate.Load(); gate != nil && len(request.Input) > 1 {
		select {
		case <-*gate:
		case <-r.Context().Done():
			return
		}
	}
	e.texts.Add(int64(len(request.Input)))
	var data []map[string]any
	for i, text := range request.Input {
		vector := make([]int, e.width.Load())
		for _, term := range append(words.Terms(text), "") {
			hash := fnv.New64a()
			hash.Write([]byte(term))
			for j, state := 0, hash.Sum64(); j < len(vector); j++ {
				state = state*6364136223846793005 + 1442695040888963407
				vector[j] += int(state>>58) - 32
			}
		}
		data = append(data, map[string]any{"index": i, "embedding": vector})
	}
	_ = json.NewEncoder(w).Encode(map[string]any{"data": data})
}
