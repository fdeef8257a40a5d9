package crib

import (
	"fmt"
	"testing"

	"toolcrib/internal/config"
)

func TestOnlyTheLatestTokensOfEachServerAreKept(t *testing.T) {
	c, err := Open(t.Context(), Options{Home: config.Home{Dir: t.TempDir(), Isolated: true}})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	c.protectLogin("quiet", "lasting-token")
	for i := range 100 {
		c.protectLogin("busy", fmt.Sprintf("token-%03d", i), "client-secret")
	}
	if got := c.Redact("lasting-token client-secret token-099 token-090 token-000"); got != "[REDACTED] [REDACTED] [REDACTED] [REDACTED] token-000" {
		t.Errorf("got %s", got)
	}
}
