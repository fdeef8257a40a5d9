// Package transfer moves things in and out of a home: clients' configs, the
// files of the systems that toolcrib replaces, and toolcrib's own export.
package transfer

import (
	"bytes"
	"context"
	"slices"

	"toolcrib/internal/catalog"
	"toolcrib/internal/clients"
	"toolcrib/internal/config"
	"toolcrib/internal/crib"
)

// Options adjust an import.
type Options struct {
	// Who is the person, for the audit log.
	Who string
	// DryRun reports what would happen, and writes nothing.
	DryRun bool
	// Name, for ImportText, names the one server that the text holds.
	Name string
}

// Report tells what an import did. It holds no secret.
type Report struct {
	Added []Added `json:"added"`
	// Notes tell what else came in, what was left out and why, and what is left to do.
	Notes []string `json:"notes"`
	// Backup is the copy of the config from before the import.
	Backup string `json:"backup,omitempty"`
}

// Added is a server that is new in the config.
type Added struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
}

// job is one import.
type job struct {
	Options
	crib   *crib.Crib
	report Report
}

func newJob(c *crib.Crib, options Options) *job {
	return &job{Options: options, crib: c, report: Report{Added: []Added{}, Notes: []string{}}}
}

func (j *job) note(notes ...string) {
	for _, note := range notes {
		if note = j.crib.Redact(note); !slices.Contains(j.report.Notes, note) {
			j.report.Notes = append(j.report.Notes, note)
		}
	}
}

// ImportText imports pasted text: anything that clients.Listing.ReadPasted
// reads, or toolcrib's own export.
func ImportText(ctx context.Context, c *crib.Crib, text string, options Options) (Report, error) {
	const name = "the pasted text"
	j := newJob(c, options)
	if export := asExport(name, []byte(text)); export != nil {
		err := j.restore(ctx, export)
		return j.report, err
	}
	var listing clients.Listing
	err := listing.ReadPasted(text)
	switch {
	case err != nil && catalog.HintOf(err) != "":
	case err != nil || len(listing.Servers)+len(listing.Notes) == 0:
		err = catalog.Errorf(catalog.Invalid, "%s has no server in it", name).WithHint(`A server's entry has a "command" or a "url".`)
	case len(listing.Servers) == 0:
		err = catalog.Errorf(catalog.Invalid, "%s", listing.Notes[0]).WithHint("Correct the entry; docs/configuration.md describes its keys.")
	case options.Name != "":
		err = j.addNamed(ctx, listing)
	default:
		err = j.merge(ctx, listing)
	}
	return j.report, err
}

// ImportClients imports the user-level files of these clients. A file that
// cannot be read is a note, and harms no other.
func ImportClients(ctx context.Context, c *crib.Crib, found []clients.Client, options Options) (Report, error) {
	var listing clients.Listing
	for _, client := range found {
		for _, path := range client.Existing() {
			listing.ReadFile(path, client.ID)
		}
	}
	j := newJob(c, options)
	err := j.merge(ctx, listing)
	return j.report, err
}

func (j *job) merge(ctx context.Context, listing clients.Listing) error {
	return j.editConfig(ctx, func(doc []byte) (clients.Merged, error) {
		return clients.Merge(j.crib.Home.ConfigFile(), doc, listing)
	})
}

// addNamed neither merges nor renames: the person chose the name.
func (j *job) addNamed(ctx context.Context, listing clients.Listing) error {
	if len(listing.Servers) > 1 {
		return catalog.Errorf(catalog.Invalid, "the text holds %d servers, and %q can name only one", len(listing.Servers), j.Name).
			WithHint("Leave the name out to add them all under their own.")
	}
	found := listing.Servers[0]
	found.Name = j.Name
	return j.editConfig(ctx, func(doc []byte) (clients.Merged, error) {
		merged := clients.Merged{Doc: doc, Added: []clients.Found{found}, Notes: listing.Notes}
		current, err := config.Parse(j.crib.Home.ConfigFile(), doc)
		if err == nil && current.Names(j.Name) {
			err = catalog.Errorf(catalog.Invalid, "there is already a server named %q", j.Name).WithHint("Choose another name, or remove that one first.")
		}
		if err == nil {
			err = merged.Add(found)
		}
		return merged, err
	})
}

// editConfig plans an edit and, if it changes anything, makes it after a backup.
func (j *job) editConfig(ctx context.Context, plan func(doc []byte) (clients.Merged, error)) error {
	doc, err := j.crib.ConfigText(ctx)
	if err != nil {
		return err
	}
	merged, err := plan(doc)
	if err == nil && !j.DryRun && !bytes.Equal(doc, merged.Doc) {
		what := "import"
		for _, added := range merged.Added {
			what += " " + added.Name
		}
		err = j.crib.EditConfig(ctx, j.Who, what, func(doc []byte) (_ []byte, err error) {
			// Planned again under the lock. A team's config is kept sealed, so it gets no copy on disk.
			if merged, err = plan(doc); err == nil && j.crib.Database == "" && j.report.Backup == "" {
				j.report.Backup, err = clients.Backup(j.crib.Home.Backups(), "config.json", doc)
			}
			return merged.Doc, err
		})
	}
	if err != nil {
		return err
	}
	j.note(merged.Notes...)
	for _, added := range merged.Added {
		j.report.Added = append(j.report.Added, Added{added.Name, j.crib.Redact(clients.Describe(added.Server))})
		if !j.DryRun {
			for _, key := range added.Secrets {
				// This only makes the secret show as awaited. It may be there already.
				_ = j.crib.DeclareSecret(ctx, added.Name, key, "Named in the server's entry")
			}
		}
	}
	return nil
}
