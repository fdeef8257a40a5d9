package toolhub

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/crib"
	"toolcrib/internal/folder"
	"toolcrib/internal/registry"
)

// Import reads a knowledge graph, a ChromaDB folder or file, or a Tool Box
// folder that holds them. Its mcp-config.json is read as any client's is.
func Import(ctx context.Context, c *crib.Crib, path string) (notes []string, err error) {
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if !info.IsDir() {
		return importFile(ctx, c, path)
	}
	found := filesIn(path, "knowledge-graph.json", chromaFile, "vector-db/"+chromaFile, "chromadb/"+chromaFile)
	if len(found) == 0 {
		return nil, crib.ErrNotRecognised
	}
	for _, file := range found {
		more, err := importFile(ctx, c, file)
		if errors.Is(err, crib.ErrNotRecognised) {
			more = []string{"Skipped " + file + ": it is not in one of Tool Box's formats"}
		} else if err != nil {
			return notes, err
		}
		notes = append(notes, more...)
	}
	return notes, nil
}

// filesIn gives those of the named files that are in a checkout's data folder, or in dir itself.
func filesIn(dir string, names ...string) []string {
	var found []string
	for _, name := range names {
		for _, path := range []string{filepath.Join(dir, name), filepath.Join(dir, "data", name)} {
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				found = append(found, path)
			}
		}
	}
	return found
}

func importFile(ctx context.Context, c *crib.Crib, path string) ([]string, error) {
	const sqliteMagic = "SQLite format 3\x00"
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, crib.ErrNotRecognised // reading a pipe would take its text from the next importer
	}
	start, err := folder.ReadStart(path, int64(len(sqliteMagic)))
	if err != nil {
		return nil, err
	}
	if bytes.Equal(start, []byte(sqliteMagic)) {
		return importChroma(ctx, c, path)
	}
	data, err := config.ReadFile(path)
	if err != nil {
		return nil, err
	}
	g, err := readGraph(path, data)
	if err != nil {
		return nil, err
	}
	note, err := save(ctx, c, path, g.nodes, g.edges, true)
	if err != nil {
		return nil, err
	}
	snapshot, err := c.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	return slices.Concat(g.skipped, []string{note}, looseEnds(snapshot, g.edges)), nil
}

// looseEnds notes the names that edges lead to and no entry has, which are often slips.
func looseEnds(snapshot *catalog.Snapshot, edges []catalog.Edge) []string {
	var names []string
	for _, edge := range edges {
		names = append(names, edge.From, edge.To)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return len(snapshot.Candidates(name)) == 1 })
	if len(names) == 0 {
		return nil
	}
	slices.Sort(names)
	return []string{"Edges to these names count once exactly one entry has the name: " + catalog.Clip(strings.Join(slices.Compact(names), ", "), 500)}
}

func importChroma(ctx context.Context, c *crib.Crib, path string) (notes []string, err error) {
	records, err := readChroma(ctx, path)
	if err != nil {
		return nil, err
	}
	if len(records) == 0 {
		return []string{fmt.Sprintf("%s has no entries in the collection %q", path, collection)}, nil
	}
	records = slices.DeleteFunc(records, func(r record) bool {
		_, err := registry.Clean(r.registration())
		if err != nil {
			notes = append(notes, fmt.Sprintf("Skipped an entry of %s: %v", path, err))
		}
		return err != nil
	})
	note, err := save(ctx, c, path, records, nil, false)
	return append(notes, note), err
}

func save(ctx context.Context, c *crib.Crib, path string, records []record, edges []catalog.Edge, fromGraph bool) (note string, err error) {
	snapshot, err := c.Settled(ctx)
	if err != nil {
		return "", err
	}
	registrations := make([]catalog.Registration, len(records))
	for i, r := range records {
		registrations[i] = merge(r, snapshot.Candidates(r.name), fromGraph)
		edges = append(edges, slices.DeleteFunc(skillEdges(r.name, r.meta.JSON()), func(e catalog.Edge) bool { return registry.CheckEdge(e) != nil })...)
	}
	person := catalog.Caller{ID: catalog.LocalID, Person: true}
	outcomes, err := c.Register(ctx, person, registrations...)
	if err != nil {
		return "", err
	}
	joined := len(slices.DeleteFunc(outcomes, func(o crib.Registered) bool { return !o.Joined }))
	return fmt.Sprintf("Imported from %s: entries %d (joined to existing tools %d), edges %d", path, len(records), joined, len(edges)),
		c.LinkEdges(ctx, person, edges...)
}
