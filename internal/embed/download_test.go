package embed_test

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"toolcrib/internal/embed"
)

const weightsName = "model.safetensors"

// fakeHub answers as Hugging Face does: small files have a Git hash, and the
// weights redirect to storage.
type fakeHub struct {
	model   files
	options embed.Options
	folder  string
	server  *httptest.Server
	// storage, if set, may answer a request for the weights in place of the honest server.
	storage func(w http.ResponseWriter, r *http.Request, attempt int) bool

	mu     sync.Mutex
	ranges []string // of each request for the weights
}

func newFakeHub(t *testing.T) *fakeHub {
	h := &fakeHub{model: tinyModel(1), options: embed.Options{Model: "someone/tiny", Dir: t.TempDir()}}
	h.folder = filepath.Join(h.options.Dir, "someone--tiny")
	mux := http.NewServeMux()
	mux.HandleFunc("/mirror/{owner}/{model}/resolve/{revision}/{file...}", h.serveFile)
	mux.HandleFunc("/storage", h.serveWeights)
	h.server = httptest.NewServer(mux)
	t.Cleanup(h.server.Close)
	t.Setenv("HF_ENDPOINT", h.server.URL+"/mirror/")
	t.Setenv("HF_HUB_OFFLINE", "")
	t.Setenv("HF_TOKEN", "")
	return h
}

func (h *fakeHub) serveFile(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("file")
	content, ok := h.model[name]
	w.Header().Set("X-Repo-Commit", strings.Repeat("ab", 20))
	switch {
	case r.PathValue("model") == "private" && r.Header.Get("Authorization") != "Bearer open":
		w.WriteHeader(http.StatusUnauthorized)
	case !ok || r.Method == http.MethodGet && r.PathValue("revision") == "main":
		http.NotFound(w, r)
	case name == weightsName:
		w.Header().Set("X-Linked-Etag", fmt.Sprintf(`"%x"`, sha256.Sum256([]byte(content))))
		w.Header().Set("X-Linked-Size", fmt.Sprint(len(content)))
		http.Redirect(w, r, "/storage", http.StatusFound)
	default:
		w.Header().Set("Etag", fmt.Sprintf(`"%x"`, sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(content), content))))
		http.ServeContent(w, r, name, time.Time{}, strings.NewReader(content))
	}
}

func (h *fakeHub) serveWeights(w http.ResponseWriter, r *http.Request) {
	h.mu.Lock()
	h.ranges = append(h.ranges, r.Header.Get("Range"))
	attempt := len(h.ranges)
	h.mu.Unlock()
	if h.storage == nil || !h.storage(w, r, attempt) {
		http.ServeContent(w, r, weightsName, time.Time{}, strings.NewReader(h.model[weightsName]))
	}
}

// sendStart promises all the weights and sends 1000 bytes.
func (h *fakeHub) sendStart(w http.ResponseWriter) {
	w.Header().Set("Content-Length", fmt.Sprint(len(h.model[weightsName])))
	fmt.Fprint(w, h.model[weightsName][:1000])
	w.(http.Flusher).Flush()
}

func (h *fakeHub) wantRanges(t *testing.T, want ...string) {
	t.Helper()
	h.mu.Lock()
	defer h.mu.Unlock()
	if !slices.Equal(h.ranges, want) {
		t.Errorf("requests for the weights had ranges %q, want %q", h.ranges, want)
	}
}

func (h *fakeHub) wantAbsent(t *testing.T) {
	t.Helper()
	if _, err := embed.Open(t.Context(), h.options); !errors.Is(err, embed.ErrNotDownloaded) {
		t.Errorf("Open gives %v, want ErrNotDownloaded", err)
	}
}

func TestDownloadOnce(t *testing.T) {
	h := newFakeHub(t)
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			var last embed.Progress
			err := embed.Download(t.Context(), h.options, func(p embed.Progress) {
				if p.Done < last.Done || p.Done > p.Total {
					t.Errorf("progress %v after %v", p, last)
				}
				last = p
			})
			if err != nil || last.Done != last.Total {
				t.Errorf("error %v at %v", err, last)
			}
		})
	}
	callers.Wait()
	h.wantRanges(t, "")

	h.server.Close()
	must(t, embed.Download(t.Context(), h.options, nil))
	got, _ := vectorOf(t, h.options)
	if want, _ := vectorOf(t, tinyOptions(t)); got != want {
		t.Errorf("ID %s, and from a folder %s", got, want)
	}
}

