package hub

import (
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	connectTimeout  = 8 * time.Second
	defaultPatience = 30 * time.Second
	maxRedirects    = 10
)

// client reads the environment variables of Hugging Face's own.
type client struct {
	http     *http.Client
	base     *url.URL // up to the revision
	revision string
	pinned   bool
	token    string
	// patience is how long the server may stay silent.
	patience time.Duration
}

func newClient(repository Repository) (*client, error) {
	if slices.Contains([]string{"1", "on", "yes", "true"}, strings.ToLower(os.Getenv("HF_HUB_OFFLINE"))) {
		return nil, errors.New("HF_HUB_OFFLINE is set")
	}
	endpoint, err := url.Parse(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"))
	if err != nil || endpoint.Host == "" {
		return nil, errors.New("HF_ENDPOINT is not a URL such as https://huggingface.co")
	}
	c := &client{base: endpoint.JoinPath(repository.Name, "resolve"), revision: repository.Commit, patience: defaultPatience}
	if c.pinned = c.revision != ""; !c.pinned {
		// The pinned models are public, and an expired token would get them refused.
		c.revision, c.token = "main", os.Getenv("HF_TOKEN")
	}
	if seconds, err := strconv.ParseUint(os.Getenv("HF_HUB_DOWNLOAD_TIMEOUT"), 10, 16); err == nil && seconds > 0 {
		c.patience = time.Duration(seconds) * time.Second
	}
	c.http = &http.Client{CheckRedirect: followRedirect, Transport: &http.Transport{
		Proxy:                 http.ProxyFromEnvironment,
		DialContext:           (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout:   connectTimeout,
		ResponseHeaderTimeout: c.patience,
		DisableCompression:    true, // sizes, ranges and ETags are of the plain file
	}}
	return c, nil
}

// followRedirect stops a HEAD at the hub's redirect to its storage, because
// that response is the one that describes the file.
func followRedirect(request *http.Request, via []*http.Request) error {
	switch {
	case len(via) >= maxRedirects:
		return errors.New("too many redirects")
	case request.Method == http.MethodHead && request.Response.Header.Get("X-Linked-Size") != "":
		return http.ErrUseLastResponse
	}
	return nil
}

// send asks for a file from an offset on. A status of 400 or more is an error.
func (c *client) send(ctx context.Context, method, name string, offset int64) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.base.JoinPath(c.revision, name).String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", "toolcrib")
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	if offset > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	response, err := c.http.Do(request)
	if err != nil {
		// Without the URL, which after a redirect is long and signed.
		return nil, fmt.Errorf("cannot reach %s: %w", c.base.Host, errors.Unwrap(err))
	}
	if response.StatusCode < http.StatusBadRequest {
		return response, nil
	}
	response.Body.Close()
	err = fmt.Errorf("%s answered %s", c.base.Host, response.Status)
	refusals := []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound}
	if slices.Contains(refusals, response.StatusCode) && !c.pinned {
		err = fmt.Errorf("%w (%w)", ErrNotFound, err)
	}
	return nil, err
}

// describe gives the files that exist, with their sizes and digests, and fixes
// the commit, so that all come from the same one.
func (c *client) describe(ctx context.Context, wanted []File) ([]File, error) {
	var files []File
	for _, file := range wanted {
		response, err := c.send(ctx, http.MethodHead, file.Name, 0)
		if file.Optional && errors.Is(err, ErrNotFound) {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name, err)
		}
		response.Body.Close()

		if commit := firstHeader(response, "X-Repo-Commit"); isHex(commit, sha1.Size) {
			c.revision = commit
		}
		tag := cmp.Or(firstHeader(response, "X-Linked-Etag"), response.Header.Get("Etag"))
		file.Digest = strings.ToLower(strings.Trim(strings.TrimPrefix(tag, "W/"), `"`))
		file.Size, err = strconv.ParseInt(cmp.Or(firstHeader(response, "X-Linked-Size"), response.Header.Get("Content-Length")), 10, 64)
		if err != nil || file.Size < 0 || !isHex(file.Digest, sha1.Size) && !isHex(file.Digest, sha256.Size) {
			return nil, fmt.Errorf("%s: %s gives no size and checksum for it", file.Name, c.base.Host)
		}
		files = append(files, file)
	}
	return files, nil
}

// firstHeader looks through the redirects that led to a response too.
func firstHeader(response *http.Response, name string) (value string) {
	for ; response != nil; response = response.Request.Response {
		value = cmp.Or(response.Header.Get(name), value)
	}
	return value
}

func isHex(text string, size int) bool {
	decoded, err := hex.DecodeString(text)
	return err == nil && len(decoded) == size
}
