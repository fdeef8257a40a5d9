package draw

import (
	"fmt"
	"testing"

	"toolcrib/internal/catalog"
)

func checkBoxes(t *testing.T, d Diagram) {
	t.Helper()
	for i, a := range d.Boxes {
		if a.X < 0 || a.Y < 0 || a.X+boxWidth > d.Width || a.Y+boxHeight > d.Height {
			t.Errorf("%+v is outside the picture", a)
		}
		for _, b := range d.Boxes[:i] {
			if max(a.X-b.X, b.X-a.X) < boxWidth && max(a.Y-b.Y, b.Y-a.Y) < boxHeight {
				t.Errorf("%+v covers %+v", a, b)
			}
		}
	}
}

func TestAHubOfALargeGraphStaysReadable(t *testing.T) {
	const size = 4000
	var listing catalog.Listing
	name := func(i int) string { return fmt.Sprint("tool", i%size) }
	for i := range size {
		listing.Entries = append(listing.Entries, catalog.Entry{Name: name(i), Tool: name(i), Kind: catalog.KindRegistered})
		for step := range i % 7 {
			listing.Edges = append(listing.Edges, catalog.Edge{From: name(i), To: name(i + step + 1), Relation: catalog.WorksWith, Origin: catalog.Declared})
		}
		if i != 6 {
			listing.Edges = append(listing.Edges, catalog.Edge{From: name(i), To: name(6), Relation: catalog.Requires, Origin: catalog.Declared})
		}
	}
	d := Neighbourhood(catalog.NewSnapshot(listing), name(6), 2, func(catalog.Edge) bool { return true })
	checkBoxes(t, d)
	if len(d.Boxes) < 40 || len(d.Boxes) > 150 || len(d.Arrows) != len(d.Boxes)-1 {
		t.Errorf("%d boxes and %d arrows", len(d.Boxes), len(d.Arrows))
	}
}

func TestParallelStepsStandSideBySide(t *testing.T) {
	d := Chain([]byte(`[{"tool":"a"},{"tool":"b"},{"tool":"c","parallel":true},{"tool":"d","for_each":"."}]`))
	checkBoxes(t, d)
	if d.Boxes[1].Y != d.Boxes[2].Y || len(d.Arrows) != 4 || d.Boxes[3].Note != "step 4 · for each" {
		t.Errorf("got %+v", d)
	}
}

func TestBarsAreToScale(t *testing.T) {
	chart := Bars([][]float64{{350, 100}, {0, 0}})
	if chart.Top != 400 || chart.Columns[0].Bars[1] != (Bar{75, 25}) || chart.Columns[1].Bars[0].Height != 0 {
		t.Errorf("got %+v", chart)
	}
}

func TestADeclaredEdgeIsDrawnAmongManyGuesses(t *testing.T) {
	listing := catalog.Listing{Entries: []catalog.Entry{{Name: "hub"}, {Name: "zebra"}}}
	for i := range 3 * mostBranches {
		listing.Edges = append(listing.Edges, catalog.Edge{From: "hub", To: fmt.Sprint("guess", i), Relation: catalog.OutputsTo, Origin: catalog.Inferred})
	}
	listing.Edges = append(listing.Edges, catalog.Edge{From: "hub", To: "zebra", Relation: catalog.WorksWith, Origin: catalog.Declared})
	if d := Neighbourhood(catalog.NewSnapshot(listing), "hub", 1, func(catalog.Edge) bool { return true }); d.Boxes[1].Name != "zebra" {
		t.Errorf("the first neighbour is %s", d.Boxes[1].Name)
	}
}
