package toolhub

import (
	"context"

	"toolcrib/internal/crib"
)

// Import reads the files of Tool Box.
func Import(context.Context, *crib.Crib, string) (notes []string, err error) {
	return nil, crib.ErrNotRecognised
}
