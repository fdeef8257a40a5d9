package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

const commented = `// Mine, déjà.
{
	"mcpServers": {
		// The first.
		"a": {"command": "a"} // keep
	},
	"maxResultBytes": 1.0e4
}
`

func TestEditsKeepCommentsLayoutAndEncoding(t *testing.T) {
	want := savedForms(t, strings.Replace(commented, "} // keep\n", "}, // keep\n\t\t\"b\": {\n\t\t\t\"url\": \"https://b.example/?x&y\"\n\t\t}\n", 1))
	for form, saved := range savedForms(t, commented) {
		added, err := Set([]byte(saved), Server{URL: "https://b.example/?x&y"}, ServersKey, "b")
		if err != nil || string(added) != want[form] {
			t.Errorf("%s: Set gave %v\n%s", form, err, added)
		}
		if removed, err := Delete(added, ServersKey, "b"); err != nil || string(removed) != saved {
			t.Errorf("%s: Delete gave %v\n%s", form, err, removed)
		}
	}
}

func TestSetCreatesParents(t *testing.T) {
	got, err := Set(nil, "deny", "policy", "default")
	if want := "{\n  \"policy\": {\n    \"default\": \"deny\"\n  }\n}\n"; err != nil || string(got) != want {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := Set([]byte(`{"policy": 1}`), "deny", "policy", "default"); err == nil {
		t.Error("a number was overwritten with an object")
	}
}

func TestEditsFindAServerWhereverItIs(t *testing.T) {
	for _, doc := range []string{
		`{"command": "a", "enabled": false}`,
		`"a": {"command": "a", "disabled": true}`,
		`{"servers": {"a": {"command": "a", "enabled": false}}}`,
		`{"mcpServers": {"a": {"command": "old"}}, "mcpServers": {"a": {"command": "a", "disabled": true}}}`,
	} {
		enabled, err := Set([]byte(doc), false, ServersKey, "a", "disabled")
		if got := mustParse(t, string(enabled)).Servers; err != nil || asJSON(t, got) != `{"a":{"type":"stdio","command":"a"}}` {
			t.Errorf("%s: enabled gives %v, %v", doc, got, err)
		}
		removed, err := Delete([]byte(doc), ServersKey, "a")
		if got := mustParse(t, string(removed)); err != nil || got.Names("a") {
			t.Errorf("%s: removed gives %s, %v", doc, removed, err)
		}
	}
}

func TestSimilarServerNamesStayApart(t *testing.T) {
	doc, err := Set([]byte(`{"mcp_servers": {"a-b": {"command": "x"}}}`), Server{Command: "y"}, ServersKey, "a_b")
	if got := mustParse(t, string(doc)).Servers; err != nil || got["a-b"].Command != "x" || got["a_b"].Command != "y" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestUpdateFileLosesNoEdit(t *testing.T) {
	dir := t.TempDir()
	path, target := filepath.Join(dir, "config.json"), filepath.Join(dir, "dotfile.json")
	if err := os.Symlink("dotfile.json", path); err != nil {
		t.Skip("symbolic links are not available:", err)
	}
	const writers = 12
	var group sync.WaitGroup
	for i := range writers {
		group.Go(func() {
			if err := UpdateFile(path, func(doc []byte) ([]byte, error) {
				return Set(doc, Server{Command: "a"}, ServersKey, fmt.Sprint("s", i))
			}); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	refusal := errors.New("no")
	if err := UpdateFile(path, func([]byte) ([]byte, error) { return nil, refusal }); !errors.Is(err, refusal) {
		t.Errorf("a failed edit gave %v", err)
	}
	doc, err := os.ReadFile(target)
	if got := len(mustParse(t, string(doc)).Servers); err != nil || got != writers {
		t.Fatalf("the link's target has %d servers, %v", got, err)
	}
	if info, _ := os.Stat(target); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("mode %v", info.Mode())
	}
}
