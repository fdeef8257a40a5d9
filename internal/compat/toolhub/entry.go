package toolhub

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
	"toolcrib/internal/schema"
	"toolcrib/internal/wire"
)

// Tool Box's types of entry.
const (
	typeServer   = "MCP_Server"
	typeTemplate = "MCP_Server_Template"
	typeSkill    = "Skill"
	typeTool     = "Tool"
	typeCommand  = "Command"
)

// entry is an entry as Tool Box shows it, with our kind and signature added.
type entry struct {
	Name          string          `json:"name"`
	Type          string          `json:"type"`
	Description   string          `json:"description"`
	Similarity    *float64        `json:"similarity,omitempty"`
	MCPCli        json.RawMessage `json:"mcpCli,omitempty"`
	SkillMeta     json.RawMessage `json:"skillMeta,omitempty"`
	Instances     json.RawMessage `json:"instances,omitempty"`
	MCPCliPattern json.RawMessage `json:"mcpCliPattern,omitempty"`
	Notes         string          `json:"notes,omitempty"`
	Signature     string          `json:"signature,omitempty"`
	Metadata      metadata        `json:"metadata"`

	of *catalog.Entry
}

type metadata struct {
	Source       string       `json:"source"`
	RelationFrom string       `json:"relationFrom,omitempty"`
	RelationType string       `json:"relationType,omitempty"`
	Kind         catalog.Kind `json:"kind"`
	AgentWritten bool         `json:"agentWritten,omitempty"`
}

func entryOf(e *catalog.Entry) entry {
	meta := wire.AsObject(e.Meta)
	shown := entry{
		Name: e.GivenName(), Type: typeOf(e), Description: e.Description, Notes: e.Notes, of: e,
		MCPCli: meta.Get("mcpCli"), SkillMeta: meta.Get("skillMeta"), Instances: meta.Get("instances"), MCPCliPattern: meta.Get("mcpCliPattern"),
		Metadata: metadata{Source: "vector-search", Kind: e.Kind, AgentWritten: e.AgentWritten},
	}
	if e.Kind.Acts() {
		shown.Signature = schema.Signature(e.Name, e.InputSchema)
	}
	return shown
}

func typeOf(e *catalog.Entry) string {
	switch e.Kind {
	case catalog.KindRegistered:
		return knownType(gjson.GetBytes(e.Meta, "type").Str)
	case catalog.KindSkill, catalog.KindNote:
		return typeSkill
	case catalog.KindCommand, catalog.KindPrompt:
		return typeCommand
	}
	return typeTool
}

func knownType(name string) string {
	spelled := strings.NewReplacer("-", "_", " ", "_").Replace(strings.TrimSpace(name))
	for _, known := range []string{typeServer, typeTemplate, typeSkill, typeCommand} {
		if strings.EqualFold(spelled, known) {
			return known
		}
	}
	return typeTool
}

// record is an entry as Tool Box stores it.
type record struct {
	name, description string
	// meta holds "type", and any of "mcpCli", "skillMeta" and the like.
	meta wire.Object
	// keywords are more than those in meta.
	keywords []string
}

func (r record) registration() catalog.Registration {
	keywords := r.keywords
	for _, found := range gjson.GetManyBytes(r.meta.JSON(),
		"skillMeta.keywords", "skillMeta.summary", "skillMeta.when", "mcpCli.tools.#.name", "instances.#.name", "instances.#.alias", "usagePatterns.#.task") {
		keywords = append(keywords, texts(found)...)
	}
	return catalog.Registration{
		Name: r.name, Description: r.description, Keywords: keywords, Meta: r.meta.JSON(),
		Owns: []string{"type", "mcpCli", "skillMeta", "instances", "mcpCliPattern", graphText},
	}
}

// skillEdges gives the edges that a skill's relatedTo stands for.
func skillEdges(name string, meta json.RawMessage) []catalog.Edge {
	var edges []catalog.Edge
	for _, related := range texts(gjson.GetBytes(meta, "skillMeta.relatedTo")) {
		edges = append(edges, catalog.Edge{From: related, To: name, Relation: catalog.BenefitsFrom})
	}
	return edges
}

// texts gives a string, or a list's strings, less the blank ones.
func texts(value gjson.Result) []string {
	var all []string
	for _, item := range value.Array() {
		if text := strings.TrimSpace(item.Str); text != "" {
			all = append(all, text)
		}
	}
	return all
}
