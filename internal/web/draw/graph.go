package draw

import (
	"fmt"
	"slices"
	"strings"

	"toolcrib/internal/catalog"
)

// However large the graph, a picture has at most this many branches on each side, and twigs on each branch.
const (
	mostBranches = 14
	mostTwigs    = 3
)

// Neighbourhood draws the edges that reach root on its left, and those that
// leave it on its right, to a depth of one or two. Each edge gets a box of its
// own, so that no lines cross and each box can name its relation.
func Neighbourhood(s *catalog.Snapshot, root string, depth int, keep func(catalog.Edge) bool) Diagram {
	var d Diagram
	d.add(Box{Name: root, Label: root, Note: kindOf(s, root), Class: "root"})
	for _, outward := range []bool{false, true} {
		side := side{Diagram: &d, snapshot: s, keep: keep, outward: outward, depth: depth}
		first := len(d.Boxes)
		side.branch(0, 1, mostBranches)
		for i := first; i < len(d.Boxes); i++ {
			d.Boxes[i].Y -= (side.rows - 1) * rowHeight / 2
		}
	}
	d.frame()
	for i, arrow := range d.Arrows {
		from, to := d.Boxes[arrow.From], d.Boxes[arrow.To]
		x1, y1, x2, y2 := from.X+boxWidth, from.Y+boxHeight/2, to.X, to.Y+boxHeight/2
		d.Arrows[i].Path = curve(x1, y1, (x1+x2)/2, y1, (x1+x2)/2-8, y2, x2, y2)
	}
	return d
}

const (
	rowHeight   = boxHeight + 10
	columnWidth = boxWidth + 48
)

// side is the tree on one side of the root.
type side struct {
	*Diagram
	snapshot *catalog.Snapshot
	keep     func(catalog.Edge) bool
	outward  bool
	depth    int
	// rows counts the leaves so far.
	rows int
}

// branch adds the neighbours of a box, and gives the height midway between them.
func (s *side) branch(parent, level, most int) (y int, added bool) {
	edges, x := s.snapshot.To(s.Boxes[parent].Name), -level*columnWidth
	if s.outward {
		edges, x = s.snapshot.From(s.Boxes[parent].Name), -x
	}
	edges = slices.DeleteFunc(slices.Clone(edges), func(e catalog.Edge) bool {
		return !s.keep(e) || level > 1 && s.far(e) == s.Boxes[0].Name
	})
	slices.SortStableFunc(edges, ByOrigin)
	var heights []int
	for i, edge := range edges[:min(len(edges), most+1)] {
		box := Box{X: x, Name: s.far(edge), Label: s.far(edge), Note: strings.ToLower(strings.ReplaceAll(edge.Relation, "_", " "))}
		class := RelationClass(edge.Relation) + " " + string(edge.Origin)
		if box.Class = class; s.snapshot.Entry(box.Name) == nil {
			box.Class += " missing"
		}
		summary := i == most && len(edges) > most+1
		if summary {
			box, class = Box{X: x, Label: fmt.Sprintf("%d more", len(edges)-most), Note: "not drawn", Class: "missing"}, "other inferred"
		}
		child := s.add(box)
		hasTwigs := false
		if level < s.depth && !summary {
			box.Y, hasTwigs = s.branch(child, level+1, mostTwigs)
		}
		if !hasTwigs {
			box.Y, s.rows = s.rows*rowHeight, s.rows+1
		}
		s.Boxes[child].Y, heights = box.Y, append(heights, box.Y)
		arrow := Arrow{From: child, To: parent, Class: class}
		if s.outward {
			arrow.From, arrow.To = parent, child
		}
		s.Arrows = append(s.Arrows, arrow)
	}
	if len(heights) == 0 {
		return 0, false
	}
	return (heights[0] + heights[len(heights)-1]) / 2, true
}

// ByOrigin puts what was declared, and then what was learned, before the guesses that a hub has dozens of.
func ByOrigin(a, b catalog.Edge) int {
	order := []catalog.Origin{catalog.Declared, catalog.Learned, catalog.Inferred}
	return slices.Index(order, a.Origin) - slices.Index(order, b.Origin)
}

func (s *side) far(edge catalog.Edge) string {
	if s.outward {
		return edge.To
	}
	return edge.From
}

func kindOf(s *catalog.Snapshot, name string) string {
	if entry := s.Entry(name); entry != nil {
		return string(entry.Kind)
	}
	return "not in the catalog"
}

// Relations lists the relations that have a colour of their own.
func Relations() []string {
	return []string{catalog.Requires, catalog.OutputsTo, catalog.WorksWith, catalog.ExecutableVia, catalog.BenefitsFrom}
}

// RelationClass is the CSS class that colours a relation.
func RelationClass(relation string) string {
	if slices.Contains(Relations(), relation) {
		return strings.ToLower(relation)
	}
	return "other"
}
