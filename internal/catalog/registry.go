package catalog

import "encoding/json"

// Registration describes something that toolcrib does not run. If its name
// means an entry with a source of its own, it is notes on that entry instead.
type Registration struct {
	Server       string          `json:"server,omitempty"`
	Name         string          `json:"name"`
	Description  string          `json:"description"`
	InputSchema  json.RawMessage `json:"inputSchema,omitempty"`
	OutputSchema json.RawMessage `json:"outputSchema,omitempty"`
	Keywords     []string        `json:"keywords,omitempty"`
	// Meta is one JSON object of any other fields.
	Meta         json.RawMessage `json:"meta,omitempty"`
	AgentWritten bool            `json:"agentWritten,omitempty"`
	// NotesOnly keeps it out of the catalog while the entry that it is about is gone.
	NotesOnly bool `json:"notesOnly,omitempty"`
	// Owns, if set, names the fields of Meta that it replaces. An earlier registration's others stay.
	Owns []string `json:"-"`
}

// Registry is what people and agents have added to the catalog, or taken out of it.
type Registry struct {
	Registrations []Registration `json:"registrations,omitempty"`
	// Hidden names the entries that search leaves out.
	Hidden []string `json:"hidden,omitempty"`
	// Edges are in the order of declaration.
	Edges []Edge `json:"edges,omitempty"`
	// Struck are edges that were removed although a file or an inference gives them.
	Struck []Edge `json:"struck,omitempty"`
}

// GivenName is the name that a registration was made under, which always
// resolves, and any other entry's Name.
func (e *Entry) GivenName() string {
	if e.Kind == KindRegistered {
		return e.Spelled()
	}
	return e.Name
}
