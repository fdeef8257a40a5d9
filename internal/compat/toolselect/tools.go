// Package toolselect speaks the tools of mcp-toolselect. It translates, and holds no logic.
package toolselect

import "toolcrib/internal/crib"

// Tools gives the adapter's tools.
func Tools(*crib.Crib) []crib.Tool { return nil }
