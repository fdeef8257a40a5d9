package testkit

import (
	"testing"

	"toolcrib/internal/embed"
)

// Models gives a models folder that holds the default model, and any others
// named as in the config. It is shared by all tests, so leave its files alone.
// Without the network the test is skipped; see Missing.
func Models(t testing.TB, others ...string) string {
	t.Helper()
	dir := Cache("models")
	for _, model := range append([]string{""}, others...) {
		if err := embed.Download(t.Context(), embed.Options{Model: model, Dir: dir}, nil); err != nil {
			Missing(t, "%v", err)
		}
	}
	return dir
}
