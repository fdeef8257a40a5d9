// Package registry lays what people and agents registered, hid and linked over
// the entries that have sources of their own.
package registry

import (
	"bytes"
	"slices"
	"strings"

	"toolcrib/internal/catalog"
)

// Apply amends a listing whose slices are the caller's own.
func Apply(listing *catalog.Listing, registry catalog.Registry) {
	if len(registry.Registrations)+len(registry.Hidden)+len(registry.Struck) > 0 {
		// Its entries point into the listing, and are not shared with anyone yet.
		sourced := catalog.NewSnapshot(catalog.Listing{Entries: listing.Entries})
		listing.Edges = Without(sourced, listing.Edges, registry.Struck)
		standalone := annotate(sourced, registry.Registrations)
		listing.Entries = append(listing.Entries, standalone...)
		hide(listing.Entries, registry.Hidden)
	}
	listing.Edges = slices.Concat(registry.Edges, listing.Edges)
	slices.SortStableFunc(listing.Edges[len(registry.Edges):], func(a, b catalog.Edge) int {
		return strings.Compare(string(a.Origin), string(b.Origin)) // "declared" sorts first
	})
}

func hide(entries []catalog.Entry, names []string) {
	hidden := make(map[string]bool, len(names))
	for _, name := range names {
		hidden[name] = true
	}
	for i := range entries {
		entries[i].Unsearchable = entries[i].Unsearchable || hidden[entries[i].Name]
	}
}

// annotate adds notes to the entries that registrations name, and gives entries for the others.
func annotate(sourced *catalog.Snapshot, registrations []catalog.Registration) []catalog.Entry {
	standalone := make([]catalog.Entry, 0, len(registrations))
	for _, r := range registrations {
		subjects := Subjects(sourced, r)
		for _, entry := range subjects {
			if r.Description != entry.Description {
				entry.Notes = strings.TrimSpace(entry.Notes + "\n" + r.Description)
			}
			entry.Keywords = slices.Concat(entry.Keywords, r.Keywords)
			entry.AgentWritten = entry.AgentWritten || r.AgentWritten
			if len(r.Meta) > 0 {
				entry.Meta = r.Meta
			}
		}
		if len(subjects) == 0 && !r.NotesOnly {
			standalone = append(standalone, catalog.Entry{
				Name: catalog.Name(r.Server, r.Name), Server: r.Server, Tool: r.Name, Kind: catalog.KindRegistered, Description: r.Description,
				InputSchema: r.InputSchema, OutputSchema: r.OutputSchema, Keywords: r.Keywords, Meta: r.Meta, AgentWritten: r.AgentWritten,
			})
		}
	}
	return standalone
}

// Subjects gives the entries with sources of their own that a registration's
// name could mean. It is about all of them, and so takes the name from none.
func Subjects(s *catalog.Snapshot, r catalog.Registration) []*catalog.Entry {
	found := s.Candidates(catalog.Name(r.Server, r.Name))
	if len(found) == 0 && r.Server == "" {
		found = s.Candidates(r.Name)
	}
	return slices.DeleteFunc(slices.Clone(found), func(e *catalog.Entry) bool { return e.Kind == catalog.KindRegistered })
}

// About gives the registrations that make or annotate each entry, by the entry's name.
func About(s *catalog.Snapshot, registrations []catalog.Registration) map[string][]catalog.Registration {
	about := make(map[string][]catalog.Registration, len(registrations))
	for _, r := range registrations {
		names := catalog.Names(Subjects(s, r))
		if len(names) == 0 {
			names = []string{catalog.Name(r.Server, r.Name)}
		}
		for _, name := range names {
			about[name] = append(about[name], r)
		}
	}
	return about
}

// Lacking gives the part of other that here says nothing about, and the names
// that the two register differently.
func Lacking(s *catalog.Snapshot, here, other catalog.Registry) (lacking catalog.Registry, clashes []string) {
	known := make(map[string]catalog.Registration, len(here.Registrations))
	for _, r := range here.Registrations {
		known[catalog.Name(r.Server, r.Name)] = r
	}
	for _, r := range other.Registrations {
		name := catalog.Name(r.Server, r.Name)
		if kept, ok := known[name]; !ok {
			lacking.Registrations = append(lacking.Registrations, r)
		} else if !bytes.Equal(catalog.JSON(kept), catalog.JSON(r)) {
			clashes = append(clashes, name)
		}
	}
	lacking.Hidden = slices.DeleteFunc(slices.Clone(other.Hidden), func(name string) bool { return slices.Contains(here.Hidden, name) })
	decided := slices.Concat(here.Edges, here.Struck)
	lacking.Edges, lacking.Struck = Without(s, other.Edges, decided), Without(s, other.Struck, decided)
	return lacking, clashes
}
