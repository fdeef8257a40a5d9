package draw

import (
	"math"
	"slices"
)

// Chart is bars over time. Its coordinates are percentages, so that it takes
// any width while its text keeps its size.
type Chart struct {
	// Top is the value at the upper edge.
	Top     float64
	Columns []Column
}

// Column is one period. Its bars all stand on the axis, the later in front.
type Column struct {
	X, Width float64
	Bars     []Bar
}

// Bar is one value.
type Bar struct{ Y, Height float64 }

// Bars lays out one column for each row of values.
func Bars(rows [][]float64) Chart {
	const filled, lowest = 0.74, 1.2 // the lowest bar that the eye can find
	var chart Chart
	for _, row := range rows {
		chart.Top = max(chart.Top, slices.Max(row))
	}
	chart.Top = roundUp(chart.Top)
	slot := 100 / float64(len(rows))
	for i, row := range rows {
		column := Column{X: hundredths((float64(i) + (1-filled)/2) * slot), Width: hundredths(filled * slot)}
		for _, value := range row {
			var height float64
			if value > 0 {
				height = hundredths(max(lowest, 100*value/chart.Top))
			}
			column.Bars = append(column.Bars, Bar{hundredths(100 - height), height})
		}
		chart.Columns = append(chart.Columns, column)
	}
	return chart
}

// roundUp gives a round number whose half is whole.
func roundUp(value float64) float64 {
	for power := 1.0; ; power *= 10 {
		for _, step := range []float64{2, 4, 6, 10} {
			if step*power >= value {
				return step * power
			}
		}
	}
}

func hundredths(value float64) float64 { return math.Round(value*100) / 100 }
