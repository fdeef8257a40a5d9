//go:build unix

package pathguard_test

import (
	"errors"
	"os"
	"path/filepath"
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
	for text, want := range map[string]bool{
		own: true, own + "/scripts/new/x.sh": true, work + "/../.toolcrib/key": true, "~/.toolcrib/config.json": true,
		"file://" + user + "/%2Etoolcrib/key": true, work + "/link/x.sh": true, work + "/link/../key": true, work + "/dangling": true,
		"../.toolcrib/key": true, "link/x.sh": true, " " + own + " ": true,
		own + "-notes/x": false, user: false, "scripts/x.sh": false, "hello": false, work + "/loop/x": false, "see " + own: false, "": false,
	} {
		if got := guard.Covers(text); got != want {
			t.Errorf("Covers(%q) = %v", text, got)
		}
	}
	if fromInside := pathguard.New([]string{own}, []string{own}); fromInside.Covers("hello") || !fromInside.Covers("scripts/x.sh") {
		t.Error("with the folder as a base, only words that start at one of its files are paths")
	}
}
