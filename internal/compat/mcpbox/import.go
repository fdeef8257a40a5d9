package mcpbox

import (
	"context"

	"toolcrib/internal/crib"
)

// Import reads the files of MCPBox.
func Import(context.Context, *crib.Crib, string) (notes []string, err error) {
	return nil, crib.ErrNotRecognised
}
