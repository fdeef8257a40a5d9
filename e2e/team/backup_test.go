//go:build unix

package team

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"toolcrib/internal/testkit"
)

const showSecret = "#!/bin/sh\n# Measure the secret.\n# @secret API_KEY\necho \"length ${#API_KEY}\"\n"

// furnish gives a home one of most things that toolcrib stores, and gives a token.
func furnish(t *testing.T, home *testkit.Home) string {
	home.Write("scripts/secret.sh", showSecret)
	home.Try("hunter2", "secret", "set", "scripts", "API_KEY")
	home.Run("server", "add", "workshop", "--", testkit.Binary(t), "demo", "server")
	home.Run("call", "toolhub_register", `{"name":"papers","description":"Where my papers are: 논문"}`)
	home.Run("link", "papers", "REQUIRES", "workshop__list_directory")
	home.Run("call", "run_chain", `{"save_as":"clock","description":"Tell the time","steps":[{"tool":"workshop__current_time"}]}`)
	home.Run("call", "workshop__count_words", `{"text":"a b"}`)
	return newToken(home, "kept")
}

func checkFurnished(t *testing.T, home *testkit.Home, token string) {
	t.Helper()
	server, _ := serveHTTP(t, home)
	testkit.Contains(t, server.call(token, "scripts__secret", nil).body, "length 7")
	testkit.Contains(t, server.call(token, "describe_tool", testkit.Map{"name": "papers"}).body, "논문", "REQUIRES workshop__list_directory")
	if r := server.call(token, "chains__clock", nil); !r.ok() {
		t.Errorf("the saved chain: %s", r.body)
	}
	home.Run("call", "workshop__count_words", `{"text":"a b"}`)
	if calls := gjson.Get(home.Run("describe", "--json", "workshop__count_words"), "stats.calls").Int(); calls != 2 {
		t.Errorf("%d calls are counted, want the old one and the new one", calls)
	}
}

func TestMigrateMovesAHomeUnderTheTeamsKey(t *testing.T) {
	database := testkit.PostgresURL(t)
	home := testkit.NewHome(t, nil)
	token := furnish(t, home)
	home.Env = append(home.Env, "TOOLCRIB_KEY="+teamKey)
	home.Run("migrate", "--to", database)
	testkit.Contains(t, home.Fail("migrate", "--to", database), "already holds", "--replace")

	replica := member(t, database, nil)
	replica.Write("scripts/secret.sh", showSecret)
	checkFurnished(t, replica, token)
	testkit.Contains(t, home.Run("call", "scripts__secret"), "length 7")
}

func TestBackupAndRestoreWhileServing(t *testing.T) {
	for name, newHome := range map[string]func(*testing.T) *testkit.Home{
		"sqlite":   func(t *testing.T) *testkit.Home { return testkit.NewHome(t, nil) },
		"postgres": func(t *testing.T) *testkit.Home { return member(t, testkit.PostgresURL(t), nil) },
	} {
		t.Run(name, func(t *testing.T) {
			home, file := newHome(t), filepath.Join(t.TempDir(), "backup.zip")
			token := furnish(t, home)
			serving := home.Serve()
			home.Run("backup", file)
			testkit.Contains(t, home.Fail("backup", file), "exists")
			serving.Call("toolhub_register", note("later"))
			serving.Call("toolhub_delete", testkit.Map{"tool_id": "papers"})
			home.Run("server", "remove", "workshop")
			if err := os.Remove(filepath.Join(home.Dir, "scripts", "secret.sh")); err != nil {
				t.Fatal(err)
			}

			home.Run("restore", file)
			testkit.Eventually(t, "the serving process sees the restore", func() bool {
				return serving.Try("describe_tool", `{"name":"later"}`).IsError && !serving.Try("describe_tool", `{"name":"papers"}`).IsError
			})
			checkFurnished(t, home, token)
		})
	}
}

func TestRestoreElsewhereNeedsTheKey(t *testing.T) {
	home, dir := testkit.NewHome(t, nil), t.TempDir()
	token := furnish(t, home)
	home.Run("backup", dir+"/plain.zip")
	home.Run("backup", "--with-key", dir+"/keyed.zip")
	whole, err := os.ReadFile(dir + "/keyed.zip")
	if err != nil {
		t.Fatal(err)
	}

	other := testkit.NewHome(t, nil)
	other.Run("call", "toolhub_register", `{"name":"mine","description":"It was here before"}`)
	testkit.Contains(t, other.Fail("restore", dir+"/plain.zip"), "--without-secrets")
	testkit.Contains(t, other.Fail("restore", other.Write("torn.zip", string(whole[:len(whole)/2]))), "not a whole toolcrib backup")
	other.Run("describe", "mine")

	other.Run("restore", "--without-secrets", dir+"/plain.zip")
	testkit.Contains(t, other.Run("secret", "list"), "waits for a value")
	other.Run("restore", dir+"/keyed.zip")
	checkFurnished(t, other, token)
}

func TestRestoreDoesNotRenewASpentApproval(t *testing.T) {
	home, file := testkit.NewHome(t, testkit.Map{"policy": testkit.Map{"ask": []string{"scripts__*"}}}), filepath.Join(t.TempDir(), "b.zip")
	home.Write("scripts/once.sh", "#!/bin/sh\n# Must run once.\necho ran\n")
	id := gjson.Get(home.Fail("call", "--json", "once"), "structuredContent.approval_id").Str
	testkit.Contains(t, home.Fail("approve", id), "--yes")
	home.Run("approve", "--yes", id)
	home.Run("backup", file)
	home.Run("call", "once")
	home.Run("restore", file)
	testkit.Contains(t, home.Fail("call", "once"), "needs a person's approval")
}

func TestLostKeyHasAWayOut(t *testing.T) {
	home := testkit.NewHome(t, nil)
	home.Write("scripts/secret.sh", showSecret)
	home.Try("hunter2", "secret", "set", "scripts", "API_KEY")
	home.Write("key", strings.Repeat("0", 64))
	testkit.Contains(t, home.Fail("call", "scripts__secret"), "not the one that the database uses")
	home.Run("secret", "reset", "--yes")
	home.Try("longer value\r\n", "secret", "set", "scripts", "API_KEY")
	testkit.Contains(t, home.Run("call", "scripts__secret"), "length 12")
}
