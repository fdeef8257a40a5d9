// Package examples gives a new home something to find: a few scripts, a skill,
// and a small registry with its graph.
package examples

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/crib"
)

//go:embed files
var files embed.FS

//go:embed registry.json
var sampleRegistry []byte

// Install adds the examples that are not there yet, and says what it added.
// It replaces nothing, so it is safe to repeat.
func Install(ctx context.Context, c *crib.Crib) (notes []string, err error) {
	if notes, err = installFiles(c.Home); err != nil {
		return notes, fmt.Errorf("install the examples: %w", err)
	}
	c.RescanFiles()
	var sample catalog.Registry
	if err := json.Unmarshal(sampleRegistry, &sample); err != nil {
		return notes, err
	}
	snapshot, err := c.Snapshot(ctx)
	if err != nil {
		return notes, err
	}
	sample.Registrations = slices.DeleteFunc(sample.Registrations, func(r catalog.Registration) bool { return len(snapshot.Candidates(r.Name)) > 0 })
	if len(sample.Registrations) == 0 {
		return notes, nil
	}
	if err := c.Restore(ctx, sample); err != nil {
		return notes, err
	}
	return append(notes, fmt.Sprintf("Added %d sample entries and their graph; \"toolcrib graph\" shows it.", len(sample.Registrations))), nil
}

func installFiles(home config.Home) (notes []string, err error) {
	err = fs.WalkDir(files, "files", func(name string, item fs.DirEntry, err error) error {
		if err != nil || item.IsDir() {
			return err
		}
		path := home.Path(name[len("files/"):])
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		content, err := files.ReadFile(name)
		if err != nil {
			return err
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		notes = append(notes, "Added "+path)
		return config.WriteFile(path, content, 0o600)
	})
	return notes, err
}
