// Package chainer speaks the tools of mcp-tool-chainer. It translates, and holds no logic.
package chainer

import "toolcrib/internal/crib"

// Tools gives the adapter's tools.
func Tools(*crib.Crib) []crib.Tool { return nil }
