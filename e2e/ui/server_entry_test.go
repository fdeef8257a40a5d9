package ui_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/tidwall/gjson"

	"toolcrib/internal/testkit"
)

func (s *site) configuredServer(name string) gjson.Result {
	s.T.Helper()
	doc, err := os.ReadFile(filepath.Join(s.Dir, "config.json"))
	if err != nil {
		s.T.Fatal(err)
	}
	return gjson.GetBytes(doc, "mcpServers."+name)
}

func TestAServersEntryIsEditedWithoutShowingItsSecrets(t *testing.T) {
	secrets := []string{"under-a-dull-name", "flag-secret", "url-secret", "a-default", "stored-secret"}
	s := newSite(t, object{"mcpServers": object{"workshop": object{
		"command": "mistyped", "cwd": ".",
		"args": []string{"--token", secrets[1], "postgres://me:" + secrets[2] + "@db/shop", "x" + secrets[4], "a\u202eb"},
		"env":  object{"DB": secrets[0], "FALLBACK": "${UNSET:-" + secrets[3] + "}", "FROM": "${HOME}"},
	}}})
	s.Try(secrets[4], "secret", "set", "other", "KEY")
	b := s.loggedInTab()
	b.open("/servers/workshop")
	b.follow("a[href$='/edit']")
	shown := b.value("[name=entry]")
	testkit.Contains(t, shown, `"postgres://me:[hidden 2]@db/shop"`, `"FROM": "${HOME}"`, `"cwd": "."`, `"a\u202eb"`)
	save := func(text string, parts ...string) {
		t.Helper()
		b.fill("[name=entry]", text)
		b.press("save")
		b.shows(parts...)
		testkit.Lacks(t, evaluate[string](b, "document.documentElement.outerHTML"), secrets...)
		if b.has("#failure") && b.value("[name=entry]") != text {
			t.Errorf("the form came back with %q", b.value("[name=entry]"))
		}
	}
	before := s.configuredServer("workshop")
	save(strings.Replace(shown, `"mistyped"`, `"mistyped`, 1), "Line 3:")
	save(strings.Replace(shown, `"cwd"`, `"folder"`, 1), "folder")
	save(strings.Replace(shown, `"--token"`, `"[hidden 4]"`, 1), `[hidden 4] does not stand for a value of "args"`)
	save(strings.Replace(shown, "mistyped", "still-mistyped", 1), "The entry is saved.", "still-mistyped")
	for _, key := range []string{"args|@ugly", "env|@ugly", "cwd"} {
		if got := s.configuredServer("workshop").Get(key); got.String() != before.Get(key).String() {
			t.Errorf("%s has become %s", key, got)
		}
	}

	b.open("/servers/workshop/edit")
	working := `{"mcpServers": {"any": {"command": ` + quote(testkit.Binary(t)) + `, "args": ["demo", "server"], "env": {"RENAMED": "[hidden 4]"}}}}`
	s.Run("server", "disable", "workshop")
	save(working, "has changed since it was shown")
	b.open("/servers/workshop/edit")
	save(working, "The entry is saved.")
	if got := s.configuredServer("workshop").Get("env.RENAMED").Str; got != secrets[0] {
		t.Errorf("the renamed variable is %q", got)
	}
	s.agent.Call("workshop__current_time", nil)
	v := s.loggedInVisitor()
	testkit.Lacks(t, v.get("/activity/audit").is(http.StatusOK, "edit server workshop").body, secrets...)
	v.get("/servers/absent/edit").is(http.StatusNotFound)
}

func TestAServerThatLacksASecretComesFirstAndAsksForIt(t *testing.T) {
	locked := demoServer(t)
	locked["env"] = object{"PIN": "${secret:PIN}"}
	home := testkit.NewHome(t, object{"mcpServers": object{"a": demoServer(t), "locked": locked}})
	home.Try("", "sync")
	s := serveHome(home)
	b := s.loggedInTab()
	b.open("/servers")
	run(b, chromedp.Click(b.need(".head a.primary")))
	testkit.Eventually(t, "the form has the focus", func() bool { return b.has("[name=text]:focus") && evaluate[string](b, "location.hash") == "" })
	b.fill("[name=text]", "{}")
	b.press("add")
	b.need("form #failure:focus")
	b.follow("#states a")
	b.shows("the secret PIN is not set")
	b.fill("li input[type=password]", "s3cret-value")
	b.press("set-secret")
	s.agent.Call("locked__current_time", nil)
}
