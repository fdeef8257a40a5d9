package draw

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// Chain draws a chain's steps from the top down, with parallel ones side by side.
func Chain(steps []byte) Diagram {
	const across, down = boxWidth + 16, boxHeight + 34
	var d Diagram
	var stages [][]int
	for i, step := range gjson.ParseBytes(steps).Array() {
		if i == 0 || !step.Get("parallel").Bool() {
			stages = append(stages, nil)
		}
		tool, last := step.Get("tool").Str, len(stages)-1
		stages[last] = append(stages[last], d.add(Box{Y: last * down, Name: tool, Label: tool, Note: stepNote(i, step)}))
	}
	for _, stage := range stages {
		for place, box := range stage {
			d.Boxes[box].X = place*across - (len(stage)-1)*across/2
		}
	}
	d.frame()
	for i := 1; i < len(stages); i++ {
		for _, from := range stages[i-1] {
			for _, to := range stages[i] {
				x1, y1, x2, y2 := d.Boxes[from].X+boxWidth/2, d.Boxes[from].Y+boxHeight, d.Boxes[to].X+boxWidth/2, d.Boxes[to].Y
				d.Arrows = append(d.Arrows, Arrow{Path: curve(x1, y1, x1, y1+20, x2, y2-28, x2, y2), Class: "other", From: from, To: to})
			}
		}
	}
	return d
}

func stepNote(position int, step gjson.Result) string {
	parts := []string{fmt.Sprint("step ", position+1)}
	if id := step.Get("id").Str; id != "" {
		parts[0] = id
	}
	if step.Get("if").Exists() {
		parts = append(parts, "if")
	}
	if step.Get("for_each").Exists() {
		parts = append(parts, "for each")
	}
	if transform := step.Get("transform").Str; transform != "" {
		parts = append(parts, transform)
	}
	return strings.Join(parts, " · ")
}
