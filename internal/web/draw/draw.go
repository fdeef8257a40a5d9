// Package draw lays out the admin UI's pictures: charts, the graph around an
// entry, and chains. It gives coordinates; templates turn them into SVG.
package draw

import (
	"fmt"
	"strings"

	"toolcrib/internal/catalog"
)

// The size of a box, in pixels, and the columns of text that fit into one.
const (
	boxWidth   = 208
	boxHeight  = 46
	boxColumns = 25
)

// Box is a labelled rectangle. X and Y are its top left corner.
type Box struct {
	X, Y int
	// Name is the entry that the box stands for, if any.
	Name        string
	Label, Note string
	// Class is for the style sheet.
	Class string
}

// Arrow is an SVG path from one box to another.
type Arrow struct {
	Path, Class string
	// From and To are the numbers of its boxes.
	From, To int
}

// Diagram is boxes joined by arrows.
type Diagram struct {
	Width, Height int
	Boxes         []Box
	Arrows        []Arrow
}

func (d *Diagram) add(box Box) int {
	d.Boxes = append(d.Boxes, box)
	return len(d.Boxes) - 1
}

// frame moves the boxes into view, with room for focus rings. Arrows come after it.
func (d *Diagram) frame() {
	const margin = 6
	left, top := 0, 0
	for i, box := range d.Boxes {
		if i == 0 {
			left, top = box.X, box.Y
		}
		left, top = min(left, box.X), min(top, box.Y)
	}
	for i := range d.Boxes {
		box := &d.Boxes[i]
		box.X, box.Y = box.X-left+margin, box.Y-top+margin
		d.Width, d.Height = max(d.Width, box.X+boxWidth+margin), max(d.Height, box.Y+boxHeight+margin)
	}
}

func curve(x1, y1, x2, y2, x3, y3, x4, y4 int) string {
	return fmt.Sprintf("M%d %dC%d %d %d %d %d %d", x1, y1, x2, y2, x3, y3, x4, y4)
}

// Fit shortens a label to a box's width. It keeps the tool's part of a name
// whole if it can, and else cuts the middle, since like names differ at the end.
func Fit(label string) string {
	const firstWide = 0x1100
	runes, columns := []rune(label), boxColumns
	for _, r := range runes {
		if r >= firstWide {
			columns = boxColumns * 3 / 5
		}
	}
	if len(runes) <= columns {
		return label
	}
	head := columns / 3
	if _, tool, found := strings.Cut(label, catalog.Separator); found && len(tool) < columns {
		head = max(0, columns-len(catalog.Separator+tool)-1)
	}
	return string(runes[:head]) + "…" + string(runes[len(runes)-(columns-head-1):])
}
