package eval

import (
	"cmp"
	"context"
	"errors"
	"os"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/crib"
	"toolcrib/internal/search"
)

// Options say what to measure, and with which model.
type Options struct {
	// Split is as for Set.Split.
	Split string
	// Learn, unless "", is how many train queries of each tool to replay first, or
	// "all". LearnHalf replays them for every second tool only.
	Learn     string
	LearnHalf bool
	// Confidence also measures how well recommendations know their own chances.
	Confidence bool
	// Model and Embeddings are as in the config. Models is the folder of downloaded ones.
	Model      string
	Embeddings *config.Embeddings
	Models     string
	// Open opens the temporary home as a user's is opened.
	Open func(context.Context, crib.Options) (*crib.Crib, error)
	// Progress may be nil.
	Progress func(crib.Progress)
}

// trial is a set loaded into a temporary home.
type trial struct {
	Options
	crib *crib.Crib
	set  *Set
	// queries are those of the split.
	queries []Query
	// entries gives the catalog's name for each of the set's.
	entries map[string]string
}

// agent is whom the trial's searches are for.
var agent = catalog.Caller{ID: catalog.LocalID, Client: "eval"}

// stages run in order. Each may change the trial's home or add to the report.
var stages = []func(*trial, context.Context, *Report) error{
	(*trial).load,
	(*trial).learn,
	(*trial).scoreSearch,
	(*trial).scoreConfidence,
	(*trial).scorePlanning,
}

// Run scores a set in a temporary home, which it then removes.
func Run(ctx context.Context, set *Set, options Options) (_ *Report, err error) {
	t := &trial{Options: options, set: set, entries: map[string]string{}}
	if t.Progress == nil {
		t.Progress = func(crib.Progress) {}
	}
	if t.Split, t.queries, err = set.Split(options.Split); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "toolcrib-eval-")
	if err != nil {
		return nil, err
	}
	defer func() {
		if err := os.RemoveAll(dir); err != nil { // no reason to lose the scores
			t.Progress(crib.Progress{Text: "Cannot remove the temporary home: " + err.Error()})
		}
	}()
	home := config.Home{Dir: dir, Models: options.Models, Isolated: true}
	settings := map[string]any{"model": options.Model}
	if options.Embeddings != nil {
		settings["embeddings"] = options.Embeddings
	}
	if err := os.WriteFile(home.ConfigFile(), catalog.JSON(settings), 0o600); err != nil {
		return nil, err
	}
	if t.crib, err = options.Open(ctx, crib.Options{Home: home}); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, t.crib.Close()) }()
	report := &Report{Set: set.Name, Split: t.Split, Tools: len(set.Tools), Edges: len(set.Edges), Queries: len(t.queries)}
	for _, stage := range stages {
		if err := stage(t, ctx, report); err != nil {
			return nil, err
		}
	}
	return report, nil
}

// load registers the set's tools and edges, and indexes them.
func (t *trial) load(ctx context.Context, report *Report) error {
	person := catalog.Caller{ID: catalog.LocalID, Client: "eval", Person: true}
	var registrations []catalog.Registration
	for _, tool := range t.set.Tools {
		registrations = append(registrations, catalog.Registration{
			Server: tool.Server, Name: cmp.Or(tool.OriginalName, tool.Name), Description: tool.Description,
			InputSchema: tool.InputSchema, OutputSchema: tool.OutputSchema,
		})
	}
	registered, err := t.crib.Register(ctx, person, registrations...)
	if err != nil {
		return err
	}
	for i, tool := range t.set.Tools {
		t.entries[tool.Name] = registered[i].Name
	}
	var edges []catalog.Edge
	for _, edge := range t.set.Edges {
		if from, to := t.entries[edge.From], t.entries[edge.To]; from != "" && to != "" && from != to {
			edges = append(edges, catalog.Edge{From: from, To: to, Relation: catalog.Requires, Param: edge.Param})
		}
	}
	if len(edges) > 0 {
		if err := t.crib.LinkEdges(ctx, person, edges...); err != nil {
			return err
		}
	}
	if report.Faults, err = t.crib.Sync(ctx, t.Progress); err != nil {
		return err
	}
	status, err := t.crib.IndexStatus(ctx)
	if report.Model = status.Model; status.Embedded < status.Entries {
		report.Model = search.NoModel
	}
	return err
}

// named gives the catalog's names for some of the set's.
func (t *trial) named(names []string) []string {
	entries := make([]string, len(names))
	for i, name := range names {
		entries[i] = t.entries[name]
	}
	return entries
}
