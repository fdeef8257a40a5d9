package toolhub

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/config/jsonc"
	"toolcrib/internal/crib"
	"toolcrib/internal/registry"
	"toolcrib/internal/wire"
)

// graphFile is knowledge-graph.json, in any of its three dialects.
type graphFile struct {
	path string
	doc  *jsonc.Document

	nodes []record
	edges []catalog.Edge
	// skipped says what was left out, and why.
	skipped []string
	// nameOfID is for the dialect whose edges refer to ids.
	nameOfID map[string]string
}

func readGraph(path string, data []byte) (*graphFile, error) {
	doc, err := config.ParseJSON(path, data)
	if err != nil {
		text := string(config.DecodeText(data))
		if !slices.ContainsFunc([]string{`"entities"`, `"relations"`, `"nodes"`}, func(key string) bool { return strings.Contains(text, key) }) {
			err = crib.ErrNotRecognised
		}
		return nil, err
	}
	lists := func(keys ...string) (items []*jsonc.Node, found bool) {
		for _, key := range keys {
			if list := doc.Root.Get(key); list.Is(jsonc.Array) {
				items, found = append(items, list.Items()...), true
			}
		}
		return items, found
	}
	nodes, hasNodes := lists("nodes", "entities")
	edges, hasEdges := lists("edges", "relations")
	// Other files have such keys too: an n8n workflow, and our own export.
	if !hasNodes && !hasEdges || doc.Root.Get("connections") != nil || doc.Root.Get("mcpServers") != nil {
		return nil, crib.ErrNotRecognised
	}
	g := &graphFile{path: path, doc: doc, nameOfID: map[string]string{}}
	for _, node := range nodes {
		g.addNode(node)
	}
	for _, edge := range edges {
		g.addEdge(edge)
	}
	patterns, _ := lists("usage_patterns")
	for _, pattern := range patterns {
		g.addPattern(pattern)
	}
	return g, nil
}

func (g *graphFile) skip(node *jsonc.Node, err error) {
	g.skipped = append(g.skipped, fmt.Sprintf("Skipped %s:%d: %v", g.path, g.doc.Line(node), err))
}

// first gives the first of a node's fields that has text.
func first(node *jsonc.Node, keys ...string) string {
	for _, key := range keys {
		if field := node.Get(key); !field.Is(jsonc.Null) && strings.TrimSpace(field.String()) != "" {
			return strings.TrimSpace(field.String())
		}
	}
	return ""
}

func listAt(node *jsonc.Node, key string) []string {
	if field := node.Get(key); field != nil {
		return texts(gjson.ParseBytes(field.JSON()))
	}
	return nil
}

func (g *graphFile) addNode(node *jsonc.Node) {
	r := record{
		name: first(node, "name", "id"), description: cmp.Or(strings.Join(listAt(node, "observations"), ". "), first(node, "description")),
		meta: wire.Object{}.With("type", catalog.JSON(knownType(first(node, "type", "entityType")))),
	}
	if description := first(node, "description"); description != "" && description != r.description {
		r.keywords = []string{description}
	}
	for _, key := range []string{"mcpCli", "skillMeta"} {
		if field := node.Get(key); field.Is(jsonc.Object) {
			r.meta = r.meta.With(key, field.JSON())
		}
	}
	if _, err := registry.Clean(r.registration()); err != nil {
		g.skip(node, err)
		return
	}
	if id := first(node, "id"); id != "" {
		g.nameOfID[id] = r.name
	}
	g.nodes = append(g.nodes, r)
}

func (g *graphFile) addEdge(node *jsonc.Node) {
	from, to := first(node, "from", "source"), first(node, "to", "target")
	edge := catalog.Edge{
		From: cmp.Or(g.nameOfID[from], from), To: cmp.Or(g.nameOfID[to], to),
		Relation: registry.Relation(first(node, "relation", "relationType", "type")),
	}
	if err := registry.CheckEdge(edge); err != nil {
		g.skip(node, err)
		return
	}
	g.edges = append(g.edges, edge)
}

// addPattern keeps a usage pattern with each entry that it needs, so that its task finds them.
func (g *graphFile) addPattern(pattern *jsonc.Node) {
	needed, kept := listAt(pattern, "required_tools"), false
	for i, node := range g.nodes {
		if slices.Contains(needed, node.name) {
			patterns, _ := wire.Elements(node.meta.Get("usagePatterns"))
			g.nodes[i].meta, kept = node.meta.With("usagePatterns", catalog.JSON(append(patterns, pattern.JSON()))), true
		}
	}
	if !kept {
		g.skip(pattern, errors.New("the usage pattern names no node of this file in required_tools"))
	}
}
