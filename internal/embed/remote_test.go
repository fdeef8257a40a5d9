package embed_test

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"toolcrib/internal/config"
	"toolcrib/internal/embed"
	"toolcrib/internal/testkit"
)

func openEndpoint(t *testing.T, path string, handler http.HandlerFunc) embed.Encoder {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return mustOpen(t, embed.Options{Endpoint: &config.Embeddings{URL: server.URL + path, Model: "m", APIKey: "sk-private"}})
}

// answerLengths gives (length, 1) for each input, last first.
func answerLengths(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Model string
		Input []string
	}
	err := json.NewDecoder(r.Body).Decode(&request)
	if err != nil || r.URL.Path != "/v1/embeddings" || r.Header.Get("Authorization") != "Bearer sk-private" ||
		request.Model != "m" || len(request.Input) > 32 || slices.Contains(request.Input, "") {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	var items []string
	for i, text := range slices.Backward(request.Input) {
		items = append(items, fmt.Sprintf(`{"index": %d, "embedding": [%d, 1]}`, i, len(text)))
	}
	fmt.Fprintf(w, `{"data": [%s]}`, strings.Join(items, ","))
}

func TestEndpoint(t *testing.T) {
	var texts []string
	for length := range 70 {
		texts = append(texts, strings.Repeat("x", length))
	}
	for _, path := range []string{"", "/", "/v1", "/v1/?version=2", "/v1/embeddings"} {
		for i, vector := range mustEmbed(t, openEndpoint(t, path, answerLengths), texts...) {
			if math.Round(float64(vector[0]/vector[1])) != float64(max(i, 1)) || math.Abs(dot(vector, vector)-1) > 1e-5 {
				t.Fatalf("path %q: vector %d is %v", path, i, vector)
			}
		}
	}
}

func TestBusyEndpointIsRetriedForIndexingOnly(t *testing.T) {
	var requests atomic.Int64
	e := openEndpoint(t, "", func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) <= 3 {
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		answerLengths(w, r)
	})
	_, err := e.Embed(t.Context(), []string{"query"})
	wantFailure(t, err, "429")
	if vectors := mustEmbed(t, e, make([]string, 20)...); len(vectors) != 20 {
		t.Errorf("%d vectors", len(vectors))
	}
}

func TestEndpointFailures(t *testing.T) {
	for _, c := range []struct {
		status      int
		reply, want string
	}{
		{401, `{"error": {"message": "Incorrect key sk-private"}}`, "Incorrect key [key]"},
		{404, `{"error": "model \"m\" not found"}`, `model "m" not found`},
		{502, `<html>`, "Bad Gateway"},
		{200, `<html>`, "cannot be used"},
		{200, `{"data": [{"embedding": [1]}]}`, "1 vectors for 2 texts"},
		{200, `{"data": [{"embedding": [1]}, {"embedding": [1, 2]}]}`, "differ in length"},
		{0, "", "did not answer"},
	} {
		e := openEndpoint(t, "/v1?key=sk-private", func(w http.ResponseWriter, _ *http.Request) {
			if c.status == 0 {
				panic(http.ErrAbortHandler)
			}
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.reply)
		})
		_, err := e.Embed(t.Context(), []string{"a", "b"})
		wantFailure(t, err, c.want)
		testkit.Lacks(t, err.Error(), "sk-private")
	}
	_, err := embed.Open(t.Context(), embed.Options{Endpoint: &config.Embeddings{URL: "localhost:11434"}})
	wantFailure(t, err, "embeddings.url")
}

func TestEndpointID(t *testing.T) {
	id := func(url, model, key string) string {
		return mustOpen(t, embed.Options{Endpoint: &config.Embeddings{URL: url, Model: model, APIKey: key}}).ID()
	}
	base := id("http://a.test/v1", "m", "one")
	if id("http://a.test", "m", "two") != base || id("http://a.test/v1", "n", "one") == base || id("http://b.test/v1", "m", "one") == base {
		t.Error("want the ID to follow the server and the model, and nothing else")
	}
}
