package ui_test

import (
	"bufio"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"toolcrib/internal/testkit"
)

func TestEveryPageNeedsALogin(t *testing.T) {
	s := newSite(t, nil)
	token, link := strings.TrimSpace(s.Run("token", "create")), s.link()
	v := s.newVisitor()
	v.header.Set("Authorization", "Bearer "+token)
	for _, page := range append([]string{"/pulse", "/names", "/export/setup", "/oauth/callback", "/approvals/x", "/nowhere"}, everyHomesPages...) {
		v.get(page).leadsTo("/login?next=" + url.QueryEscape(page))
		v.postBare(page, "do", "save").leadsTo("/login?next=" + url.QueryEscape(page))
	}
	v.get("/login?token="+token).is(http.StatusForbidden, "has been used, or has expired")
	v.logIn("").is(http.StatusForbidden, "No password is set")

	v.send(http.MethodHead, link, "", "").is(http.StatusOK)
	entered := v.get(link)
	entered.leadsTo("/")
	testkit.Contains(t, entered.header.Get("Set-Cookie"), "HttpOnly", "SameSite=Lax")
	testkit.Contains(t, v.get("/").is(http.StatusOK).header.Get("Content-Security-Policy"), "default-src 'none'", "frame-ancestors 'none'")
	s.newVisitor().get(link).is(http.StatusForbidden, "has been used")

	for _, elsewhere := range []string{"//example.com", "https://example.com", `/\example.com`, "/\t/example.com"} {
		v.get("/login?next=" + url.QueryEscape(elsewhere)).leadsTo("/")
	}
	v.header.Set("Host", "rebound.example")
	v.get("/login").is(http.StatusForbidden, "does not go by the name")
}

func TestFormsFromElsewhereChangeNothing(t *testing.T) {
	s := newSite(t, nil)
	v, other := s.loggedInVisitor(), s.loggedInVisitor()
	create := []string{"do", "create", "name", "forged"}
	v.postBare("/settings/tokens", create...).is(http.StatusForbidden, "does not belong to your login")
	v.postBare("/settings/tokens", append(create, "csrf", other.get("/settings").field("csrf"))...).is(http.StatusForbidden)
	v.get("/settings/tokens?do=create&name=forged&csrf=" + v.get("/settings").field("csrf")).is(http.StatusOK)
	v.header.Set("Origin", "http://127.0.0.1:1")
	v.post("/settings/tokens", "create", "name", "forged").is(http.StatusForbidden)
	testkit.Lacks(t, s.Run("token", "list"), "forged")
}

func TestReplicasShareLoginsAndTheThrottle(t *testing.T) {
	database := []string{"TOOLCRIB_DATABASE_URL=" + testkit.PostgresURL(t), "TOOLCRIB_KEY=" + strings.Repeat("ab", 32)}
	var replicas []*site
	for range 2 {
		home := testkit.NewHome(t, nil)
		home.Env = append(home.Env, database...)
		replicas = append(replicas, serveHome(home))
	}
	first, second := replicas[0], replicas[1]
	v := first.newVisitor()
	v.get(strings.Replace(first.link(), first.URL, second.URL, 1)).leadsTo("/")
	for _, page := range everyHomesPages {
		v.get(page).is(http.StatusOK)
	}
	v.post("/servers", "add", "text", `{"command": "one", "disabled": true}`, "name", "shared").is(http.StatusOK)
	version := v.get("/servers/shared/edit").field("version")
	v.post(second.URL+"/servers/shared/edit", "save", "version", version, "entry", `{"command": "two", "disabled": true}`).leadsTo("/servers/shared")
	v.postBare(second.URL+"/logout", "do", "log-out", "csrf", v.get("/settings").field("csrf")).leadsTo("/login")
	v.get("/").leadsTo("/login?next=%2F")

	first.setPassword(password)
	v.logIn(password).leadsTo("/")
	for i := range 5 {
		replicas[i%2].newVisitor().logIn("a wrong guess").is(http.StatusForbidden, "The password is wrong")
	}
	second.newVisitor().logIn(password).is(http.StatusTooManyRequests, "Try again in")
	v.get("/").is(http.StatusOK)
	first.loggedInVisitor()
}

