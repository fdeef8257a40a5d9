// Package front_test uses the built binary as an MCP server, with real clients and real servers.
package front_test

import (
	"testing"

	"toolcrib/internal/catalog"
	"toolcrib/internal/testkit"
	"toolcrib/internal/wire"
)

type object = testkit.Map

func bothGenerations(t *testing.T, test func(t *testing.T, version string)) {
	for _, version := range []string{wire.LatestLegacy, wire.Modern} {
		t.Run(version, func(t *testing.T) { test(t, version) })
	}
}

// shown gives a result as JSON, or its error's text.
func shown[T any](result *T, err error) string {
	if err != nil {
		return err.Error()
	}
	return string(catalog.JSON(result))
}

func toolNames(t *testing.T, client *testkit.Client) string {
	t.Helper()
	listed, err := client.ListTools(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, tool := range listed.Tools {
		names = append(names, tool.Name)
	}
	return string(catalog.JSON(names))
}
