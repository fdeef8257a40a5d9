package embed

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
)

const (
	// remoteBatch is the default limit of the strictest common server, Text Embeddings Inference.
	remoteBatch = 32
	// maxRemoteText keeps a text within the context of common models, some of which refuse a longer one.
	maxRemoteText  = 2000
	maxRemoteReply = 64 << 20
	// remoteTimeout leaves a local server time to load its model.
	remoteTimeout = 2 * time.Minute
	remoteRetries = 3
	maxRetryWait  = 20 * time.Second
)

// remote asks an OpenAI-compatible endpoint.
type remote struct {
	endpoint config.Embeddings
	address  *url.URL
	client   *http.Client
}

func openRemote(endpoint config.Embeddings) (Encoder, error) {
	address, err := url.Parse(endpoint.URL)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, catalog.Errorf(catalog.Invalid, `"embeddings.url" is not an http or https URL`).
			WithHint("For Ollama it is http://localhost:11434/v1.")
	}
	// People paste a server's address, its API's base, or the whole URL.
	switch address.Path = strings.TrimRight(address.Path, "/"); {
	case address.Path == "":
		address.Path = "/v1/embeddings"
	case !strings.HasSuffix(address.Path, "/embeddings"):
		address.Path += "/embeddings"
	}
	return &remote{endpoint: endpoint, address: address, client: &http.Client{Timeout: remoteTimeout}}, nil
}

// ID leaves out credentials, whose change does not alter the vectors.
func (r *remote) ID() string {
	return fmt.Sprintf("endpoint-%.8x", sha256.Sum256([]byte(r.where()+"\n"+r.endpoint.Model)))
}

func (r *remote) where() string { return r.address.Host + r.address.Path }

func (r *remote) ReadsCJK() bool { return false }

func (r *remote) Close() error { return nil }

func (r *remote) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	vectors := make([][]float32, 0, len(texts))
	for batch := range slices.Chunk(texts, remoteBatch) {
		// Someone waits for a query, and keyword search can answer it now.
		reply, err := r.ask(ctx, batch, len(texts) > maxQueryTexts)
		if err != nil {
			return nil, err
		}
		if vectors, err = appendVectors(vectors, reply, len(batch)); err != nil {
			return nil, r.fault("gave a reply that cannot be used: %w", err)
		}
	}
	return vectors, nil
}

func (r *remote) ask(ctx context.Context, texts []string, patient bool) ([]byte, error) {
	inputs := make([]string, len(texts))
	for i, text := range texts {
		if inputs[i] = clip(text, maxRemoteText); inputs[i] == "" {
			inputs[i] = " " // OpenAI refuses an empty input
		}
	}
	body, err := json.Marshal(map[string]any{"model": r.endpoint.Model, "input": inputs})
	if err != nil {
		return nil, err
	}
	for attempt := 0; ; attempt++ {
		status, header, reply, err := r.post(ctx, body)
		switch busy := status == http.StatusTooManyRequests || status >= http.StatusInternalServerError; {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err != nil:
			return nil, r.fault("did not answer: %w", err)
		case status == http.StatusOK:
			return reply, nil
		case !busy || !patient || attempt == remoteRetries:
			return nil, r.fault("answered %d: %s", status, r.reason(status, reply))
		}
		wait := time.Second << attempt
		if seconds, err := strconv.ParseUint(header.Get("Retry-After"), 10, 16); err == nil {
			wait = min(time.Duration(seconds)*time.Second, maxRetryWait)
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (r *remote) post(ctx context.Context, body []byte) (status int, header http.Header, reply []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.address.String(), bytes.NewReader(body))
	if err != nil {
		return 0, nil, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if r.endpoint.APIKey != "" {
		request.Header.Set("Authorization", "Bearer "+r.endpoint.APIKey)
	}
	response, err := r.client.Do(request)
	if err != nil {
		return 0, nil, nil, errors.Unwrap(err) // without the URL, which may hold a key
	}
	defer response.Body.Close()
	reply, err = io.ReadAll(io.LimitReader(response.Body, maxRemoteReply))
	return response.StatusCode, response.Header, reply, err
}

// reason finds the server's own words for a refusal.
func (r *remote) reason(status int, reply []byte) string {
	for _, found := range gjson.GetManyBytes(reply, "error.message", "error", "message", "detail") {
		if text := found.Str; text != "" {
			if r.endpoint.APIKey != "" {
				text = strings.ReplaceAll(text, r.endpoint.APIKey, "[key]")
			}
			return clip(text, 300)
		}
	}
	return http.StatusText(status)
}

func (r *remote) fault(format string, args ...any) error {
	return catalog.Errorf(catalog.Unavailable, "the embeddings endpoint %s %w", r.where(), fmt.Errorf(format, args...)).
		WithHint(`Check that it is running, and "url", "model" and "apiKey" under "embeddings" in config.json.`)
}

// appendVectors reads a reply for count texts.
func appendVectors(vectors [][]float32, reply []byte, count int) ([][]float32, error) {
	type item struct {
		Index     int
		Embedding []float32
	}
	var parsed struct{ Data []item }
	if err := json.Unmarshal(reply, &parsed); err != nil {
		return nil, err
	}
	if len(parsed.Data) != count {
		return nil, fmt.Errorf("it has %d vectors for %d texts", len(parsed.Data), count)
	}
	// Stable, because some servers leave the indexes out.
	slices.SortStableFunc(parsed.Data, func(a, b item) int { return a.Index - b.Index })
	for _, item := range parsed.Data {
		vectors = append(vectors, item.Embedding)
		if len(item.Embedding) == 0 || len(item.Embedding) != len(vectors[0]) {
			return nil, errors.New("its vectors are empty or differ in length")
		}
		normalize(item.Embedding)
	}
	return vectors, nil
}

// clip cuts text to at most limit bytes of whole characters.
func clip(text string, limit int) string {
	return strings.ToValidUTF8(text[:min(len(text), limit)], "")
}
