package web

import (
	"maps"
	"slices"
	"strings"

	"toolcrib/internal/catalog"
	"toolcrib/internal/crib"
)

func catalogPages() []page {
	return []page{
		{path: "/catalog", template: "catalog", load: loadCatalog},
		{path: "/catalog/{name}", template: "entry", load: loadEntry, actions: map[string]action{"try": try, "roll-back": rollBack}},
		{path: "/names", serve: serveNames},
	}
}

type catalogPage struct {
	Kinds, Servers []choice
	// Total leaves out toolcrib's own tools, as the list does until they are asked for.
	Total int
	// Found answers a query. Without one, Entries are listed by name.
	Found   *crib.Found
	Entries []listedEntry
	Pager   pager
	Trouble error
}

type listedEntry struct {
	*catalog.Entry
	Rule crib.Rule
}

func loadCatalog(r *request) (any, error) {
	snapshot, err := r.crib.Snapshot(r.ctx)
	if err != nil {
		return nil, err
	}
	kind, server := catalog.Kind(r.query("kind")), r.query("server")
	var p catalogPage
	var listed []*catalog.Entry
	kinds, servers := map[catalog.Kind]bool{}, map[string]bool{}
	for _, entry := range snapshot.Entries {
		own := entry.Kind == catalog.KindManagement
		if kinds[entry.Kind], servers[entry.Server] = true, true; !own {
			p.Total++
		}
		if (entry.Kind == kind || kind == "" && !own) && (server == "" || entry.Server == server) {
			listed = append(listed, entry)
		}
	}
	delete(servers, "")
	p.Kinds = filterChoices(string(kind), "Any kind", slices.Sorted(maps.Keys(kinds)))
	p.Servers = filterChoices(server, "Any server", slices.Sorted(maps.Keys(servers)))
	if query := r.query("q"); query != "" {
		p.Found, p.Trouble = r.crib.Find(r.ctx, crib.FindRequest{Caller: caller(), Query: query, Kind: kind, Server: server, Explain: true})
		return p, nil
	}
	listed, p.Pager = pageOf(r, listed)
	for _, entry := range listed {
		p.Entries = append(p.Entries, listedEntry{entry, r.crib.Rule(caller(), entry)})
	}
	return p, nil
}

// serveNames completes an entry's name as it is typed.
func serveNames(r *request) error {
	const most = 12
	snapshot, err := r.crib.Snapshot(r.ctx)
	if err != nil {
		return err
	}
	return r.sendJSON(namesWith(snapshot, r.query("q"), most))
}

func namesWith(snapshot *catalog.Snapshot, part string, most int) []string {
	names, part := []string{}, strings.ToLower(part)
	for _, entry := range snapshot.Entries {
		if len(names) < most && strings.Contains(strings.ToLower(entry.Name), part) {
			names = append(names, entry.Name)
		}
	}
	return names
}
