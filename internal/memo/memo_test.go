package memo

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"toolcrib/internal/catalog"
)

func catalogOf(size int, description string) *catalog.Snapshot {
	entries := make([]catalog.Entry, size)
	for i := range entries {
		entries[i].Name = fmt.Sprint("tool_", i)
	}
	entries[size/2].Description = description
	return catalog.NewSnapshot(catalog.Listing{Entries: entries})
}

func recall(f *Folder, snapshot *catalog.Snapshot, fresh string) string {
	return string(f.Recall("result", snapshot, func() []byte { return []byte(fresh) }))
}

func TestOnlyTheSameQuestionGetsTheSavedAnswer(t *testing.T) {
	same := catalogOf(FewestEntries, "Saws.")
	for name, test := range map[string]struct {
		program  string
		snapshot *catalog.Snapshot
		want     string
	}{
		"the same":        {snapshot: catalogOf(FewestEntries, "Saws."), want: "saved"},
		"a changed entry": {snapshot: catalogOf(FewestEntries, "Drills."), want: "fresh"},
		"another binary":  {snapshot: same, program: "upgraded", want: "fresh"},
	} {
		dir := filepath.Join(t.TempDir(), "cache")
		recall(Open(dir), same, "saved")
		later := Open(dir)
		later.program += test.program
		if got := recall(later, test.snapshot, "fresh"); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestADamagedFileIsReplaced(t *testing.T) {
	f, snapshot := Open(t.TempDir()), catalogOf(FewestEntries, "")
	recall(f, snapshot, "saved")
	path := filepath.Join(f.dir, "result")
	whole, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, damaged := range [][]byte{nil, whole[:3], whole[:len(whole)-1], whole[1:], append([]byte("w"), whole[1:]...)} {
		if err := os.WriteFile(path, damaged, 0o600); err != nil {
			t.Fatal(err)
		}
		if first, second := recall(f, snapshot, "mended"), recall(f, snapshot, "again"); first != "mended" || second != "mended" {
			t.Errorf("after %q: got %q, then %q", damaged, first, second)
		}
	}
}

func TestWithoutAFileTheAnswerIsStillRight(t *testing.T) {
	for name, test := range map[string]struct {
		folder *Folder
		size   int
	}{
		"no folder":         {nil, FewestEntries},
		"a small catalog":   {Open(t.TempDir()), FewestEntries - 1},
		"an unusable place": {Open(filepath.Join(os.Args[0], "cache")), FewestEntries},
	} {
		for _, want := range []string{"first", "second"} {
			if got := recall(test.folder, catalogOf(test.size, ""), want); got != want {
				t.Errorf("%s: got %q, want %q", name, got, want)
			}
		}
	}
}
