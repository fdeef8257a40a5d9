// Package toolhub speaks the tools of Tool Box. It translates, and holds no logic.
package toolhub

import "toolcrib/internal/crib"

// Tools gives the adapter's tools.
func Tools(*crib.Crib) []crib.Tool { return nil }
