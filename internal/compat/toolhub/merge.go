package toolhub

import (
	"cmp"
	"encoding/json"
	"slices"

	"toolcrib/internal/catalog"
	"toolcrib/internal/wire"
)

// graphText is the key of Meta that holds the graph's text where that is not the description, and else true.
const graphText = "graph"

// merge gives the registration for an imported record, with what the other of
// Tool Box's two files said of it, so that the order of import does not matter.
// The registered description wins, and the graph's can still be searched.
func merge(r record, existing []*catalog.Entry, fromGraph bool) catalog.Registration {
	var old catalog.Entry
	if len(existing) == 1 {
		old = *existing[0]
	}
	oldMeta, oldText := wire.AsObject(old.Meta), old.Notes
	if old.Kind == catalog.KindRegistered {
		oldText = old.Description
	}
	onlyInGraph := string(oldMeta.Get(graphText)) == "true"
	agentWritten := false
	switch {
	case fromGraph && (onlyInGraph || oldText == ""):
		r.meta = r.meta.With(graphText, catalog.JSON(true))
	case fromGraph:
		r.meta = oldMeta.With(graphText, catalog.JSON(r.description)).With("usagePatterns", r.meta.Get("usagePatterns")).
			With("type", json.RawMessage(cmp.Or(string(oldMeta.Get("type")), string(r.meta.Get("type")))))
		r.description, agentWritten = oldText, old.AgentWritten
		if old.Kind == catalog.KindRegistered {
			r.keywords = slices.Concat(r.keywords, old.Keywords)
		}
	case onlyInGraph:
		r.meta = r.meta.With(graphText, catalog.JSON(oldText)).With("usagePatterns", oldMeta.Get("usagePatterns"))
	default:
		r.meta = r.meta.With(graphText, oldMeta.Get(graphText)).With("usagePatterns", oldMeta.Get("usagePatterns"))
	}
	if text := r.meta.Text(graphText); text != "" && text != r.description {
		r.keywords = append(r.keywords, text)
	}
	merged := r.registration()
	slices.Sort(merged.Keywords)
	merged.Keywords, merged.AgentWritten = slices.Compact(merged.Keywords), agentWritten
	merged.Owns = append(merged.Owns, "usagePatterns")
	return merged
}