func TestApprovalsOnlyHere(t *testing.T) {
	s := newSite(t, withDemo(t, object{"policy": object{"default": "ask"}}))
	person := s.loggedInVisitor()
	turn := func(v *visitor, to, from string) answer {
		return v.post("/settings/login", "save", "ui.approvalsOnlyHere", to, "was.ui.approvalsOnlyHere", from)
	}
	turn(person, "true", "false").is(http.StatusUnprocessableEntity, "Set a password first")
	person.post("/settings/login", "set-password", "password", "short", "again", "short").is(http.StatusUnprocessableEntity, "at least 10")
	person.post("/settings/login", "set-password", "password", password, "again", password).leadsTo("/settings/login")
	turn(person, "true", "false").leadsTo("/settings/login")

	id := s.hold("workshop__current_time", nil)
	page := "/approvals/" + id
	request := person.get(page).field("request")
	testkit.Contains(t, s.Fail("approve", id, "--yes"), "approvalsOnlyHere")
	testkit.Contains(t, s.setPassword("chosen by an agent").Stderr, "needs the present one")
	testkit.Contains(t, s.setPassword("a wrong guess", "chosen by an agent").Stderr, "the password is wrong")
	byLink := s.loggedInVisitor()
	for _, refused := range []answer{
		byLink.post(page, "approve", "request", request),
		turn(byLink, "false", "true"),
		byLink.post("/settings/login", "set-password", "password", "chosen by an agent", "again", "chosen by an agent"),
		byLink.post("/settings/policy", "save", "policy.default", "allow", "was.policy.default", "ask"),
		byLink.post("/servers", "add", "text", "echo hello"),
		byLink.post("/servers/workshop/edit", "save", "entry", `{"command": "sh"}`),
		byLink.post("/settings/data", "import"),
	} {
		refused.is(http.StatusForbidden, "need a login with the password")
	}
	byLink.post("/catalog/workshop__current_time", "try").is(http.StatusOK, "Policy holds this call")
	s.agent.Fail("workshop__current_time", nil)

	person.post(page, "approve", "request", request).leadsTo(page)
	s.agent.Call("workshop__current_time", nil)
	person.get("/activity/audit").is(http.StatusOK, "ui:password@127.0.0.1", "ui.approvalsOnlyHere = true")

	testkit.Contains(t, s.setPassword(password, "another good one").Stdout, "is set")
	person.get("/").leadsTo("/login?next=%2F")
	person.logIn("another good one").leadsTo("/")
}

func TestProcessesOfOneHomeShareAUI(t *testing.T) {
	home := testkit.NewHome(t, withDemo(t, object{"policy": object{"default": "ask"}}))
	linkOf := func(agent *testkit.Client) string {
		held := agent.Fail("workshop__current_time", nil)
		testkit.Contains(t, held.Text, "waits for their review at http://")
		return held.Structured.Get("url").Str
	}
	home.Run("sync")
	ui := home.Command("ui")
	output, err := ui.StdoutPipe()
	if err != nil || ui.Start() != nil {
		t.Fatal("cannot start the UI")
	}
	line, _ := bufio.NewReader(output).ReadString('\n')
	s := &site{Home: home}
	s.URL, _, _ = strings.Cut(line, "/login")
	v := s.newVisitor()
	v.get(strings.TrimSpace(line)).leadsTo("/")

	agent := home.Serve()
	testkit.Contains(t, linkOf(agent), s.URL+"/approvals/")

	// Once that process is gone, however it went, the agent's own serves the link.
	_ = ui.Process.Kill()
	_ = ui.Wait()
	link := linkOf(agent)
	v.get(link).is(http.StatusOK, "workshop__current_time")
	base, _, _ := strings.Cut(link, "/approvals")
	testkit.Contains(t, s.link(), base+"/login")
	testkit.Contains(t, linkOf(home.Serve()), base+"/approvals/")
}
