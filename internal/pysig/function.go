package pysig

import (
	"cmp"
	"slices"
	"strings"
)

// Function is a file's main.
type Function struct {
	// Doc is the docstring up to its section on parameters.
	Doc    string
	Params []Param
	// Open says that it takes **kwargs.
	Open bool
	// Typed says that it has an annotated parameter, and is not a
	// command-line entry point such as main(argv) or a click command.
	Typed bool
	// Used says that the file refers to it, and Unguarded that it does so
	// outside any block, so that merely loading the file would run it.
	Used, Unguarded bool
	// ReturnsStatus says that the file gives its result to sys.exit.
	ReturnsStatus bool
}

func (m *module) main() *Function {
	var f *Function
	for i, s := range m.statements {
		tokens := expr(s.tokens)
		if tokens[0].is("async") {
			tokens = tokens[1:]
		}
		if s.indented || len(tokens) < 3 || !tokens[0].is("def") || !tokens[1].is("main") {
			continue
		}
		inside, _, _ := tokens[2:].bracketed("(")
		f = m.function(inside.split(","), m.docstring(i+1))
		if i > 0 && isClickDecorator(m.statements[i-1].tokens) {
			f.Typed = false
		}
	}
	if f != nil {
		m.findUses(f)
	}
	return f
}

func isClickDecorator(tokens expr) bool {
	return len(tokens) > 1 && tokens[0].is("@") && tokens[1].is("click")
}

func (m *module) function(parameters []expr, doc string) *Function {
	f := &Function{}
	for _, parameter := range parameters {
		f.Open = f.Open || parameter[0].is("**")
		if parameter[0].kind != nameToken {
			continue
		}
		declared, initial, _ := parameter.cut("=")
		_, annotation, annotated := declared.cut(":")
		f.Params = append(f.Params, m.param(parameter[0].text, annotation, initial))
		f.Typed = f.Typed || annotated && parameter[0].text != "argv"
	}
	f.Doc = describeParams(doc, f.Params)
	return f
}

func (m *module) param(name string, annotation, initial expr) Param {
	p := Param{Name: name}
	p.Type, p.Description = m.annotation(annotation)
	if inner, help, ok := m.marker(initial); ok {
		initial, p.Description = inner, cmp.Or(help, p.Description)
	}
	p.Required, p.Default = len(initial) == 0, m.literal(initial)
	if string(p.Default) == "null" {
		p.Default, p.Type = nil, p.Type.withoutNull()
	}
	if len(annotation) == 0 {
		p.Type.Name = TypeOf(p.Default)
	}
	return p
}

// marker reads typer's Option(...) and Argument(...), and pydantic's Field(...).
func (m *module) marker(e expr) (initial expr, help string, ok bool) {
	name, rest := e.head()
	c, called := rest.arguments()
	if !called || name != "Option" && name != "Argument" && name != "Field" {
		return nil, "", false
	}
	if initial = c.keywords["default"]; len(c.positional) > 0 && !c.positional[0][0].is(".") {
		initial = c.positional[0]
	}
	return initial, m.text(c.keywords["help"]) + m.text(c.keywords["description"]), true
}

func (m *module) findUses(f *Function) {
	for _, s := range m.statements {
		at := slices.IndexFunc(s.tokens, func(t token) bool { return t.is("main") })
		if at < 0 || at > 0 && (s.tokens[at-1].is("def") || s.tokens[at-1].is(".")) {
			continue
		}
		f.Used = true
		f.Unguarded = f.Unguarded || !s.indented && !s.tokens[0].is("if")
		f.ReturnsStatus = f.ReturnsStatus || at > 1 && (s.tokens[at-2].is("exit") || s.tokens[at-2].is("SystemExit"))
	}
}

// describeParams fills descriptions from a docstring in Google's, Sphinx's or
// NumPy's style, and gives the text before them.
func describeParams(doc string, params []Param) string {
	var summary []string
	var current *Param
	inSections, paramIndent := false, 0
	for line := range strings.SplitSeq(doc, "\n") {
		text := strings.TrimSpace(line)
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		inSections = inSections || startsSection(text)
		if !inSections {
			summary = append(summary, text)
			continue
		}
		if current != nil && indent > paramIndent {
			current.Description = strings.TrimSpace(current.Description + " " + text)
			continue
		}
		label, description, _ := strings.Cut(strings.TrimPrefix(text, ":param "), ":")
		if strings.HasSuffix(label, " ") {
			description = "" // NumPy gives the type here, and the text below
		}
		label, _, _ = strings.Cut(label, "(")
		label = strings.TrimSpace(label)
		label = label[strings.LastIndexByte(label, ' ')+1:]
		current = nil
		if at := slices.IndexFunc(params, func(p Param) bool { return p.Name == label && p.Description == "" }); at >= 0 {
			current, paramIndent = &params[at], indent
			current.Description = strings.TrimSpace(description)
		}
	}
	return strings.TrimSpace(strings.Join(summary, "\n"))
}

func startsSection(line string) bool {
	switch strings.TrimSuffix(line, ":") {
	case "Args", "Arguments", "Parameters", "Params":
		return true
	}
	return strings.HasPrefix(line, ":param ")
}
