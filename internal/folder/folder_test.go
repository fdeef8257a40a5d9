package folder

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestStale(t *testing.T) {
	for name, change := range map[string]func(dir string) error{
		"a new file":       func(dir string) error { return os.WriteFile(filepath.Join(dir, "b"), nil, 0o600) },
		"an edit":          func(dir string) error { return os.WriteFile(filepath.Join(dir, "a"), []byte("2"), 0o600) },
		"a removal":        func(dir string) error { return os.Remove(filepath.Join(dir, "a")) },
		"a root that came": func(dir string) error { return os.Mkdir(dir+"-later", 0o700) },
	} {
		dir, past := filepath.Join(t.TempDir(), "root"), time.Now().Add(-time.Hour)
		file := filepath.Join(dir, "a")
		if err := errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(file, []byte("1"), 0o600), os.Chtimes(file, past, past), os.Chtimes(dir, past, past)); err != nil {
			t.Fatal(err)
		}
		var scan Scan
		scan.Watch(file)
		for _, root := range []string{dir, dir + "-later"} {
			scan.Walk(root, 1, func(string, int, []string) bool { return true })
		}
		if scan.Stale() {
			t.Fatal("stale before any change")
		}
		if err := change(dir); err != nil || !scan.Stale() {
			t.Errorf("%s was not noticed (%v)", name, err)
		}
	}
}

func TestALoopOfLinksIsWalkedOnce(t *testing.T) {
	dir := t.TempDir()
	if err := errors.Join(os.WriteFile(filepath.Join(dir, "a"), nil, 0o600), os.Symlink(dir, filepath.Join(dir, "loop")), os.Symlink("gone", filepath.Join(dir, "dangling"))); err != nil {
		t.Skip(err)
	}
	var scan Scan
	var found []string
	scan.Walk(dir, 10, func(_ string, _ int, files []string) bool {
		found = append(found, files...)
		return true
	})
	if len(found) != 1 || len(scan.Faults) > 0 {
		t.Errorf("found %v, with faults %v", found, scan.Faults)
	}
}
