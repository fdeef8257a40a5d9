// Package mcpbox speaks the tools of MCPBox. It translates, and holds no logic.
package mcpbox

import "toolcrib/internal/crib"

// Tools gives the adapter's tools.
func Tools(*crib.Crib) []crib.Tool { return nil }
