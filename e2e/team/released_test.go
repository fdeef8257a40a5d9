//go:build unix

package team

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"toolcrib/internal/archive"
	"toolcrib/internal/testkit"
)

// Each fixture is a backup that a release wrote. None may be changed or removed.
func TestWhatReleasesStoredStillOpens(t *testing.T) {
	fixtures, _ := filepath.Glob(filepath.Join(testkit.Root(t), "e2e", "team", "testdata", "format-*.zip"))
	if len(fixtures) == 0 {
		t.Fatal("there are no fixtures")
	}
	for _, fixture := range fixtures {
		t.Run(filepath.Base(fixture)+" as a home", func(t *testing.T) {
			home := testkit.NewHome(t, nil)
			if err := os.Remove(filepath.Join(home.Dir, "config.json")); err != nil {
				t.Fatal(err)
			}
			if err := archive.Unpack(fixture, home.Dir); err != nil {
				t.Fatal(err)
			}
			checkReleased(t, home)
		})
		t.Run(filepath.Base(fixture)+" restored to PostgreSQL", func(t *testing.T) {
			home := member(t, testkit.PostgresURL(t), nil)
			home.Run("restore", fixture)
			checkReleased(t, home)
		})
	}
}

func checkReleased(t *testing.T, home *testkit.Home) {
	home.Env = append(home.Env, "PATH="+filepath.Dir(testkit.Binary(t))+":"+os.Getenv("PATH"))
	token, err := os.ReadFile(filepath.Join(home.Dir, "skills", "token.txt"))
	if err != nil {
		t.Fatal(err)
	}
	checkFurnished(t, home, strings.TrimSpace(string(token)))
	testkit.Contains(t, home.Run("find", "--explain", "locate the thesis on otters"), "papers", "it served similar tasks")
	testkit.Lacks(t, home.Run("find", "checksum"), "sha256")
	testkit.Contains(t, home.Run("export", "usage"), `"task":"count the words"`)
	testkit.Contains(t, home.Run("approvals", "--all"), "words__reverse  (approved)", "example.com", "A pending request")
	testkit.Contains(t, home.Fail("call", "generate_password"), "needs a person's approval")
	testkit.Contains(t, home.Run("describe", "words__reverse"), "text: string")
}
