package crib

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"toolcrib/internal/catalog"
	overlay "toolcrib/internal/registry"
	"toolcrib/internal/store"
)

// ExportRegistry gives the registry as ImportRegistry reads it.
func (c *Crib) ExportRegistry(ctx context.Context) (json.RawMessage, error) {
	stored, err := c.Registry(ctx)
	return catalog.JSON(stored), err
}

// ImportRegistry adds an exported registry to this one: all of it, or nothing.
// Where the two differ, what is here stays, with a note.
func (c *Crib) ImportRegistry(ctx context.Context, who string, doc json.RawMessage) (notes []string, err error) {
	var exported catalog.Registry
	if err := json.Unmarshal(doc, &exported); err != nil {
		return nil, catalog.Errorf(catalog.Invalid, "the registry in the export cannot be read: %w", err).WithHint("Export it again.")
	}
	snapshot, err := c.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	if exported, err = overlay.CleanAll(snapshot, exported); err != nil {
		return nil, err
	}
	added, clashes := overlay.Lacking(snapshot, *c.registry.loaded.Load(), exported)
	for _, name := range clashes {
		notes = append(notes, fmt.Sprintf("Kept %s as it is registered here.", name))
	}
	if len(added.Registrations)+len(added.Hidden)+len(added.Edges)+len(added.Struck) == 0 {
		return notes, nil
	}
	if err := c.editRegistry(ctx, catalog.Registry{}, added); err != nil {
		return notes, err
	}
	summary := fmt.Sprintf("entries %d, edges %d", len(added.Registrations), len(added.Edges))
	return append(notes, "Added to the registry: "+summary+"."), c.Audit(ctx, who, "import", "registry", summary)
}

// ImportIfChanged runs an import of a file unless it last succeeded with the
// same digest, which is one line, so that what was deleted since does not come
// back at each start. run gets the memo that it gave the last time.
func (c *Crib) ImportIfChanged(ctx context.Context, path, digest string, run func(memo string) (string, error)) error {
	stored, err := c.store.FollowedDigest(ctx, path)
	last, memo, _ := strings.Cut(stored, "\n")
	if last == digest || err != nil && !errors.Is(err, store.ErrNotFound) {
		return storeError(err)
	}
	if memo, err = run(memo); err != nil {
		return err
	}
	return storeError(c.store.SetFollowedDigest(ctx, path, digest+"\n"+memo))
}
