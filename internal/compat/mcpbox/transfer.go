package mcpbox

import (
	"context"
	"encoding/json"
	"os"

	"github.com/tidwall/gjson"

	"toolcrib/internal/authored"
	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/crib"
)

// Import reads an export file of MCPBox, or one that Export wrote.
func Import(ctx context.Context, c *crib.Crib, path string) (notes []string, err error) {
	if info, err := os.Stat(path); err != nil || info.IsDir() {
		return nil, crib.ErrNotRecognised
	}
	data, err := config.ReadFile(path)
	if err != nil {
		return nil, err
	}
	doc, err := config.ParseJSON(path, data)
	if err != nil {
		return nil, crib.ErrNotRecognised
	}
	return ImportData(ctx, c, "import", doc.Root.JSON())
}

// ImportData is Import for JSON that has been read. MCPBox's signature is not
// checked, since that takes the key of the installation that is being left.
func ImportData(ctx context.Context, c *crib.Crib, who string, doc json.RawMessage) (notes []string, err error) {
	var bundle authored.Bundle
	switch top := gjson.ParseBytes(doc); {
	case top.Get("servers").IsArray() && (top.Get("exported_at").Exists() || top.Get("admin_module_requests").Exists() || isServer(top.Get("servers.0"))):
		err = json.Unmarshal(doc, &bundle)
	case isServer(top):
		bundle.Servers = make([]authored.BundledServer, 1)
		err = json.Unmarshal(doc, &bundle.Servers[0])
	default:
		return nil, crib.ErrNotRecognised
	}
	if err != nil {
		return nil, catalog.Errorf(catalog.Invalid, "the export of authored tools is damaged: %w", err).WithHint("Nothing was imported. Export it again.")
	}
	return c.Authored().Import(ctx, who, bundle)
}

func isServer(value gjson.Result) bool {
	return value.Get("name").Exists() && value.Get("tools").IsArray() &&
		(value.Get("tools.0.python_code").Exists() || value.Get("default_timeout_ms").Exists() || value.Get("allowed_hosts").Exists())
}

// Export gives every authored server as JSON that Import reads.
func Export(ctx context.Context, c *crib.Crib) (json.RawMessage, error) {
	bundle, err := c.Authored().Export(ctx)
	return c.RedactJSON(catalog.JSON(bundle)), err
}
