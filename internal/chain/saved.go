package chain

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"toolcrib/internal/catalog"
	"toolcrib/internal/store"
)

// Server is the first half of a saved chain's name in the catalog.
const Server = "chains"

const (
	maxSavedBytes       = 1 << 20
	maxDescriptionBytes = 2000
	namePrefix          = Server + catalog.Separator
)

// ShortName gives a saved chain's own name, from that or from its name in the catalog.
func ShortName(name string) string { return strings.TrimPrefix(name, namePrefix) }

// EntryName gives a saved chain's name in the catalog.
func EntryName(name string) string { return catalog.Name(Server, ShortName(name)) }

// Tools names the tool of each of a saved chain's steps.
func Tools(saved store.Chain) []string {
	var tools []string
	for _, step := range gjson.ParseBytes(saved.Steps).Array() {
		tool := step.Get("tool").Str
		if relays(tool) {
			tool = cmp.Or(step.Get("arguments.name").Str, tool)
		}
		tools = append(tools, tool)
	}
	return tools
}

// Saved reads a saved chain.
func (e *Engine) Saved(ctx context.Context, name string) (store.Chain, error) {
	if checkName(name) != nil {
		return store.Chain{}, notSaved(name)
	}
	saved, err := e.store.Chain(ctx, ShortName(name))
	if errors.Is(err, store.ErrNotFound) {
		err = notSaved(name)
	}
	return saved, err
}

// Delete removes a saved chain.
func (e *Engine) Delete(ctx context.Context, name string) error {
	saved, err := e.Saved(ctx, name)
	if err != nil {
		return err
	}
	return e.store.DeleteChain(ctx, saved.Name)
}

func notSaved(name string) error {
	return catalog.Errorf(catalog.NotFound, "no chain is saved as %q", catalog.Clip(name, 80)).WithHint(`"toolcrib chain list" shows the saved chains.`)
}

// Listing gives the saved chains as catalog entries.
func (e *Engine) Listing(ctx context.Context) (catalog.Listing, error) {
	chains, err := e.store.Chains(ctx)
	var listing catalog.Listing
	for _, saved := range chains {
		listing.Entries = append(listing.Entries, catalog.Entry{
			Server: Server, Tool: saved.Name, Kind: catalog.KindChain, Description: saved.Description,
			InputSchema: saved.InputSchema, ReadOnly: saved.ReadOnly, AgentWritten: saved.AgentWritten, Ref: saved.Name,
		})
	}
	return listing, err
}

// RunSaved runs the saved chain of an entry, with the call's arguments as its inputs.
func (e *Engine) RunSaved(ctx context.Context, entry *catalog.Entry, call catalog.Call) (*Answer, error) {
	saved, err := e.Saved(ctx, entry.Ref)
	if err != nil {
		return nil, err
	}
	call.Name = entry.Name
	return e.Run(ctx, call, Request{Steps: saved.Steps, Inputs: call.Arguments})
}

// Import saves a chain from an export. Its tools need not be in the catalog
// yet: they are checked, as always, before each run.
func (e *Engine) Import(ctx context.Context, saved store.Chain) error {
	c, err := parse(Request{Steps: saved.Steps, SaveAs: saved.Name, Description: saved.Description})
	if err != nil {
		return err
	}
	if err := e.maySaveContent(c); err != nil {
		return err
	}
	for _, s := range c.steps {
		s.entry = &catalog.Entry{Name: s.tool}
	}
	imported := c.saved()
	if gjson.GetBytes(saved.InputSchema, "type").Str == "object" && json.Valid(saved.InputSchema) {
		imported.InputSchema = pretty.Ugly(saved.InputSchema)
	}
	// The door holds each step to a claim of being read-only, so a false one gains nothing.
	imported.ReadOnly, imported.AgentWritten, imported.Owner = saved.ReadOnly, saved.AgentWritten, catalog.LocalID
	return e.store.PutChain(ctx, imported, true)
}

func checkName(name string) error {
	if short := ShortName(name); EntryName(name) != namePrefix+short || strings.HasPrefix(short, "-") {
		return invalid("%q cannot be a chain's name", catalog.Clip(name, 80)).
			WithHint("Use up to %d letters, digits, _ and -.", catalog.MaxNameLength-len(namePrefix))
	}
	return nil
}

// maySave finds the reasons not to save before anything runs.
func (e *Engine) maySave(ctx context.Context, c *chain) error {
	if err := e.maySaveContent(c); err != nil {
		return err
	}
	if c.call.ReadOnly {
		return catalog.Errorf(catalog.Denied, "a read-only call cannot save a chain")
	}
	// Others would find the chain, and run it with their own rights.
	entry := catalog.Entry{Name: EntryName(c.request.SaveAs), Server: Server, Tool: ShortName(c.request.SaveAs)}
	if limits := c.call.Caller.Patterns; limits != nil && !slices.ContainsFunc(limits, entry.Matches) {
		return catalog.Errorf(catalog.Denied, "your token does not cover %s, so it cannot save that chain", entry.Name).
			WithHint(`Leave "save_as" out, or ask the person for a token that covers %s*.`, namePrefix)
	}
	existing, err := e.Saved(ctx, c.request.SaveAs)
	if catalog.CodeOf(err) == catalog.NotFound {
		return nil
	}
	if err == nil && existing.Owner != c.call.Caller.ID && !c.call.Caller.Person {
		return notYours(c.request.SaveAs)
	}
	return err
}

func (e *Engine) maySaveContent(c *chain) error {
	whole := catalog.JSON([]any{c.request.Steps, c.request.Description})
	switch {
	case len(c.request.Steps) > maxSavedBytes:
		return invalid("the steps are over the limit of %d MiB for a saved chain", maxSavedBytes>>20).WithHint("Pass the data through $inputs.")
	case len(c.request.Description) > maxDescriptionBytes || strings.ContainsRune(c.request.Description, 0):
		return invalid("the description must be text of at most %d bytes", maxDescriptionBytes)
	case !bytes.Equal(e.door.Redact(whole), whole):
		return invalid("the chain holds a secret, and would be saved with it").WithHint("Pass it through $inputs.")
	}
	return checkName(c.request.SaveAs)
}

func notYours(name string) error {
	return catalog.Errorf(catalog.Denied, "another caller saved a chain as %q", ShortName(name)).WithHint("Choose another name.")
}

func (e *Engine) save(ctx context.Context, c *chain) (entryName string, err error) {
	err = e.store.PutChain(ctx, c.saved(), c.call.Caller.Person)
	if errors.Is(err, store.ErrNotFound) {
		err = notYours(c.request.SaveAs)
	}
	return EntryName(c.request.SaveAs), err
}

// saved writes tools by their full names, which stay unambiguous as the catalog grows.
func (c *chain) saved() store.Chain {
	var steps []json.RawMessage
	var tools []string
	for _, s := range c.steps {
		steps = append(steps, s.spelledOut())
		tools = append(tools, catalog.Visible(s.entry.Name))
	}
	return store.Chain{
		Name:         ShortName(c.request.SaveAs),
		Description:  cmp.Or(c.request.Description, catalog.Clip("Runs "+strings.Join(slices.Compact(tools), ", then ")+".", maxDescriptionBytes)),
		Steps:        catalog.JSON(steps),
		InputSchema:  c.inputSchema(),
		ReadOnly:     !slices.ContainsFunc(c.steps, func(s *step) bool { return !s.entry.ReadOnly }),
		Owner:        c.call.Caller.ID,
		AgentWritten: !c.call.Caller.Person && c.request.Description != "",
		UpdatedAt:    time.Now(),
	}
}
