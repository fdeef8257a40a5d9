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

// tailBuffer keeps the last maxTail bytes.
type tailBuffer struct {
	data []byte
	cut  bool
}

func (b *tailBuffer) Write(p []byte) (int, error) {
	b.keep(p)
	return len(p), nil
}

func (b *tailBuffer) keep(p []byte) {
	b.cut = b.cut || len(b.data)+len(p) > maxTail
	b.data = append(b.data, p[max(0, len(p)-maxTail):]...)
	b.data = b.data[max(0, len(b.data)-maxTail):]
}

// quoted gives the tail as the end of a sentence, or "".
func (b *tailBuffer) quoted() string {
	text := string(b.data)
	if b.cut {
		// Half of a secret would get past redaction, so the cut falls between words.
		text = "…" + text[strings.IndexAny(text+" ", " \n"):]
	}
	if text = strings.TrimSpace(strings.ToValidUTF8(text, "\ufffd")); text == "" {
		return ""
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
