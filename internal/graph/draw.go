package graph

import (
	"fmt"
	"slices"
	"strings"

	"toolcrib/internal/catalog"
)

// maxIndent keeps a long chain of edges from running off the screen.
const maxIndent = 12

type tree struct {
	View
	out   strings.Builder
	from  map[string][]catalog.Edge
	drawn map[string]bool
}

// Tree draws the view as indented text. Each entry's edges are drawn once.
func (v View) Tree() string {
	t := tree{View: v, from: map[string][]catalog.Edge{}, drawn: map[string]bool{}}
	reached := map[string]bool{}
	for _, edge := range v.Edges {
		t.from[edge.From], reached[edge.To] = append(t.from[edge.From], edge), true
	}
	names, _ := v.nodes()
	unreached := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return reached[name] && name != v.Root })
	for _, name := range append(unreached, names...) {
		if !t.drawn[name] && (len(t.from[name]) > 0 || name == v.Root) {
			t.out.WriteString(v.label(name) + "\n")
			t.branches(name, "", 0)
		}
	}
	return t.out.String()
}

func (t *tree) branches(name, indent string, depth int) {
	t.drawn[name] = true
	for i, edge := range t.from[name] {
		branch, below := "├─ ", "│  "
		if i == len(t.from[name])-1 {
			branch, below = "└─ ", "   "
		}
		t.out.WriteString(indent + branch + oneLine(edge.Relation) + " " + t.label(edge.To) + remark(edge) + "\n")
		if !t.drawn[edge.To] && depth < maxIndent {
			t.branches(edge.To, indent+below, depth+1)
		}
	}
}

func remark(edge catalog.Edge) string {
	switch {
	case edge.Origin == catalog.Declared:
		return ""
	case edge.Field != "" && edge.Param != "":
		return fmt.Sprintf(" (%s: %s → %s)", edge.Origin, oneLine(edge.Field), oneLine(edge.Param))
	}
	return fmt.Sprintf(" (%s)", edge.Origin)
}

func (v View) label(name string) string {
	if _, missing := slices.BinarySearch(v.Missing, name); missing {
		return oneLine(name) + " (not in the catalog)"
	}
	// A rewritten name may keep nothing of the original, which resolves as well.
	if entry := v.of.Entry(name); entry != nil {
		name = entry.Spelled()
	}
	return oneLine(name)
}

func oneLine(text string) string { return strings.Join(strings.Fields(catalog.Visible(text)), " ") }

// Mermaid draws the view as a flowchart. Edges that nobody declared are dotted.
func (v View) Mermaid() string {
	escape := strings.NewReplacer("#", "#35;", `"`, "#34;", "<", "#60;", ">", "#62;", "&", "#38;", "|", "#124;", "`", "#96;", "%", "#37;")
	var out strings.Builder
	out.WriteString("flowchart LR\n")
	names, number := v.nodes()
	for i, name := range names {
		fmt.Fprintf(&out, "  n%d[\"%s\"]\n", i, escape.Replace(v.label(name)))
	}
	for _, edge := range v.Edges {
		arrow := "-.->"
		if edge.Origin == catalog.Declared {
			arrow = "-->"
		}
		fmt.Fprintf(&out, "  n%d %s|\"%s\"| n%d\n", number[edge.From], arrow, escape.Replace(oneLine(edge.Relation)), number[edge.To])
	}
	return out.String()
}

// DOT draws the view for Graphviz. Edges that nobody declared are dashed.
func (v View) DOT() string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")
	var out strings.Builder
	out.WriteString("digraph toolcrib {\n  rankdir=LR;\n  node [shape=box];\n")
	names, number := v.nodes()
	for i, name := range names {
		fmt.Fprintf(&out, "  n%d [label=\"%s\"];\n", i, escape.Replace(v.label(name)))
	}
	for _, edge := range v.Edges {
		style := ", style=dashed"
		if edge.Origin == catalog.Declared {
			style = ""
		}
		fmt.Fprintf(&out, "  n%d -> n%d [label=\"%s\"%s];\n", number[edge.From], number[edge.To], escape.Replace(oneLine(edge.Relation)), style)
	}
	return out.String() + "}\n"
}
