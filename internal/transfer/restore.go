package transfer

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"toolcrib/internal/catalog"
	"toolcrib/internal/clients"
	"toolcrib/internal/config"
	"toolcrib/internal/config/jsonc"
)

// restore imports our own export. What the home has already stays as it is.
func (j *job) restore(ctx context.Context, export *jsonc.Node) error {
	if version := export.Get(exportMark).Text; version != strconv.Itoa(exportVersion) {
		return catalog.Errorf(catalog.Invalid, "the export has format %s, and this toolcrib reads format %d", catalog.Clip(version, 20), exportVersion).
			WithHint("Update toolcrib.")
	}
	if exported := export.Get("config"); exported != nil {
		incoming, err := config.Parse("the export's config", exported.JSON())
		if err == nil {
			err = j.editConfig(ctx, func(doc []byte) (clients.Merged, error) { return j.mergeConfig(doc, exported, incoming) })
		}
		if err != nil {
			return err
		}
	}
	for _, section := range sections(j.crib) {
		switch part := export.Get(section.key); {
		case len(part.Items()) == 0:
		case j.DryRun:
			j.note(fmt.Sprintf("The export's %q would be imported too.", section.key))
		default:
			notes, err := section.restore(ctx, j.Who, part.JSON())
			if j.note(notes...); err != nil {
				return fmt.Errorf("import the export's %q: %w", section.key, err)
			}
		}
	}
	return nil
}

// mergeConfig goes by names, because the policy and the chains refer to them.
func (j *job) mergeConfig(doc []byte, exported *jsonc.Node, incoming *config.Config) (clients.Merged, error) {
	merged := clients.Merged{Doc: doc}
	current, err := config.Parse(j.crib.Home.ConfigFile(), doc)
	if err != nil {
		return merged, err
	}
	for _, fault := range incoming.Faults {
		merged.Notes = append(merged.Notes, fault.Cause+".")
	}
	for _, name := range slices.Sorted(maps.Keys(incoming.Servers)) {
		if current.Names(name) {
			merged.Notes = append(merged.Notes, name+" is already here, and stays as it is.")
			continue
		}
		found := clients.Found{Name: name, Server: incoming.Servers[name], Secrets: incoming.Servers[name].Secrets()}
		if err := merged.Add(found); err != nil {
			return merged, err
		}
		merged.Added = append(merged.Added, found)
	}
	written, err := config.ParseJSON(j.crib.Home.ConfigFile(), doc)
	if err != nil {
		return merged, err
	}
	here, there := config.OwnKeys(written.Root), config.OwnKeys(exported)
	for _, key := range slices.Sorted(maps.Keys(there)) {
		switch value := there[key].JSON(); {
		case here[key] == nil:
			if merged.Doc, err = config.Set(merged.Doc, value, key); err != nil {
				return merged, err
			}
			merged.Notes = append(merged.Notes, fmt.Sprintf("%q comes from the export: %s", key, catalog.Clip(string(value), 400)))
		case !bytes.Equal(here[key].JSON(), value):
			merged.Notes = append(merged.Notes, fmt.Sprintf("%q stays as it is here. The export has: %s", key, catalog.Clip(string(value), 400)))
		}
	}
	return merged, nil
}
