package eval

import (
	"context"
	"strconv"

	"toolcrib/internal/catalog"
	"toolcrib/internal/crib"
)

// Learned is what replaying the train split changed.
type Learned struct {
	Replayed int `json:"replayed"`
	// Taught covers the queries whose tool got a history, and Untaught the rest.
	Taught   *Change `json:"taught,omitempty"`
	Untaught *Change `json:"untaught,omitempty"`
}

// Change is the scores of some queries before and after learning.
type Change struct {
	Before Scores `json:"before"`
	After  Scores `json:"after"`
}

func (l *Learned) figures() (figures []Figure) {
	for _, group := range []struct {
		name   string
		change *Change
	}{{"taught", l.Taught}, {"untaught", l.Untaught}} {
		if group.change != nil {
			figures = append(figures, group.change.Before.figures(" before, " + group.name)[0], group.change.After.figures(" after, " + group.name)[0])
		}
	}
	return figures
}

// learn reports train queries as successful uses, through the path that record_usage takes.
func (t *trial) learn(ctx context.Context, report *Report) error {
	if t.Learn == "" || t.Learn == "0" {
		return nil
	}
	reports, taught, err := t.history()
	if err != nil {
		return err
	}
	report.Learned = &Learned{Replayed: len(reports)}
	groupOf := func(q Query) *Change {
		group := &report.Learned.Untaught
		if taught[t.entries[q.Relevant[0]]] {
			group = &report.Learned.Taught
		}
		if *group == nil {
			*group = &Change{}
		}
		return *group
	}
	for _, q := range t.queries {
		if err := t.score(ctx, &groupOf(q).Before, q, crib.FindRequest{Query: q.Query}); err != nil {
			return err
		}
	}
	t.Progress(crib.Progress{Text: "Replaying " + strconv.Itoa(len(reports)) + " uses"})
	if _, err := t.crib.Record(ctx, agent, reports...); err != nil {
		return err
	}
	for _, q := range t.queries {
		if err := t.score(ctx, &groupOf(q).After, q, crib.FindRequest{Query: q.Query}); err != nil {
			return err
		}
	}
	return nil
}

// history takes each tool's queries at even steps through the file, since
// neighbouring lines tend to be rewordings of each other.
func (t *trial) history() (reports []crib.Report, taught map[string]bool, err error) {
	perTool, err := strconv.Atoi(t.Learn)
	if t.Learn != "all" && (err != nil || perTool < 0) {
		return nil, nil, catalog.Errorf(catalog.Invalid, "--learn is %q", t.Learn).WithHint(`Give a number of queries for each tool, or "all".`)
	}
	if t.Split == "train" || t.Split == AllSplits {
		return nil, nil, catalog.Errorf(catalog.Invalid, "split %s holds the queries that are learned from", t.Split).WithHint("Score another split.")
	}
	_, train, err := t.set.Split("train")
	if err != nil {
		return nil, nil, err
	}
	tasks := map[string][]string{}
	for _, q := range train {
		for _, entry := range t.named(q.Relevant) {
			tasks[entry] = append(tasks[entry], q.Query)
		}
	}
	taught = map[string]bool{}
	for i, tool := range t.set.Tools {
		entry := t.entries[tool.Name]
		all := tasks[entry]
		if t.LearnHalf && i%2 == 1 || len(all) == 0 {
			continue
		}
		count := len(all)
		if t.Learn != "all" {
			count = min(count, perTool)
		}
		for n := range count {
			reports = append(reports, crib.Report{Tool: entry, Task: all[(2*n+1)*len(all)/(2*count)], Success: true})
		}
		taught[entry] = true
	}
	return reports, taught, nil
}