func TestDownloadSurvivesABreak(t *testing.T) {
	for _, fault := range []string{"closes", "stalls", "ignores ranges"} {
		t.Run(fault, func(t *testing.T) {
			h := newFakeHub(t)
			if fault == "stalls" {
				t.Setenv("HF_HUB_DOWNLOAD_TIMEOUT", "2")
			}
			h.storage = func(w http.ResponseWriter, r *http.Request, attempt int) bool {
				if fault == "ignores ranges" {
					r.Header.Del("Range")
				}
				if attempt > 1 {
					return false
				}
				if h.sendStart(w); fault == "stalls" {
					<-r.Context().Done()
				}
				return true
			}
			must(t, embed.Download(t.Context(), h.options, nil))
			h.wantRanges(t, "", "bytes=1000-")
		})
	}
}

func TestCancelledDownloadResumes(t *testing.T) {
	h := newFakeHub(t)
	h.storage = func(w http.ResponseWriter, r *http.Request, attempt int) bool {
		if attempt == 1 {
			h.sendStart(w)
			<-r.Context().Done()
		}
		return attempt == 1
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := embed.Download(ctx, h.options, func(p embed.Progress) {
		if p.Total-p.Done == int64(len(h.model[weightsName])-1000) {
			cancel()
		}
	})
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want cancellation", err)
	}
	h.wantAbsent(t)
	must(t, embed.Download(t.Context(), h.options, nil))
	h.wantRanges(t, "", "bytes=1000-")
}

func TestDownloadRepairs(t *testing.T) {
	h := newFakeHub(t)
	files{weightsName + ".part": "of another commit"}.writeTo(t, h.folder)
	must(t, embed.Download(t.Context(), h.options, nil))
	must(t, os.Truncate(filepath.Join(h.folder, weightsName), 5000))
	must(t, embed.Download(t.Context(), h.options, nil))
	h.wantRanges(t, "bytes=17-", "", "")
}

func TestWrongContentIsRefused(t *testing.T) {
	h := newFakeHub(t)
	h.storage = func(w http.ResponseWriter, _ *http.Request, _ int) bool {
		fmt.Fprint(w, tinyModel(2)[weightsName])
		return true
	}
	wantFailure(t, embed.Download(t.Context(), h.options, nil), weightsName, "checksum")
	h.wantAbsent(t)

	// For a pinned model neither the hub's checksum counts, nor files put in its place.
	h.options.Model = ""
	wantFailure(t, embed.Download(t.Context(), h.options, nil), "config.json", "checksum")
	h.model.writeTo(t, filepath.Join(h.options.Dir, "sentence-transformers--all-MiniLM-L6-v2"))
	h.wantAbsent(t)
}

func TestDownloadFailures(t *testing.T) {
	h := newFakeHub(t)
	download := func(model, dir string) error {
		return embed.Download(t.Context(), embed.Options{Model: model, Dir: dir}, nil)
	}
	wantFailure(t, download("someone/private", t.TempDir()), "401", "HF_TOKEN")
	wantFailure(t, download("", filepath.Join(tinyOptions(t).Model, "config.json")), "TOOLCRIB_MODELS")

	h.model["config.json"] = `{"model_type": "mpnet"}`
	t.Setenv("HF_TOKEN", "open")
	wantFailure(t, download("someone/private", t.TempDir()), `"mpnet"`)
	h.wantRanges(t)

	h.server.Close()
	wantFailure(t, download("", t.TempDir()), "cannot reach", "HF_ENDPOINT")
	t.Setenv("HF_ENDPOINT", "mirror")
	wantFailure(t, download("", t.TempDir()), "HF_ENDPOINT is not a URL")
	t.Setenv("HF_HUB_OFFLINE", "1")
	wantFailure(t, download("", t.TempDir()), "HF_HUB_OFFLINE")
}
