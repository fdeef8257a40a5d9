package web

import (
	"encoding/json"

	"toolcrib/internal/chain"
	"toolcrib/internal/store"
	"toolcrib/internal/web/draw"
)

func chainPages() []page {
	return []page{
		{path: "/chains", template: "chains", load: loadChains},
		{path: "/chains/{name}", template: "chain", load: loadChain, actions: map[string]action{"delete": deleteChain}},
		{path: "/runs/{id}", template: "run", load: loadRun},
	}
}

type savedChain struct {
	store.Chain
	Entry string
	Tools []string
}

func savedChainOf(saved store.Chain) savedChain {
	return savedChain{saved, chain.EntryName(saved.Name), chain.Tools(saved)}
}

type run struct {
	store.ChainRun
	Steps []chain.Trace
	// Longest is the time of the slowest step, in milliseconds.
	Longest float64
}

func runOf(stored store.ChainRun) run {
	r := run{ChainRun: stored}
	_ = json.Unmarshal(stored.Trace, &r.Steps) // a run that has just begun has none
	for _, step := range r.Steps {
		r.Longest = max(r.Longest, step.MS)
	}
	return r
}

// Tools tells apart the runs of chains that have no name.
func (r run) Tools() (names []string) {
	for _, step := range r.Steps {
		names = append(names, step.Tool)
	}
	return names
}

// Share is a step's time as a part of the slowest one's.
func (r run) Share(step chain.Trace) float64 { return step.MS / max(r.Longest, 0.001) }

func (r *request) runsOf(entry string) (runs []run, err error) {
	stored, err := r.crib.ChainRuns(r.ctx, entry, pageLength)
	for _, each := range stored {
		runs = append(runs, runOf(each))
	}
	return runs, err
}

func loadChains(r *request) (any, error) {
	stored, err := r.crib.Chains(r.ctx)
	if err != nil {
		return nil, err
	}
	var chains []savedChain
	for _, saved := range stored {
		chains = append(chains, savedChainOf(saved))
	}
	runs, err := r.runsOf("")
	return struct {
		Chains []savedChain
		Runs   []run
	}{chains, runs}, err
}

func loadChain(r *request) (any, error) {
	stored, err := r.crib.Chain(r.ctx, r.PathValue("name"))
	if err != nil {
		return nil, err
	}
	saved := savedChainOf(stored)
	runs, err := r.runsOf(saved.Entry)
	toEntry := func(name string) verbatim { return verbatim(pathTo("catalog", name)) }
	return struct {
		Saved   savedChain
		Picture picture
		Runs    []run
	}{saved, picture{draw.Chain(stored.Steps), "Steps of " + stored.Name, toEntry}, runs}, err
}

func loadRun(r *request) (any, error) {
	stored, err := r.crib.ChainRun(r.ctx, r.PathValue("id"))
	return runOf(stored), err
}

func deleteChain(r *request) (reply, error) {
	name := r.PathValue("name")
	return reply{to: "/chains", notice: "Deleted " + name + "."}, r.audited(r.crib.DeleteChain(r.ctx, name), "delete chain", name)
}
