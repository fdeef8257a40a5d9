package toolselect

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/crib"
	"toolcrib/internal/registry"
	"toolcrib/internal/store"
)

// isLog looks at a file's first lines.
func isLog(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 64<<10)) // what cannot be read is not recognised
	return slices.ContainsFunc(strings.SplitN(string(config.DecodeText(start)), "\n", 10), func(line string) bool {
		_, ok := parseLine(line)
		return ok
	})
}

// readLog skips what is not a record, such as a last line that a crash tore.
func readLog(path string) (reports []crib.Report, notes []string, err error) {
	const mostNotes = 10
	if path == "" {
		return nil, nil, nil
	}
	doc, err := os.ReadFile(path)
	if err != nil {
		return nil, nil, err
	}
	repeats := map[int64]int{}
	number, skipped, undated := 0, 0, 0
	for line := range strings.Lines(string(decodeLog(doc))) {
		report, ok := parseLine(line)
		switch number++; {
		case ok:
			if report.At.IsZero() {
				undated++
			}
			// Lines that are the same are still different uses.
			same := fingerprint(report.At.UnixMilli(), report.Tool, report.Task, report.Success)
			report.ImportID = fingerprint(same, repeats[same])
			reports, repeats[same] = append(reports, report), repeats[same]+1
		case strings.TrimSpace(line) != "":
			if skipped++; skipped <= mostNotes {
				notes = append(notes, fmt.Sprintf("%s:%d: skipped, as it is not a whole record with a tool and a success", path, number))
			}
		}
	}
	if undated > 0 {
		notes = append(notes, fmt.Sprintf("%s: records with no timestamp in ISO 8601 count as made now: %d", path, undated))
	}
	if skipped > mostNotes {
		notes = append(notes, fmt.Sprintf("%s: skipped %d more such lines", path, skipped-mostNotes))
	}
	return reports, notes, nil
}

// decodeLog keeps a line that was torn inside a character from making the whole file pass for Windows-1252.
func decodeLog(doc []byte) []byte {
	whole := bytes.LastIndexByte(doc, '\n') + 1
	if bytes.IndexByte(doc, 0) >= 0 { // UTF-16 or UTF-32
		whole = len(doc)
	}
	return append(config.DecodeText(doc[:whole:whole]), config.DecodeText(doc[whole:])...)
}

func parseLine(line string) (report crib.Report, ok bool) {
	if !gjson.Valid(line) {
		return report, false
	}
	hasOutcome, toolsOwn := false, true
	gjson.Parse(line).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "timestamp":
			report.At = parseTime(value)
		case "tool":
			report.Tool = strings.TrimSpace(value.Str)
		case "task":
			report.Task = value.Str
		case "success":
			report.Success, hasOutcome = value.Bool(), value.IsBool()
		case "durationMs":
			report.Duration = duration(min(max(0, value.Float()), 1e9))
		case "notes":
			report.Notes = value.Str
		case "outcome": // toolcrib's own export has refusals and bad arguments too
			code := catalog.Code(value.Str)
			toolsOwn = code == catalog.OK || code.IsToolFailure()
		}
		return true
	})
	_, badName := registry.Clean(catalog.Registration{Name: report.Tool})
	if ok = hasOutcome && badName == nil; !toolsOwn {
		report.Tool = ""
	}
	return report, ok
}

// parseTime gives the zero time, which stands for now, for what it cannot read.
func parseTime(value gjson.Result) time.Time {
	if value.Type == gjson.Number {
		return time.UnixMilli(value.Int())
	}
	const clock = "2006-01-02T15:04:05"
	text := strings.Replace(strings.TrimSpace(value.Str), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, clock + "Z0700", clock + "Z07", clock, time.DateOnly} {
		if at, err := time.Parse(layout, text); err == nil {
			return at
		}
	}
	return time.Time{}
}

func fingerprint(parts ...any) int64 {
	sum := sha256.Sum256(fmt.Appendf(nil, "%#v", parts))
	return int64(binary.BigEndian.Uint64(sum[:]) | 1)
}

// dropOwn blanks the Tool of reports that are this home's own calls, come back from "export usage".
func dropOwn(ctx context.Context, c *crib.Crib, reports []crib.Report) error {
	own := map[int64]bool{}
	err := c.EachLoggedCall(ctx, func(call store.Call) error {
		if call.Client != importer.Client {
			own[fingerprint(call.At.UnixMilli(), call.Entry)] = true
		}
		return nil
	})
	for i := 0; len(own) > 0 && i < len(reports); i++ {
		if own[fingerprint(reports[i].At.UnixMilli(), reports[i].Tool)] {
			reports[i].Tool = ""
		}
	}
	return err
}

// unlogged makes a report with no task of each use that the totals count and the log lacks.
func unlogged(totals map[string]savedTool, logged []crib.Report) (reports []crib.Report) {
	const most = 100_000 // of each outcome, in case a count is damaged
	type outcome struct {
		tool    string
		success bool
	}
	counts := map[outcome]int{}
	for _, report := range logged {
		counts[outcome{report.Tool, report.Success}]++
	}
	for _, name := range slices.Sorted(maps.Keys(totals)) {
		tool := totals[name]
		successes := min(most, max(0, int(tool.SuccessCount)-counts[outcome{name, true}]))
		failures := min(most, max(0, int(tool.FailCount)-counts[outcome{name, false}]))
		at := parseTime(gjson.Result{Type: gjson.String, Str: tool.LastUsed})
		// Their order is unknown, so the two outcomes are mixed evenly.
		for s, f := 0, 0; s < successes || f < failures; {
			report := crib.Report{Tool: name, At: at, Duration: duration(min(max(0, tool.AvgDurationMS), 1e9))}
			if report.Success = f == failures || s < successes && (2*s+1)*failures < (2*f+1)*successes; report.Success {
				report.ImportID, s = fingerprint(name, true, s), s+1
			} else {
				report.ImportID, f = fingerprint(name, false, f), f+1
			}
			reports = append(reports, report)
		}
	}
	return reports
}
