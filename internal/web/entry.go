package web

import (
	"toolcrib/internal/authored"
	"toolcrib/internal/catalog"
	"toolcrib/internal/crib"
	"toolcrib/internal/schema"
	"toolcrib/internal/store"
)

type entryPage struct {
	Entry *catalog.Entry
	// Description is nil if it cannot be had, as for an entry that policy denies; Trouble says why.
	Description *crib.Description
	Trouble     error
	Rule        crib.Rule
	Fields      []field
	Calls       []store.Call
	// Home is the page of the server or chain that the entry comes from, if there is one.
	Home verbatim

	// An authored tool has these too.
	Tool     *authored.Tool
	Versions []authored.Version
	Runs     []authored.Run
}

// entry finds the page's entry whatever the policy, since a person may look at all.
func (r *request) entry(name string) (*catalog.Entry, error) {
	snapshot, err := r.crib.Settled(r.ctx)
	if err != nil {
		return nil, err
	}
	entry, err := snapshot.Resolve(name, func(*catalog.Entry) bool { return true })
	if catalog.CodeOf(err) == catalog.NotFound {
		err = catalog.Errorf(catalog.NotFound, "nothing in the catalog is named %q", name).WithHint("Its server may be disabled, stopped or removed.")
	}
	return entry, err
}

func loadEntry(r *request) (any, error) {
	const recentCalls = 8
	entry, err := r.entry(r.PathValue("name"))
	if err != nil {
		return nil, err
	}
	p := entryPage{Entry: entry, Rule: r.crib.Rule(caller(), entry), Fields: fieldsOf(r, schema.Params(entry.InputSchema))}
	p.Description, p.Trouble = r.crib.Describe(r.ctx, caller(), entry.Name)
	recent, err := r.crib.FilterCalls(r.ctx, store.CallFilter{Entry: entry.Name, Limit: recentCalls})
	if p.Calls = recent.Calls; err != nil {
		return nil, err
	}
	switch entry.Kind {
	case catalog.KindTool, catalog.KindResource, catalog.KindPrompt:
		p.Home = verbatim(pathTo("servers", entry.Server))
	case catalog.KindChain:
		p.Home = verbatim(pathTo("chains", entry.Name))
	case catalog.KindAuthored:
		err = p.loadAuthored(r)
	default:
	}
	return p, err
}

func (p *entryPage) loadAuthored(r *request) error {
	const recentRuns = 10
	tool, err := r.crib.Authored().Tool(r.ctx, p.Entry.Ref)
	if err != nil {
		return err
	}
	p.Tool, p.Home = &tool, verbatim(pathTo("authored", tool.Server.ID))
	if p.Versions, err = r.crib.Authored().Versions(r.ctx, tool); err != nil {
		return err
	}
	p.Runs, err = r.crib.Authored().Runs(r.ctx, caller(), tool)
	p.Runs = p.Runs[:min(len(p.Runs), recentRuns)]
	return err
}
