package main

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// quantity is a measured amount. Less is always better.
type quantity struct {
	value float64
	unit  string
}

func milliseconds(d time.Duration) quantity { return quantity{d.Seconds() * 1000, "ms"} }
func seconds(d time.Duration) quantity      { return quantity{d.Seconds(), "s"} }
func megabytes(bytes int) quantity          { return quantity{float64(bytes) / 1e6, "MB"} }

// String rounds to three significant digits.
func (q quantity) String() string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(q.value, 'g', 3, 64), 64)
	return strings.TrimSpace(strconv.FormatFloat(rounded, 'f', -1, 64) + " " + q.unit)
}

// noTarget is the limit of a figure that is only for information.
const noTarget = -1

// figure is a row of the report.
type figure struct {
	what string
	ours quantity
	// peer is what ours is held against, or "".
	peer   string
	theirs quantity
	// limit is the most for the ratio, or without a peer for ours itself.
	limit float64
}

func (f figure) judged() quantity {
	if f.peer == "" {
		return f.ours
	}
	return quantity{value: f.ours.value / f.theirs.value}
}

func (f figure) missed() bool { return f.limit != noTarget && !(f.judged().value <= f.limit) }

type report []figure

func (r *report) alone(what string, ours quantity, limit float64) {
	*r = append(*r, figure{what: what, ours: ours, limit: limit})
}

func (r *report) beside(what string, ours quantity, peer string, theirs quantity, limit float64) {
	*r = append(*r, figure{what, ours, peer, theirs, limit})
}

func (r report) missed() (count int) {
	for _, f := range r {
		if f.missed() {
			count++
		}
	}
	return count
}

// String is a Markdown table.
func (r report) String() string {
	var table strings.Builder
	table.WriteString("| Work | toolcrib | Beside | Ratio | Target |\n|---|--:|---|--:|---|\n")
	for _, f := range r {
		var beside, ratio, target string
		if f.peer != "" {
			beside, ratio = f.peer+": "+f.theirs.String(), f.judged().String()
		}
		if f.limit != noTarget {
			target = "≤ " + quantity{f.limit, f.judged().unit}.String()
		}
		if f.missed() {
			target += ", **missed**"
		}
		fmt.Fprintf(&table, "| %s | %s | %s | %s | %s |\n", f.what, f.ours, beside, ratio, target)
	}
	return table.String()
}
