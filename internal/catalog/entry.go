// Package catalog is the vocabulary that every other package shares: entries,
// the edges between them, calls and their results. It imports nothing of ours.
package catalog

import "encoding/json"

// Kind says what sort of thing an entry is. The values appear in answers.
type Kind string

// The kinds of entry.
const (
	KindTool       Kind = "tool" // an upstream server's tool
	KindResource   Kind = "resource"
	KindPrompt     Kind = "prompt"
	KindScript     Kind = "script"
	KindSkill      Kind = "skill"
	KindCommand    Kind = "command"
	KindNote       Kind = "note"
	KindAuthored   Kind = "authored"
	KindChain      Kind = "chain"
	KindRegistered Kind = "registered" // described only: nothing runs
	KindManagement Kind = "management" // toolcrib's own
)

// Kinds lists every kind, for filters and error messages.
var Kinds = []Kind{
	KindTool, KindResource, KindPrompt, KindScript, KindSkill, KindCommand,
	KindNote, KindAuthored, KindChain, KindRegistered, KindManagement,
}

// Acts reports whether calling this kind does work, as against reading a text
// or managing toolcrib.
func (k Kind) Acts() bool {
	return k == KindTool || k == KindScript || k == KindAuthored || k == KindChain
}

// Entry is one thing that an agent can find. Once it is in a Snapshot it is
// shared between goroutines and must not be changed.
type Entry struct {
	// Name is unique and accepted by every client; see Name.
	Name string
	// Server and Tool are the names as their source spells them. Server is
	// empty for management tools and for registrations.
	Server, Tool string
	Kind         Kind
	Title        string
	Description  string

	InputSchema  json.RawMessage
	OutputSchema json.RawMessage
	// Definition is an upstream's own JSON for the entry, byte for byte.
	Definition json.RawMessage

	ReadOnly    bool
	Destructive bool
	// Conduit marks a management tool that only reads the catalog or passes
	// calls to the door. Blanket rules ("*", the policy's default, a token's
	// patterns) apply to what it reaches and not to the conduit itself.
	Conduit bool
	// Unsearchable entries can be called and listed but are never a hit.
	Unsearchable bool

	// Keywords are more phrases that search should match.
	Keywords []string
	// Notes is text that was added to an entry with a source of its own.
	Notes string
	// AgentWritten says that Notes, or a registration's description, came
	// over MCP and no person reviewed it.
	AgentWritten bool
	// Meta holds a registration's extra fields as one JSON object.
	Meta json.RawMessage

	// Ref is how the entry's source finds it again: a path, a URI or an id.
	Ref string
}

// Listing is what one source adds to the catalog.
type Listing struct {
	Entries []Entry
	Edges   []Edge
	Faults  []Fault
}

// Fault is something wrong that a person can mend. It harms only its subject.
type Fault struct {
	// Subject is a server's name, or a file with its line ("a.sh:3").
	Subject string `json:"subject"`
	Cause   string `json:"cause"`
	Hint    string `json:"hint,omitempty"`
}

// DefinitionBytes is the size of what a model reads of a listed tool.
func (e *Entry) DefinitionBytes() int { return len(e.Name) + len(e.Description) + len(e.InputSchema) }

// Tokens estimates a text's tokens at four bytes each; every model counts them differently.
func Tokens(bytes int) int { return (bytes + 3) / 4 }
