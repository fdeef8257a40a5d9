package config

import (
	"fmt"
	"os"
	"path/filepath"
)

// Home is where toolcrib keeps its files.
type Home struct {
	Dir    string
	Models string
	// Isolated says that nothing is discovered outside Dir unless the config names it.
	Isolated bool
}

// FindHome reads TOOLCRIB_HOME and TOOLCRIB_MODELS. It creates nothing.
func FindHome() (Home, error) {
	home := Home{Dir: os.Getenv("TOOLCRIB_HOME"), Models: os.Getenv("TOOLCRIB_MODELS")}
	home.Isolated = home.Dir != ""
	if !home.Isolated {
		user, err := os.UserHomeDir()
		if err != nil {
			return Home{}, fmt.Errorf("find the home folder (set TOOLCRIB_HOME to name one): %w", err)
		}
		home.Dir = filepath.Join(user, ".toolcrib")
	}
	if home.Models == "" {
		home.Models = filepath.Join(home.Dir, "models")
		if cache, err := os.UserCacheDir(); err == nil {
			home.Models = filepath.Join(cache, "toolcrib", "models")
		}
	}
	var err error
	if home.Dir, err = filepath.Abs(home.Dir); err != nil {
		return Home{}, err
	}
	home.Models, err = filepath.Abs(home.Models)
	return home, err
}

// Create makes the home and the folders that people drop files into.
func (h Home) Create() error {
	for _, dir := range []string{h.Dir, h.Scripts(), h.Skills()} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return fmt.Errorf("create toolcrib's home (set TOOLCRIB_HOME to use another folder): %w", err)
		}
	}
	return nil
}

// Path gives a path inside the home.
func (h Home) Path(elements ...string) string {
	return filepath.Join(append([]string{h.Dir}, elements...)...)
}

// ConfigFile is the path of config.json.
func (h Home) ConfigFile() string { return h.Path("config.json") }

// Database is the path of the SQLite database.
func (h Home) Database() string { return h.Path("toolcrib.db") }

// Scripts is the folder whose files are tools.
func (h Home) Scripts() string { return h.Path("scripts") }

// Skills is the folder of skills.
func (h Home) Skills() string { return h.Path("skills") }

// Backups is the folder of copies of the files that toolcrib edited.
func (h Home) Backups() string { return h.Path("backups") }

// Cache holds what is derived from the catalog, and may be deleted at any time.
func (h Home) Cache() string { return h.Path("cache") }
