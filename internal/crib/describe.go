package crib

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"toolcrib/internal/catalog"
	"toolcrib/internal/schema"
)

// Description is everything about one entry.
type Description struct {
	Name         string          `json:"name"`
	Server       string          `json:"server,omitempty"`
	Tool         string          `json:"tool"`
	Kind         catalog.Kind    `json:"kind"`
	Description  string          `json:"description"`
	Signature    string          `json:"signature"`
	InputSchema  json.RawMessage `json:"inputSchema"`
	OutputSchema json.RawMessage `json:"outputSchema,omitempty"`
	ReadOnly     bool            `json:"readOnly,omitempty"`
	Destructive  bool            `json:"destructive,omitempty"`
	// NeedsApproval says that policy holds each call for a person.
	NeedsApproval bool            `json:"needsApproval,omitempty"`
	Notes         string          `json:"notes,omitempty"`
	AgentWritten  bool            `json:"agentWritten,omitempty"`
	Meta          json.RawMessage `json:"meta,omitempty"`
	// Text is the body of a skill, a command or a note.
	Text    string     `json:"text,omitempty"`
	Related []Relation `json:"related"`
	Stats   Stats      `json:"stats"`
}

// Relation is an edge as seen from one of its ends.
type Relation struct {
	Name     string `json:"name"`
	Relation string `json:"relation"`
	// Direction is "out" where the described entry is the edge's start, else "in".
	Direction string         `json:"direction"`
	Origin    catalog.Origin `json:"origin"`
}

// Describe gives an entry's description, schemas, relations and statistics.
func (c *Crib) Describe(ctx context.Context, caller catalog.Caller, name string) (*Description, error) {
	entry, err := c.Resolve(ctx, caller, name)
	if err != nil {
		return nil, err
	}
	d := &Description{
		Name: entry.Name, Server: entry.Server, Tool: entry.Tool, Kind: entry.Kind, Description: entry.Description,
		Signature: schema.Signature(entry.Name, entry.InputSchema), InputSchema: entry.InputSchema, OutputSchema: entry.OutputSchema,
		ReadOnly: entry.ReadOnly, Destructive: entry.Destructive, NeedsApproval: c.Rule(caller, entry) == Ask,
		Notes: entry.Notes, AgentWritten: entry.AgentWritten, Meta: entry.Meta,
	}
	if len(d.InputSchema) == 0 {
		d.InputSchema = json.RawMessage(`{"type":"object"}`)
	}
	if text := c.sourceOf(entry).text; text != nil && !d.NeedsApproval {
		if d.Text, err = text(ctx, entry); err != nil {
			return nil, err
		}
	}
	if d.Related, err = c.related(ctx, caller, entry.Name); err != nil {
		return nil, err
	}
	d.Stats, err = c.StatsOf(ctx, entry.Name)
	return d, err
}

func (c *Crib) related(ctx context.Context, caller catalog.Caller, name string) ([]Relation, error) {
	const most = 30 // a hub has hundreds of edges; "toolcrib graph" shows them all
	snapshot, err := c.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	visible, related := c.Visible(caller), []Relation{}
	add := func(other, direction string, edge catalog.Edge) {
		if entry := snapshot.Entry(other); entry != nil && visible(entry) && len(related) < most {
			related = append(related, Relation{other, edge.Relation, direction, edge.Origin})
		}
	}
	for _, edge := range snapshot.From(name) {
		add(edge.To, "out", edge)
	}
	for _, edge := range snapshot.To(name) {
		add(edge.From, "in", edge)
	}
	return related, nil
}

// String says the same as the JSON form, tersely.
func (d *Description) String() string {
	var out strings.Builder
	line := func(label, text string) {
		if text != "" {
			fmt.Fprintf(&out, "%s%s\n", label, text)
		}
	}
	traits := string(d.Kind)
	for _, trait := range []struct {
		has  bool
		text string
	}{{d.ReadOnly, "read-only"}, {d.Destructive, "destructive"}, {d.NeedsApproval, "needs approval"}, {d.AgentWritten, "has text that an agent wrote"}} {
		if trait.has {
			traits += ", " + trait.text
		}
	}
	line("", d.Signature+" ["+traits+"]")
	line("", strings.TrimSpace(d.Description))
	line("Notes: ", d.Notes)
	line("Input: ", string(catalog.JSON(d.InputSchema)))
	if len(d.OutputSchema) > 0 {
		line("Output: ", string(catalog.JSON(d.OutputSchema)))
	}
	line("More: ", string(d.Meta))
	for _, r := range d.Related {
		if r.Direction == "out" {
			line("Related: ", fmt.Sprintf("this %s %s (%s)", r.Relation, r.Name, r.Origin))
		} else {
			line("Related: ", fmt.Sprintf("%s %s this (%s)", r.Name, r.Relation, r.Origin))
		}
	}
	if d.Stats.Calls > 0 {
		line("Use: ", fmt.Sprintf("%d calls, %d failed, %.1f ms on average", d.Stats.Calls, d.Stats.Failures, d.Stats.MeanMS))
	}
	line("\n", d.Text)
	return strings.TrimSuffix(out.String(), "\n")
}
