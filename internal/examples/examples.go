// Package examples gives a new home something to find: a few scripts, a skill,
// and a small registry with its graph.
package examples

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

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
	more, err := c.ImportRegistry(ctx, "examples", sampleRegistry)
	return append(notes, more...), err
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
