//go:build unix

package pathguard_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"toolcrib/internal/pathguard"
)

func TestCovers(t *testing.T) {
	user := t.TempDir()
	t.Setenv("HOME", user)
	own, work := filepath.Join(user, ".toolcrib"), filepath.Join(user, "work")
	if err := errors.Join(
		os.MkdirAll(own+"/scripts", 0o700), os.Mkdir(work, 0o700), os.Symlink(own+"/scripts", work+"/link"),
		os.Symlink("../.toolcrib/not-yet", work+"/dangling"), os.Symlink("loop", work+"/loop"),
	); err != nil {
		t.Fatal(err)
	}
	guard := pathguard.New([]string{own}, []string{work, "-y", ""})
	afterMany := guard.Check()
	for range 100 {
		afterMany("a cell")
	}
	for text, want := range map[string]bool{
		own: true, own + "/scripts/new/x.sh": true, work + "/../.toolcrib/key": true, "~/.toolcrib/config.json": true,
		"file://" + user + "/%2Etoolcrib/key": true, work + "/link/x.sh": true, work + "/link/../key": true, work + "/dangling": true,
		user + strings.Repeat("/.", 30000) + "/.toolcrib/key": true, "/" + strings.Repeat("a", 30000) + "/.." + own: true,
		"../.toolcrib/key": true, "link/x.sh": true, " " + own + " ": true,
		own + "-notes/x": false, user: false, "scripts/x.sh": false, "hello": false, work + "/loop/x": false, "see " + own: false, "": false,
	} {
		if got := guard.Check()(text); got != want || afterMany(text) != want {
			t.Errorf("%.80q is inside: %v", text, got)
		}
	}
	if fromInside := pathguard.New([]string{own}, []string{own}).Check(); fromInside("hello") || !fromInside("scripts/x.sh") {
		t.Error("with the folder as a base, only words that start at one of its files are paths")
	}
}
