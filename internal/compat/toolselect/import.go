package toolselect

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/crib"
)

const (
	registryFile = "tool-registry.json"
	statsFile    = "tool-stats.json"
	logFile      = "usage-log.jsonl"
)

var importer = catalog.Caller{ID: catalog.LocalID, Client: "import", Person: true}

// savedTool is a tool of tool-registry.json or of tool-stats.json.
type savedTool struct {
	profile
	Description             string
	SuccessCount, FailCount float64
	AvgDurationMS           float64
	LastUsed                string
}

// Import reads a ~/.mcp-toolselect folder, or one of its files under any name.
// Importing again changes nothing, unless the log has grown.
func Import(ctx context.Context, c *crib.Crib, path string) (notes []string, err error) {
	registryPath, statsPath, logPath, err := locate(path)
	if err != nil {
		return nil, err
	}
	registry, err := readTools(registryPath)
	if err != nil {
		return nil, err
	}
	totals, err := readTools(statsPath)
	if err != nil {
		return nil, err
	}
	reports, notes, err := readLog(logPath)
	if err != nil {
		return nil, err
	}
	reports = append(unlogged(totals, reports), reports...)
	if err := dropOwn(ctx, c, reports); err != nil {
		return nil, err
	}
	registered, more, err := register(ctx, c, registry, reports)
	if notes = append(notes, more...); err != nil {
		return notes, err
	}
	added, err := c.Record(ctx, importer, slices.DeleteFunc(reports, func(r crib.Report) bool { return r.Tool == "" })...)
	return append(notes, fmt.Sprintf("mcp-toolselect: %d new tools, %d new records of use", registered, added)), err
}

// locate gives "" for each file that is not there.
func locate(path string) (registry, stats, log string, err error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return locateOne(path)
	}
	found := func(name string) string {
		if _, err := os.Stat(filepath.Join(path, name)); errors.Is(err, fs.ErrNotExist) {
			return ""
		}
		return filepath.Join(path, name)
	}
	if registry, stats, log = found(registryFile), found(statsFile), found(logFile); registry+stats+log == "" {
		err = crib.ErrNotRecognised
	}
	return registry, stats, log, err
}

func locateOne(path string) (registry, stats, log string, err error) {
	if isLog(path) {
		return "", "", path, nil
	}
	doc, _ := config.ReadFile(path) // what cannot be read is not recognised
	parsed, err := config.ParseJSON(path, doc)
	if err != nil {
		return "", "", "", crib.ErrNotRecognised
	}
	tools := gjson.GetBytes(parsed.Root.JSON(), "tools")
	switch first := tools.Get("*"); {
	case tools.IsObject() && first.Get("useCases").Exists():
		return path, "", "", nil
	case tools.IsObject() && first.Get("timesUsed").Exists():
		// Totals alone would count again what the log beside them holds.
		_, _, log, _ = locate(filepath.Dir(path))
		return "", path, log, nil
	}
	return "", "", "", crib.ErrNotRecognised
}

func readTools(path string) (map[string]savedTool, error) {
	if path == "" {
		return nil, nil
	}
	doc, err := config.ReadFile(path)
	if err != nil {
		return nil, err
	}
	parsed, err := config.ParseJSON(path, doc)
	if err != nil {
		return nil, err
	}
	var file struct{ Tools map[string]savedTool }
	if err := json.Unmarshal(parsed.Root.JSON(), &file); err != nil {
		return nil, catalog.Errorf(catalog.Invalid, "%s is not as mcp-toolselect writes it: %w", path, err).WithHint("Nothing was imported. Mend that field.")
	}
	return file.Tools, nil
}

// register adds the registry's tools, and those that only the log names, so that
// no history is lost. It blanks the Tool of reports whose name is ambiguous.
func register(ctx context.Context, c *crib.Crib, registry map[string]savedTool, reports []crib.Report) (count int, notes []string, err error) {
	snapshot, err := c.Settled(ctx)
	if err != nil {
		return 0, nil, err
	}
	var registrations []catalog.Registration
	for _, name := range slices.Sorted(maps.Keys(registry)) {
		r := registry[name].registration(name, cmp.Or(registry[name].Description, name))
		found := snapshot.Candidates(name)
		if slices.ContainsFunc(found, func(e *catalog.Entry) bool { return gjson.GetBytes(e.Meta, "category").Exists() }) {
			continue
		}
		if len(found) == 1 && found[0].Meta != nil { // Tool Box's text stays, and this one is searched too
			r.Description, r.Keywords = found[0].Notes, append(r.Keywords, r.Description)
			if found[0].Kind == catalog.KindRegistered {
				r.Description = found[0].Description
			}
		}
		registrations = append(registrations, r)
	}
	meanings := map[string]int{}
	for i, report := range reports {
		if _, seen := meanings[report.Tool]; !seen && report.Tool != "" {
			found := snapshot.Candidates(report.Tool)
			meanings[report.Tool] = len(found)
			if _, listed := registry[report.Tool]; len(found) == 0 && !listed {
				registrations = append(registrations, catalog.Registration{Name: report.Tool, Description: "Known only from an imported log of use."})
			} else if len(found) > 1 {
				notes = append(notes, fmt.Sprintf("skipped the records of %q, which could mean any of %v; write the full name in the log and import again", report.Tool, catalog.Names(found)))
			}
		}
		if meanings[report.Tool] > 1 {
			reports[i].Tool = ""
		}
	}
	if len(registrations) > 0 {
		_, err = c.Register(ctx, importer, registrations...)
	}
	return len(registrations), notes, err
}
