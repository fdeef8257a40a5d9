// The race detector makes this much memory slower than the limit on time allows.
//go:build !race

package jq

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestSmallRunAfterLargeOne(t *testing.T) {
	large := json.RawMessage(`"` + strings.Repeat("x", 8<<20) + `"`)
	if got, err := Run(t.Context(), `. * 30 | utf8bytelength`, large, nil); string(got) != "251658240" {
		t.Fatalf("got %s, %v", got, err)
	}
	if got, err := Run(t.Context(), `last(range(20000))`, nil, nil); string(got) != "19999" {
		t.Errorf("got %s, %v", got, err)
	}
}
