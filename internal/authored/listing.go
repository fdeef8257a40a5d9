package authored

import (
	"context"
	"slices"
	"strings"

	"toolcrib/internal/catalog"
	"toolcrib/internal/store"
)

func entryOf(tool Tool, d store.Definition) *catalog.Entry {
	return &catalog.Entry{
		Name: catalog.Name(tool.Server.Name, d.Name), Server: tool.Server.Name, Tool: d.Name, Kind: catalog.KindAuthored,
		Description: d.Description, InputSchema: d.Schema, Ref: tool.ID,
	}
}

// serves reports whether a tool is in the catalog. The digest ties the approval to what is stored.
func (s *Service) serves(t Tool) bool {
	return t.Approved != nil && t.Approved.Digest() == t.ApprovedDigest &&
		t.Current.Enabled && t.Server.Status == Running && !s.shadowed(t.Server.Name)
}

// List gives the approved, enabled tools of the running servers. An entry's Ref is its tool's id.
func (s *Service) List(ctx context.Context) (listing catalog.Listing, err error) {
	tools, err := s.Tools(ctx, "")
	for _, tool := range tools {
		if s.serves(tool) {
			listing.Entries = append(listing.Entries, *entryOf(tool, *tool.Approved))
		} else if err := s.refuseShadowed(tool.Server); err != nil {
			listing.Faults = append(listing.Faults, catalog.Fault{Subject: tool.Server.Name, Cause: err.Error(), Hint: catalog.HintOf(err)})
		}
	}
	slices.SortFunc(listing.Faults, func(a, b catalog.Fault) int { return strings.Compare(a.Subject, b.Subject) })
	listing.Faults = slices.Compact(listing.Faults)
	return listing, err
}

// Absent says why the tool that a name means is not in the catalog. It gives
// nil if the name means no authored tool that visible accepts.
func (s *Service) Absent(ctx context.Context, name string, visible func(*catalog.Entry) bool) error {
	tools, _ := s.Tools(ctx, "") // on a fault, the plain "not found" stands
	tools = where(tools, func(t Tool) bool {
		entry := entryOf(t, t.Current.Definition)
		return slices.Contains([]string{entry.Name, entry.Spelled(), entry.Tool}, name) && visible(entry)
	})
	if len(tools) != 1 {
		return nil
	}
	return s.notServing(ctx, tools[0])
}

func (s *Service) notServing(ctx context.Context, tool Tool) error {
	switch name := FullName(tool); {
	case s.shadowed(tool.Server.Name):
		return s.refuseShadowed(tool.Server)
	case !tool.Current.Enabled:
		return catalog.Errorf(catalog.NotFound, "%s is disabled", name).WithHint("Enable it with mcpbox_update_tool.")
	case tool.Approved != nil && tool.Server.Status != Running:
		return catalog.Errorf(catalog.NotFound, "%s cannot be called, because its server is not running", name).
			WithHint("Start %s with mcpbox_start_server.", tool.Server.Name)
	}
	return s.notApproved(ctx, tool)
}

func (s *Service) notApproved(ctx context.Context, tool Tool) error {
	if tool.Status == catalog.Approved {
		return catalog.Errorf(catalog.Denied, "%s has changed since it was found or approved", FullName(tool)).
			WithHint("Search for it again. If that does not help, a person must revoke it and review it anew.")
	}
	return catalog.Errorf(catalog.Denied, "%s is not approved: version %d is %s, and runs only after a person's approval",
		FullName(tool), tool.Current.Number, StatusText(tool.Status)).WithHint("%s", s.NextStep(ctx, tool))
}
