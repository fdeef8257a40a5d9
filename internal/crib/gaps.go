package crib

import (
	"fmt"
	"slices"
	"strings"

	"toolcrib/internal/catalog"
)

// gaps says what a search could not look at, so that an agent does not take a
// server that is down for a tool that does not exist.
func (c *Crib) gaps(snapshot *catalog.Snapshot, request FindRequest) string {
	const mostNamed = 3
	var missing []string
	servers, visible := c.Config().Servers, c.Visible(request.Caller)
	for _, fault := range snapshot.Faults {
		name := fault.Subject
		if _, configured := servers[name]; !configured || request.Server != "" && request.Server != name || !mayKnowOf(name, visible) ||
			slices.ContainsFunc(snapshot.Entries, func(e *catalog.Entry) bool { return e.Server == name }) {
			continue
		}
		// The cause may name this machine's paths and hosts.
		if cause, _, _ := strings.Cut(fault.Cause, "\n"); !request.Caller.Remote {
			name += " (" + catalog.Clip(c.Redact(cause), 80) + ")"
		}
		missing = append(missing, name)
	}
	if len(missing) > mostNamed {
		missing = append(missing[:mostNamed], fmt.Sprintf("and %d more", len(missing)-mostNamed))
	}
	notice := ""
	if len(missing) > 0 {
		notice = "Not searched: " + strings.Join(missing, ", ") + "."
	}
	if err := c.ConfigError(); err != nil && !request.Caller.Remote {
		notice += " The config has an error, so the last good one is in use: " + catalog.Clip(c.Redact(err.Error()), 200)
	}
	return strings.TrimSpace(notice)
}

// mayKnowOf reports whether a caller could see any tool of a server, whatever its name.
func mayKnowOf(server string, visible func(*catalog.Entry) bool) bool {
	return visible(&catalog.Entry{Name: catalog.Name(server, "any"), Server: server, Tool: "any", Kind: catalog.KindTool})
}
