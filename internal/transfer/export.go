package transfer

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/pretty"
	"github.com/tidwall/sjson"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/config/jsonc"
	"toolcrib/internal/crib"
)

// The export's first member marks it as ours, and gives its format's number.
const (
	exportMark    = "toolcrib_export"
	exportVersion = 1
)

// Export gives what a person has built up in a home, with no secret in it.
// The notes tell what it lacks.
func Export(ctx context.Context, c *crib.Crib) (doc []byte, notes []string, err error) {
	settings, notes, err := ExportConfig(ctx, c)
	if err != nil {
		return nil, nil, err
	}
	doc = fmt.Appendf(nil, `{%q:%d,"config":%s}`, exportMark, exportVersion, settings)
	for _, section := range sections(c) {
		part, err := section.export(ctx)
		if err == nil {
			doc, err = sjson.SetRawBytes(doc, section.key, c.RedactJSON(part))
		}
		if err != nil {
			return nil, nil, fmt.Errorf("export %s: %w", section.key, err)
		}
	}
	return pretty.Pretty(doc), notes, nil
}

// ExportConfig gives the config with no secret in it, nor its comments, which may hold an old key.
func ExportConfig(ctx context.Context, c *crib.Crib) (doc json.RawMessage, notes []string, err error) {
	text, err := c.ConfigText(ctx)
	if err != nil {
		return nil, nil, err
	}
	current, err := config.Parse(c.Home.ConfigFile(), text)
	if err != nil {
		return nil, nil, err
	}
	written, err := config.ParseJSON(c.Home.ConfigFile(), text)
	if err != nil {
		return nil, nil, err
	}
	settings := map[string]any{}
	for key, node := range config.OwnKeys(written.Root) {
		node.MapStrings(c.Redact)
		settings[key] = node.JSON()
	}
	if e := current.Embeddings; e != nil {
		hidden, keys := withoutSecrets(c, config.Server{URL: e.URL, Env: map[string]string{"EMBEDDINGS_API_KEY": e.APIKey}})
		for _, key := range keys { // no server's name is there to store them under
			hidden = hidden.MapTexts(strings.NewReplacer("${secret:"+key, "${"+key).Replace)
			notes = append(notes, "The key of the embeddings endpoint is left out; the export refers to the variable "+key+".")
		}
		settings["embeddings"] = config.Embeddings{URL: hidden.URL, Model: e.Model, APIKey: hidden.Env["EMBEDDINGS_API_KEY"]}
	}
	servers := map[string]config.Server{}
	for _, name := range slices.Sorted(maps.Keys(current.Servers)) {
		var keys []string
		if servers[name], keys = withoutSecrets(c, current.Servers[name]); keys != nil {
			notes = append(notes, fmt.Sprintf("The export refers to secrets of %s, and does not hold their values: %s.", name, strings.Join(keys, ", ")))
		}
	}
	settings[config.ServersKey] = servers
	for _, fault := range current.Faults {
		notes = append(notes, "Not exported: "+c.Redact(fault.Cause)+".")
	}
	return catalog.JSON(settings), notes, nil
}

// asExport gives the root of data if it is our export, and else nil.
func asExport(name string, data []byte) *jsonc.Node {
	doc, err := config.ParseJSON(name, data)
	if err != nil || doc.Root.Get(exportMark) == nil {
		return nil
	}
	return doc.Root
}
