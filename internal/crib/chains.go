package crib

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/chain"
	"toolcrib/internal/store"
	"toolcrib/internal/wire"
)

type chains struct{ engine *chain.Engine }

// The step's fields are in words, as that is shorter than a schema of them.
const runChainSchema = `{"type":"object","properties":{` +
	`"steps":{"type":"array","items":{"type":"object"},"description":"Each {tool, arguments, id?, transform? (e.g. sqlite->2d, csv->2d, 2d->csv), ` +
	`for_each? (jq), concurrency?, if? (jq), parallel? (beside the step before), timeout? (30s), on_error? (stop|continue)}"},` +
	`"inputs":{"type":"object"},"dry_run":{"type":"boolean","description":"Check, but run nothing"},` +
	`"save_as":{"type":"string","description":"Keep as the tool chains__NAME"},"description":{"type":"string"},` +
	`"resume":{"type":"string","description":"A stopped run_id; finished steps are not repeated"}}}`

func (c *Crib) openChains(context.Context) error {
	engine := chain.New(chainDoor{c}, c.store, func() chain.Settings {
		cfg := c.Config()
		return chain.Settings{Learning: cfg.Learning, Retention: time.Duration(cfg.Settings.LogRetentionDays) * 24 * time.Hour}
	}, c.Log)
	c.chains.engine = engine
	c.addSource(&source{
		kinds: []catalog.Kind{catalog.KindChain},
		list:  engine.Listing,
		run: func(ctx context.Context, entry *catalog.Entry, call catalog.Call) (catalog.Result, error) {
			answer, err := engine.RunSaved(ctx, entry, call)
			if err != nil {
				return nil, err
			}
			return answer.ToolResult(), nil
		},
		text: func(ctx context.Context, entry *catalog.Entry) (string, error) {
			saved, err := engine.Saved(ctx, entry.Ref)
			return "Steps: " + string(saved.Steps), err
		},
	}, store.ChainsTopic)
	c.hooks.finished = append(c.hooks.finished, func(done *Finished) {
		if done.Err == nil {
			engine.Observe(done.Entry, done.Result)
		}
	})
	c.hooks.close = append(c.hooks.close, func() error { return engine.Flush(context.Background()) })
	c.AddTools(c.planTool(), Tool{
		Entry: catalog.Entry{
			Name: "run_chain",
			Description: `Run tools in a row; data goes between them without passing through you. In arguments, {"$jq":"EXPR"} becomes ` +
				`the jq value: . is the previous step's value, $ID a step's, $inputs the inputs, $item the for_each element. ` +
				`All steps are checked first. plan_chain (via call_tool) drafts steps.`,
			InputSchema: json.RawMessage(runChainSchema), Conduit: true,
		},
		Toolset: CoreToolset,
		Run: Typed(func(ctx context.Context, call catalog.Call, request chain.Request) (catalog.Result, error) {
			if err := refuseMisspelt(call.Arguments); err != nil {
				return nil, err
			}
			answer, err := c.RunChain(ctx, call, request)
			if err != nil {
				return nil, err
			}
			return answer.Reply(), nil
		}),
	})
	return nil
}

var keySeparators = strings.NewReplacer("_", "", "-", "", " ", "")

// refuseMisspelt keeps "dryRun" from being passed over, and the chain from
// running in earnest. Other keys pass, so that a plan or a shown chain can be sent whole.
func refuseMisspelt(arguments json.RawMessage) error {
	meant := map[string]string{"dryrun": "dry_run", "saveas": "save_as", "input": "inputs", "runid": "resume"}
	for _, field := range wire.AsObject(arguments) {
		if key := meant[keySeparators.Replace(strings.ToLower(field.Key))]; key != "" && key != field.Key {
			return catalog.Errorf(catalog.Invalid, "%q is not an argument of run_chain", field.Key).WithHint("Write %q. No step was run.", key)
		}
	}
	return nil
}

// RunChain checks, runs, resumes or saves a chain, within the call of a
// management tool. Each step goes through Call with that call's rights.
func (c *Crib) RunChain(ctx context.Context, call catalog.Call, request chain.Request) (*chain.Answer, error) {
	answer, err := c.chains.engine.Run(ctx, call, request)
	if err == nil && answer.Saved != "" {
		c.refresh(ctx)
	}
	return answer, err
}

// Chains lists the saved chains by name.
func (c *Crib) Chains(ctx context.Context) ([]store.Chain, error) {
	saved, err := c.store.Chains(ctx)
	return saved, storeError(err)
}

// Chain reads a saved chain, by its own name or the catalog's.
func (c *Crib) Chain(ctx context.Context, name string) (store.Chain, error) {
	return c.chains.engine.Saved(ctx, name)
}

// DeleteChain removes a saved chain.
func (c *Crib) DeleteChain(ctx context.Context, name string) error {
	defer c.refresh(ctx)
	return c.chains.engine.Delete(ctx, name)
}

// ChainRuns lists every caller's latest runs; with an entry's name, only its runs.
// A run's Trace decodes into a []chain.Trace.
func (c *Crib) ChainRuns(ctx context.Context, entryName string, limit int) ([]store.ChainRun, error) {
	if err := c.chains.engine.Flush(ctx); err != nil {
		return nil, storeError(err)
	}
	runs, err := c.store.ChainRuns(ctx, catalog.Visible(entryName), limit)
	return runs, storeError(err)
}

// ChainRun reads one run of any caller's.
func (c *Crib) ChainRun(ctx context.Context, id string) (store.ChainRun, error) {
	return c.chains.engine.Lookup(ctx, id)
}

// ForgetChainLearning deletes the result shapes and the links that planning learned.
func (c *Crib) ForgetChainLearning(ctx context.Context) error {
	return storeError(errors.Join(c.chains.engine.Flush(ctx), c.store.ForgetChainLearning(ctx)))
}

// chainDoor is the Crib as the chain engine sees it.
type chainDoor struct{ c *Crib }

func (d chainDoor) Admit(ctx context.Context, call catalog.Call) (entry *catalog.Entry, held bool, err error) {
	if entry, err = d.c.ResolveStep(ctx, call.Caller, call.Name); err != nil {
		return nil, false, err
	}
	if call.ReadOnly && !entry.ReadOnly {
		return nil, false, catalog.Errorf(catalog.Denied, "%s is not known to be read-only", entry.Name)
	}
	return entry, d.c.Rule(call.Caller, entry) == Ask, d.c.refuseOwnPaths(entry, call.Arguments)
}

func (d chainDoor) Call(ctx context.Context, call catalog.Call) (catalog.Result, error) {
	result, err := d.c.Call(ctx, call)
	// The door's own hint is to make the call again; a chain is resumed instead.
	if held, ok := errors.AsType[*catalog.Error](err); ok && held.Code == catalog.Held {
		if id, ok := held.Data["approval_id"].(string); ok {
			held.Hint = d.c.TellThePerson(ctx, id)
		}
	}
	return result, err
}

func (d chainDoor) Redact(data json.RawMessage) json.RawMessage { return d.c.RedactJSON(data) }

func (d chainDoor) Keep(ctx context.Context, caller catalog.Caller, value json.RawMessage) (string, error) {
	return d.c.keepResult(ctx, caller, catalog.TextResult(string(d.Redact(value))))
}
