package transfer

import (
	"context"
	"encoding/json"

	"toolcrib/internal/compat/mcpbox"
	"toolcrib/internal/crib"
)

// section is a part of the export, beside the config, whose JSON is its owner's affair.
type section struct {
	key     string
	export  func(ctx context.Context) (json.RawMessage, error)
	restore func(ctx context.Context, who string, doc json.RawMessage) (notes []string, err error)
}

// sections are in the order of import: a chain may name an authored tool.
func sections(c *crib.Crib) []section {
	tools := section{
		key:    "tools",
		export: func(ctx context.Context) (json.RawMessage, error) { return mcpbox.Export(ctx, c) },
		restore: func(ctx context.Context, who string, doc json.RawMessage) ([]string, error) {
			return mcpbox.ImportData(ctx, c, who, doc)
		},
	}
	return []section{{"registry", c.ExportRegistry, c.ImportRegistry}, tools, {"chains", c.ExportChains, c.ImportChains}}
}
