// Package pysig reads what a Python file says about how to call it: its
// docstring, a typed main(...) and its argparse calls. It never runs the file.
package pysig

import (
	"encoding/json"
	"slices"
	"strings"
)

// File is what a Python file declares.
type File struct {
	// Doc is the module's docstring, which starts on line DocLine, as written.
	Doc     string
	DocLine int
	// Main is the top-level function main, or nil.
	Main *Function
	// Parser is the file's use of argparse, or nil.
	Parser *Parser
}

// Param is one parameter.
type Param struct {
	Name        string
	Description string
	Type        Type
	// Default is nil where there is none, or where only a run could tell it.
	Default  json.RawMessage
	Required bool
}

// Type is a parameter's type, as JSON Schema. The zero Type takes any value.
type Type struct {
	Name   string            `json:"type,omitempty"`
	Format string            `json:"format,omitempty"`
	Items  *Type             `json:"items,omitempty"`
	Enum   []json.RawMessage `json:"enum,omitempty"`
	AnyOf  []Type            `json:"anyOf,omitempty"`
}

// module is a file's statements, with the top-level names that they may refer to.
type module struct {
	statements []statement
	constants  map[string]expr
	// enums holds the values of each Enum class.
	enums map[string][]expr
	// depth and steps bound the work on names that multiply each other.
	depth, steps int
}

// Read reads Python source with "\n" line ends. What it cannot follow it leaves out.
func Read(source string) File {
	m := &module{statements: statements(source), constants: map[string]expr{}, enums: map[string][]expr{}}
	m.collectNames()
	file := File{Main: m.main(), Parser: m.parser()}
	if file.Doc = m.docstring(0); file.Doc != "" {
		file.DocLine = m.statements[0].tokens[0].line
	}
	return file
}

func (m *module) enter() bool {
	const maxSteps = 20_000
	if m.depth >= maxDepth || m.steps >= maxSteps {
		return false
	}
	m.depth, m.steps = m.depth+1, m.steps+1
	return true
}

func (m *module) leave() { m.depth-- }

func (m *module) docstring(index int) string {
	if index >= len(m.statements) || m.statements[index].tokens[0].kind != stringToken {
		return ""
	}
	return m.text(m.statements[index].tokens)
}

func (m *module) collectNames() {
	enum := ""
	for _, s := range m.statements {
		target, value, assigns := expr(s.tokens).cut("=")
		target, _, _ = target.cut(":")
		assigns = assigns && len(target) == 1
		switch {
		case s.indented && assigns && enum != "":
			m.enums[enum] = append(m.enums[enum], value)
		case s.indented && !s.tokens[0].is("def"):
		case len(s.tokens) > 2 && s.tokens[0].is("class") && slices.ContainsFunc(s.tokens[2:], isEnumBase):
			enum = s.tokens[1].text
		default:
			if enum = ""; assigns {
				m.constants[target[0].text] = value
			}
		}
	}
}

func isEnumBase(t token) bool { return t.kind == nameToken && strings.HasSuffix(t.text, "Enum") }
