package main

import (
	"crypto/sha256"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"sync"

	"toolcrib/internal/catalog"
)

// endpoint stands in for an embeddings server, to see which texts toolcrib embeds.
type endpoint struct {
	mu    sync.Mutex
	texts []string
}

// watchedHome gives a home that embeds through an endpoint.
func (l *lab) watchedHome() (*home, *endpoint, error) {
	h, err := l.newHome(l.scratch, "watched")
	if err != nil {
		return nil, nil, err
	}
	e := new(endpoint)
	server := httptest.NewServer(e)
	l.afterPart(server.Close)
	h.settings["embeddings"] = object{"url": server.URL, "model": "watched"}
	return h, e, h.offer(serverName(0), l.tools)
}

func (e *endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct{ Input []string }
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	e.mu.Lock()
	e.texts = append(e.texts, request.Input...)
	e.mu.Unlock()
	var data []object
	for i, text := range request.Input {
		data = append(data, object{"index": i, "embedding": sha256.Sum256([]byte(text))})
	}
	_, _ = w.Write(catalog.JSON(object{"data": data})) // toolcrib reports a short answer
}

// textsOfSync runs sync, and gives the texts that it embeds.
func (e *endpoint) textsOfSync(h *home) ([]string, error) {
	err := h.sync()
	e.mu.Lock()
	defer e.mu.Unlock()
	texts := e.texts
	e.texts = nil
	return texts, err
}
