package script

import (
	"embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"toolcrib/internal/catalog"
	"toolcrib/internal/folder"
)

//go:embed templates
var templates embed.FS

// Scaffold writes a working script into dir and gives its path. The name's
// extension picks the language; with none, it is a shell script.
func Scaffold(dir, name string) (string, error) {
	if filepath.Ext(name) == "" {
		name += ".sh"
	}
	if name != filepath.Base(name) || folder.Ignored(name) || isPrivate(name) {
		return "", catalog.Errorf(catalog.Invalid, "a file named %q would not become a tool", name).
			WithHint(`Give a plain name, such as "disk_usage" or "disk_usage.py".`)
	}
	template, err := templates.ReadFile("templates/new" + strings.ToLower(filepath.Ext(name)))
	if err != nil {
		return "", catalog.Errorf(catalog.Invalid, "there is no template for %s files", filepath.Ext(name)).
			WithHint("End the name with .sh, .py, .js or .ps1.")
	}
	items, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	for _, item := range items {
		if !item.IsDir() && strings.EqualFold(folder.Stem(item.Name()), folder.Stem(name)) {
			return "", catalog.Errorf(catalog.Invalid, "%s exists already", filepath.Join(dir, item.Name())).
				WithHint("Edit that file, or choose another name.")
		}
	}
	path := filepath.Join(dir, name)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", err
	}
	return path, writeProgram(file, template)
}
