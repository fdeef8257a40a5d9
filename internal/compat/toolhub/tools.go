// Package toolhub speaks the tools of Tool Box, and reads its files. It
// translates: the catalog, the search and the graph are toolcrib's own.
package toolhub

import (
	"encoding/json"

	"toolcrib/internal/catalog"
	"toolcrib/internal/crib"
)

type adapter struct{ *crib.Crib }

const (
	queryProperty  = `"query":{"type":"string","minLength":2,"maxLength":500,"description":"The task, in plain words"}`
	formatProperty = `"response_format":{"type":"string","enum":["json","markdown"],"default":"json"}`
	textList       = `{"type":"array","items":{"type":"string"}}`
	entryTypes     = `"MCP_Server","Skill","Tool","Command"`

	searchProperties = queryProperty + `,"limit":{"type":"integer","minimum":1,"maximum":50,"default":10},` +
		`"include_graph":{"type":"boolean","default":true,"description":"Add the entries that the hits are related to"},` + formatProperty
	expandProperties = `"tool_name":{"type":"string","minLength":1},"depth":{"type":"integer","minimum":1,"maximum":4,"default":2},` +
		`"relation_types":` + textList + `,` + formatProperty
	clusterProperties  = queryProperty + `,"include_context":{"type":"boolean","default":true,"description":"Add usage patterns and examples"},` + formatProperty
	registerProperties = `"name":{"type":"string","minLength":1},"description":{"type":"string","minLength":10,"description":"What search matches"},` +
		`"type":{"type":"string","enum":[` + entryTypes + `],"default":"MCP_Server"},` +
		`"mcpCli":{"type":"object","properties":{"quickStart":{"type":"string"},"examples":` + textList + `,"tools":{"type":"array","items":{"type":"object",` +
		`"properties":{"name":{"type":"string"},"description":{"type":"string"},"params":` + textList + `},"required":["name"]}}},"required":["quickStart","examples"]},` +
		`"skillMeta":{"type":"object","properties":{"summary":{"type":"string"},"when":{"type":"string"},"tokenSize":{"type":["number","string"]},` +
		`"keywords":` + textList + `,"relatedTo":` + textList + `},"required":["summary","when"]}`
	listProperties = `"type_filter":{"type":"string","enum":[` + entryTypes + `,"all"],"default":"all"},` +
		`"limit":{"type":"integer","minimum":1,"maximum":100,"default":20},"offset":{"type":"integer","minimum":0,"default":0}`
)

// Tools gives Tool Box's tools for its registry. Those for chains are in package chainer.
func Tools(c *crib.Crib) []crib.Tool {
	a := adapter{c}
	return []crib.Tool{
		reading(tool("search", "Search the catalog by meaning, and add the entries that the hits depend on.",
			searchProperties, `"query"`, crib.Typed(a.search))),
		reading(tool("expand", "List the entries that one entry depends on or works with, from the knowledge graph.",
			expandProperties, `"tool_name"`, crib.Typed(a.expand))),
		reading(tool("cluster", "Get all that a task needs in one answer: the best entries, their dependencies and related skills.",
			clusterProperties, `"query"`, crib.Typed(a.cluster))),
		tool("register", "Register a described-only entry in the catalog, or update one. Given the name of a real tool or skill, it adds notes to that.",
			registerProperties, `"name","description"`, crib.Typed(a.register)),
		destructive(tool("delete", "Delete a registered entry from the catalog. An entry from a server or a file is only hidden from search.",
			`"tool_id":{"type":"string","minLength":1}`, `"tool_id"`, crib.Typed(a.remove))),
		reading(tool("list", "List the catalog's entries, a page at a time.", listProperties, "", crib.Typed(a.list))),
		reading(tool("discover", "Read the config again, connect to its servers, and list their tools with schemas.", "", "", a.discover)),
		reading(tool("chainable", "List the names of the tools that a chain can call.", "", "", a.chainable)),
		reading(tool("health", "Report the state of the search index and the knowledge graph.", "", "", a.health)),
	}
}

func tool(name, description, properties, required string, run crib.Runner) crib.Tool {
	if required != "" {
		required = `,"required":[` + required + `]`
	}
	return crib.Tool{Toolset: "toolhub", Run: run, Entry: catalog.Entry{
		Name: "toolhub_" + name, Description: description,
		InputSchema: json.RawMessage(`{"type":"object","properties":{` + properties + `}` + required + `,"additionalProperties":false}`),
	}}
}

// reading marks a tool that only reads the catalog, as the core tools do better.
func reading(t crib.Tool) crib.Tool {
	t.ReadOnly, t.Conduit, t.Unsearchable = true, true, true
	return t
}

func destructive(t crib.Tool) crib.Tool {
	t.Destructive = true
	return t
}
