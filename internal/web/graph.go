package web

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"toolcrib/internal/catalog"
	"toolcrib/internal/crib"
	"toolcrib/internal/web/draw"
)

func graphPages() []page {
	return []page{{path: "/graph", template: "graph", load: loadGraph, actions: map[string]action{"link": editEdge, "unlink": editEdge}}}
}

type graphPage struct {
	Relations, Origins, Depths []choice
	Known                      []string
	// Without a Root the Hubs are listed, and for a part of a name the entries that have it.
	Root    string
	Missing bool
	Picture picture
	Edges   []catalog.Edge
	Hubs    []hub
	Pager   pager
}

// picture is a diagram whose boxes link to Link and their name.
type picture struct {
	draw.Diagram
	Label string
	Link  func(name string) verbatim
}

type hub struct {
	Name  string
	Edges int
}

func loadGraph(r *request) (any, error) {
	snapshot, err := r.crib.Snapshot(r.ctx)
	if err != nil {
		return nil, err
	}
	relation, origin, depth := r.query("relation"), r.query("origin"), min(cmp.Or(r.queryNumber("depth"), 2), 2)
	keep := func(e catalog.Edge) bool {
		// A guess about something that is not here is of no use to anyone.
		return (relation == "" || e.Relation == relation) && (origin == "" || string(e.Origin) == origin) &&
			(e.Origin == catalog.Declared || snapshot.Entry(e.From) != nil && snapshot.Entry(e.To) != nil)
	}
	relations, degrees := map[string]bool{}, map[string]int{}
	for _, edge := range snapshot.Edges() {
		if relations[edge.Relation] = true; keep(edge) {
			degrees[edge.From]++
			degrees[edge.To]++
		}
	}
	p := graphPage{
		Root: r.query("entry"), Known: draw.Relations(),
		Relations: filterChoices(relation, "Any relation", slices.Sorted(maps.Keys(relations))),
		Origins:   filterChoices(origin, "Any origin", []catalog.Origin{catalog.Declared, catalog.Inferred, catalog.Learned}),
		Depths:    choices(strconv.Itoa(depth), "1", "One step", "2", "Two steps"),
	}
	p.Picture.Link = func(name string) verbatim {
		query := r.URL.Query()
		query.Del("page")
		query.Set("entry", name)
		return verbatim("/graph?" + query.Encode())
	}
	if p.Root == "" {
		p.Hubs, p.Pager = pageOf(r, hubsOf(degrees))
		return p, nil
	}
	if candidates := snapshot.Candidates(p.Root); len(candidates) == 1 {
		p.Root = candidates[0].Name
	}
	if p.Missing = snapshot.Entry(p.Root) == nil; p.Missing && degrees[p.Root] == 0 {
		for _, name := range namesWith(snapshot, p.Root, pageLength) {
			p.Hubs = append(p.Hubs, hub{name, degrees[name]})
		}
		return p, nil
	}
	p.Picture.Label, p.Picture.Diagram = "Relations of "+p.Root, draw.Neighbourhood(snapshot, p.Root, depth, keep)
	edges := slices.DeleteFunc(slices.Concat(snapshot.From(p.Root), snapshot.To(p.Root)), func(e catalog.Edge) bool { return !keep(e) })
	slices.SortStableFunc(edges, draw.ByOrigin)
	p.Edges, p.Pager = pageOf(r, edges)
	return p, nil
}

func hubsOf(degrees map[string]int) (hubs []hub) {
	for name, edges := range degrees {
		hubs = append(hubs, hub{name, edges})
	}
	slices.SortFunc(hubs, func(a, b hub) int { return cmp.Or(b.Edges-a.Edges, strings.Compare(a.Name, b.Name)) })
	return hubs
}

func editEdge(r *request) (reply, error) {
	request := crib.LinkRequest{From: r.postedWord("from"), To: r.postedWord("to"), Relation: r.postedWord("relation"), Remove: r.posted("do") == "unlink"}
	outcome, err := r.crib.EditLink(r.ctx, caller(), request)
	done := reply{notice: outcome.String()}
	if !request.Remove && r.query("entry") == "" {
		done.to = "/graph?entry=" + url.QueryEscape(outcome.From)
	}
	return done, r.audited(err, r.posted("do"), outcome.From+" "+outcome.Relation+" "+outcome.To)
}
