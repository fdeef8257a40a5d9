// Package folder reads the folders that people drop files into, and tells when
// what it read has changed. It compares file times rather than asking for
// events, so links, network drives and folders that appear later all work.
package folder

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"toolcrib/internal/catalog"
)

const (
	// maxFolders bounds one walk, in case a root is as large as a home folder.
	maxFolders = 2000
	// coarsestTick is the resolution of file times on FAT, the worst there is.
	coarsestTick = 2 * time.Second
)

// Scan is one reading of some folders. The zero value is ready for use.
type Scan struct {
	// Faults holds what could not be read, and what readers add.
	Faults []catalog.Fault

	broken []brokenEntry
	stamps map[string]stamp
	walked map[string]bool
	// unsettled says that a file was so new that another edit might not change its time.
	unsettled bool
}

type stamp struct {
	modified, size int64
	mode           fs.FileMode
}

func stampOf(path string) stamp {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{}
	}
	return stamp{info.ModTime().UnixNano(), info.Size(), info.Mode()}
}

// Watch makes a change to path, or its appearance, count as a change.
func (s *Scan) Watch(path string) {
	if s.stamps == nil {
		s.stamps, s.walked = map[string]stamp{}, map[string]bool{}
	}
	s.stamps[path] = stampOf(path)
	s.unsettled = s.unsettled || time.Since(time.Unix(0, s.stamps[path].modified)).Abs() < coarsestTick
}

// Stale reports whether another scan might give another result.
func (s *Scan) Stale() bool {
	for path, seen := range s.stamps {
		if stampOf(path) != seen {
			return true
		}
	}
	return s.unsettled
}

// Walk visits root and the folders below it, the nearest first, down to
// maxDepth. visit gets the paths of a folder's regular files, and says whether
// to go below it. Links are followed, and a scan visits no folder twice.
func (s *Scan) Walk(root string, maxDepth int, visit func(dir string, depth int, files []string) (descend bool)) {
	level, visited := []string{root}, 0
	for depth := 0; depth <= maxDepth && len(level) > 0; depth++ {
		var next []string
		for _, dir := range level {
			if visited++; visited > maxFolders {
				s.Fail(root, catalog.Errorf(catalog.Invalid, "only the first %d folders below it were read", maxFolders).
					WithHint("Name smaller folders in config.json."))
				return
			}
			if files, folders := s.list(dir); visit(dir, depth, files) {
				next = append(next, folders...)
			}
		}
		level = next
	}
}

func (s *Scan) list(dir string) (files, folders []string) {
	s.Watch(dir)
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil || s.walked[resolved] || !s.stamps[dir].mode.IsDir() {
		return nil, nil
	}
	s.walked[resolved] = true
	items, err := os.ReadDir(dir)
	if err != nil {
		s.Fail(dir, err)
	}
	for _, item := range items {
		path, mode := filepath.Join(dir, item.Name()), item.Type()
		if Ignored(item.Name()) {
			continue
		}
		if !mode.IsRegular() && !mode.IsDir() {
			s.Watch(path)
			if mode = s.stamps[path].mode; s.stamps[path] == (stamp{}) {
				continue
			}
		}
		if mode.IsDir() {
			folders = append(folders, path)
		} else if mode.IsRegular() {
			files = append(files, path)
		}
	}
	return files, folders
}

// Ignored reports whether a name is hidden, an editor's or a download's
// leftover, or a folder of installed packages.
func Ignored(name string) bool {
	switch name {
	case "node_modules", "__pycache__", "site-packages", "venv", "__MACOSX":
		return true
	}
	switch strings.ToLower(filepath.Ext(name)) {
	case ".swp", ".swo", ".swx", ".tmp", ".bak", ".orig", ".rej", ".old", ".save", ".part", ".crdownload":
		return true
	}
	return strings.IndexAny(name, ".#~") == 0 || strings.HasSuffix(name, "~") || strings.Contains(name, "___jb_")
}

// ReadStart reads at most limit bytes of a file.
func ReadStart(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}

// Stem is a file's name without its extension.
func Stem(path string) string {
	return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
}
