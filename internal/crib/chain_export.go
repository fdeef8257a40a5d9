package crib

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"toolcrib/internal/catalog"
	"toolcrib/internal/store"
)

// ExportChains gives the saved chains as a JSON array, which ImportChains takes.
func (c *Crib) ExportChains(ctx context.Context) (json.RawMessage, error) {
	saved, err := c.Chains(ctx)
	return c.RedactJSON(catalog.JSON(append([]store.Chain{}, saved...))), err
}

// ImportChains saves the chains of an export. One whose name is taken, or that
// is malformed, is left out with a note.
func (c *Crib) ImportChains(ctx context.Context, who string, doc json.RawMessage) (notes []string, err error) {
	var chains []store.Chain
	if err := json.Unmarshal(doc, &chains); err != nil {
		return nil, catalog.Errorf(catalog.Invalid, "the export's chains cannot be read: %w", err)
	}
	defer c.refresh(ctx)
	for _, given := range chains {
		existing, err := c.Chain(ctx, given.Name)
		switch {
		case err == nil && bytes.Equal(catalog.JSON(existing.Steps), catalog.JSON(given.Steps)):
			continue
		case err == nil:
			notes = append(notes, fmt.Sprintf("chain %s: kept the different one that is saved here", given.Name))
			continue
		case catalog.CodeOf(err) == catalog.NotFound:
			err = c.chains.engine.Import(ctx, given)
		}
		switch {
		case catalog.CodeOf(err) == catalog.Invalid:
			notes = append(notes, fmt.Sprintf("chain %s: skipped: %v", given.Name, err))
		case err != nil:
			return notes, storeError(err)
		default:
			notes = append(notes, fmt.Sprintf("chain %s: added", given.Name))
			c.Log.Info("imported a chain", "name", given.Name, "by", who)
		}
	}
	return notes, nil
}
