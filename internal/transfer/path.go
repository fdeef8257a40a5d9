package transfer

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"toolcrib/internal/catalog"
	"toolcrib/internal/clients"
	"toolcrib/internal/compat/mcpbox"
	"toolcrib/internal/compat/toolhub"
	"toolcrib/internal/compat/toolselect"
	"toolcrib/internal/config"
	"toolcrib/internal/crib"
)

// Import reads a file or a folder, whose sort it tells from the content.
// Beside an error, the report tells what had come in by then.
func Import(ctx context.Context, c *crib.Crib, path string, options Options) (Report, error) {
	j := newJob(c, options)
	here, err := os.Getwd()
	if err != nil {
		return j.report, err
	}
	path = config.Anchor(here, path)
	info, err := os.Stat(path)
	if err != nil {
		return j.report, catalog.Errorf(catalog.NotFound, "cannot import: %w", err).WithHint("Check the path.")
	}
	if info.IsDir() {
		err = j.importFolder(ctx, path)
	} else {
		err = j.importFile(ctx, path)
	}
	if errors.Is(err, crib.ErrNotRecognised) && j.DryRun {
		err = catalog.Errorf(catalog.Invalid, "%s holds no client's config and no toolcrib export, and nothing else has a preview", path).
			WithHint("If it is from Tool Box, toolselect or MCPBox, import it without a preview.")
	} else if errors.Is(err, crib.ErrNotRecognised) {
		err = catalog.Errorf(catalog.Invalid, "%s holds nothing that toolcrib can import", path).
			WithHint(`It reads an MCP client's config, its own export, and the files of Tool Box, toolselect and MCPBox. A folder of scripts goes under "scripts" in the config.`)
	}
	return j.report, err
}

func (j *job) importFile(ctx context.Context, path string) error {
	var listing clients.Listing
	data, unread := config.ReadFile(path)
	if unread == nil {
		if export := asExport(path, data); export != nil {
			return j.restore(ctx, export)
		}
		if unread = listing.Read(clients.Source{Path: path, Data: data}); unread == nil {
			return j.merge(ctx, listing)
		}
	}
	// A log or a database is no JSON, so a syntax error counts only once nobody claims the file.
	err := j.importOld(ctx, path, nil)
	if errors.Is(err, crib.ErrNotRecognised) && !errors.Is(unread, clients.ErrNoServerList) && (data == nil || looksLikeConfig(path, data)) {
		return unread
	}
	return err
}

func looksLikeConfig(path string, data []byte) bool {
	start := strings.TrimSpace(string(config.DecodeText(data[:min(len(data), 256)])))
	return hasConfigExtension(path) || start != "" && strings.ContainsAny(start[:1], `{"/`)
}

func hasConfigExtension(path string) bool {
	return slices.Contains([]string{".json", ".jsonc", ".toml"}, strings.ToLower(filepath.Ext(path)))
}

func (j *job) importFolder(ctx context.Context, dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	var files []string
	for _, entry := range entries {
		if !entry.IsDir() && hasConfigExtension(entry.Name()) {
			files = append(files, filepath.Join(dir, entry.Name()))
		}
	}
	var listing clients.Listing
	recognised := false
	// Tool Box keeps its servers in data/.
	for _, path := range slices.Concat(files, clients.ProjectFiles(dir), []string{filepath.Join(dir, "data", "mcp-config.json")}) {
		data, _ := config.ReadFile(path) // ReadFile below tells of one that cannot be read
		if export := asExport(path, data); export != nil {
			if err := j.restore(ctx, export); err != nil {
				return err
			}
			recognised = true
		} else {
			listing.ReadFile(path, "")
		}
	}
	if err := j.merge(ctx, listing); err != nil {
		return err
	}
	err = j.importOld(ctx, dir, files)
	if errors.Is(err, crib.ErrNotRecognised) && (recognised || len(listing.Servers) > 0) {
		if j.DryRun {
			j.note("Any files of Tool Box, toolselect or MCPBox in the folder are not in this preview.")
		}
		return nil
	}
	return err
}

// importOld offers a path to each old system's reader, and a folder's files
// to those that do not know the folder.
func (j *job) importOld(ctx context.Context, path string, files []string) error {
	if j.DryRun {
		return crib.ErrNotRecognised
	}
	var outcomes []error
	for _, read := range []func(context.Context, *crib.Crib, string) ([]string, error){toolhub.Import, toolselect.Import, mcpbox.Import} {
		for i, candidate := range append([]string{path}, files...) {
			notes, err := read(ctx, j.crib, candidate)
			if errors.Is(err, crib.ErrNotRecognised) {
				continue
			}
			j.note(notes...)
			if outcomes = append(outcomes, err); i == 0 {
				break
			}
		}
	}
	if outcomes == nil {
		return crib.ErrNotRecognised
	}
	return errors.Join(outcomes...)
}
