package script

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"unicode/utf8"

	"toolcrib/internal/catalog"
	"toolcrib/internal/wire"
)

const (
	maxOutput = 32 << 20
	maxTail   = 4000
)

// boundedBuffer keeps up to maxOutput bytes, and calls overflow past that.
type boundedBuffer struct {
	data     []byte
	full     bool
	overflow func()
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if b.full = b.full || len(b.data)+len(p) > maxOutput; b.full {
		b.overflow()
	} else {
		b.data = append(b.data, p...)
	}
	return len(p), nil
}

// tailBuffer keeps the end of a stream.
type tailBuffer struct {
	data   []byte
	redact func(string) string
}

func (b *tailBuffer) Write(p []byte) (int, error) {
	b.keep(p)
	return len(p), nil
}

func (b *tailBuffer) keep(p []byte) {
	const kept = 32 * maxTail // so that a secret which reaches into the tail is there whole
	b.data = append(b.data, p[max(0, len(p)-kept):]...)
	b.data = b.data[max(0, len(b.data)-kept):]
}

// quoted gives the last maxTail bytes as the end of a sentence, or "". It
// redacts before it cuts, since half of a secret would not be recognised.
func (b *tailBuffer) quoted() string {
	text := strings.TrimSpace(strings.ToValidUTF8(b.redact(string(b.data)), "\ufffd"))
	switch {
	case text == "":
		return ""
	case len(text) > maxTail:
		text = "…" + strings.ToValidUTF8(text[len(text)-maxTail:], "")
	}
	return ":\n" + text
}

func resultOf(stdout []byte) catalog.Result {
	if !utf8.Valid(stdout) {
		mimeType := http.DetectContentType(stdout)
		if kind, _, _ := strings.Cut(mimeType, "/"); kind == "image" || kind == "audio" {
			block := catalog.JSON(map[string]string{"type": kind, "mimeType": mimeType, "data": base64.StdEncoding.EncodeToString(stdout)})
			return catalog.Reply{Text: fmt.Sprintf("%s, %d bytes", mimeType, len(stdout)), Blocks: []json.RawMessage{block}}.Result()
		}
		stdout = bytes.ToValidUTF8(stdout, []byte("\ufffd"))
	}
	stdout = bytes.TrimPrefix(stdout, []byte("\ufeff"))
	reply := catalog.Reply{Text: strings.TrimRight(string(stdout), "\r\n")}
	if value := bytes.TrimSpace(stdout); bytes.IndexAny(value, "{[") == 0 && wire.Check(value) == nil {
		reply.Structured = json.RawMessage(value)
	}
	return reply.Result()
}

func failureOf(name string, exit *exec.ExitError, stdout []byte, stderr *tailBuffer) catalog.Result {
	if stderr.quoted() == "" {
		stderr.keep(stdout)
	}
	return catalog.Reply{Text: fmt.Sprintf("%s failed with %s%s", name, exit, stderr.quoted()), IsError: true}.Result()
}
