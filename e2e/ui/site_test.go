package ui_test

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
	"toolcrib/internal/testkit"
)

type object = testkit.Map

const password = "correct horse battery"

// site is a home with "serve --http" running.
type site struct {
	*testkit.Home
	URL   string
	agent *testkit.Client
}

func newSite(t *testing.T, cfg object) *site {
	t.Helper()
	return serveHome(testkit.NewHome(t, cfg))
}

func serveHome(home *testkit.Home) *site {
	served := home.ServeHTTP("--no-auth")
	return &site{home, served.URL, testkit.Connect(home.T, served.Transport(""), nil)}
}

// demoServer is the built-in example server's entry.
func demoServer(t *testing.T) object {
	return object{"command": testkit.Binary(t), "args": []string{"demo", "server"}}
}

func withDemo(t *testing.T, cfg object) object {
	cfg["mcpServers"] = object{"workshop": demoServer(t)}
	return cfg
}

func quote(text string) string { return string(catalog.JSON(text)) }

func (s *site) link() string { return strings.TrimSpace(s.Run("ui", "--no-browser")) }

func (s *site) setPassword(lines ...string) testkit.Output {
	return s.Try(strings.Join(lines, "\n")+"\n", "ui", "password")
}

// manage calls one of the tools with which agents write tools.
func (s *site) manage(tool string, arguments object) gjson.Result {
	s.T.Helper()
	return gjson.Parse(s.agent.Call("mcpbox_"+tool, arguments).Text)
}

func (s *site) newAuthoredServer(name string) string {
	s.T.Helper()
	testkit.Need(s.T, "python3")
	return s.manage("create_server", object{"name": name}).Get("id").Str
}

// submit writes a tool and asks for its review.
func (s *site) submit(server, name, code, notes string) (id string) {
	s.T.Helper()
	id = s.manage("create_tool", object{"server_id": server, "name": name, "python_code": code}).Get("id").Str
	s.manage("request_publish", object{"tool_id": id, "notes": notes})
	return id
}

// hold makes a call that policy holds, and gives the request's id.
func (s *site) hold(name string, arguments object) string {
	s.T.Helper()
	return s.agent.Fail(name, arguments).Structured.Get("approval_id").Str
}

// visitor is a browser without scripts that follows no redirect.
type visitor struct {
	t      testing.TB
	base   string
	client *http.Client
	header http.Header
}

func (s *site) newVisitor() *visitor {
	jar, _ := cookiejar.New(nil)
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &visitor{s.T, s.URL, &http.Client{Jar: jar, CheckRedirect: stay}, http.Header{}}
}

func (s *site) loggedInVisitor() *visitor {
	v := s.newVisitor()
	v.get(s.link()).leadsTo("/")
	return v
}

type answer struct {
	t      testing.TB
	status int
	header http.Header
	body   string
}

func (v *visitor) send(method, address, contentType, body string) answer {
	v.t.Helper()
	if strings.HasPrefix(address, "/") {
		address = v.base + address
	}
	request, err := http.NewRequestWithContext(v.t.Context(), method, address, strings.NewReader(body))
	if err != nil {
		v.t.Fatal(err)
	}
	request.Header, request.Host = v.header.Clone(), v.header.Get("Host")
	request.Header.Set("Content-Type", contentType)
	response, err := v.client.Do(request)
	if err != nil {
		v.t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return answer{v.t, response.StatusCode, response.Header, string(text)}
}

func (v *visitor) get(address string) answer {
	v.t.Helper()
	return v.send(http.MethodGet, address, "", "")
}

// postBare takes fields' names and values in turn.
func (v *visitor) postBare(address string, fields ...string) answer {
	v.t.Helper()
	form := url.Values{}
	for i := 0; i < len(fields); i += 2 {
		form.Add(fields[i], fields[i+1])
	}
	return v.send(http.MethodPost, address, "application/x-www-form-urlencoded", form.Encode())
}

// post is postBare with the form's token.
func (v *visitor) post(address, action string, fields ...string) answer {
	v.t.Helper()
	return v.postBare(address, append(fields, "do", action, "csrf", v.get("/settings").field("csrf"))...)
}

func (v *visitor) logIn(password string) answer {
	v.t.Helper()
	return v.postBare("/login", "do", "log-in", "password", password)
}

func (a answer) find(pattern string) string {
	a.t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(a.body)
	if match == nil {
		a.t.Fatalf("no %s in:\n%s", pattern, a.body)
	}
	return match[1]
}

func (a answer) field(name string) string {
	a.t.Helper()
	return a.find(`name="` + name + `" value="([^"]*)"`)
}

func (a answer) is(status int, parts ...string) answer {
	a.t.Helper()
	if a.status != status {
		a.t.Fatalf("status %d, want %d:\n%s", a.status, status, a.body)
	}
	testkit.Contains(a.t, a.body, parts...)
	return a
}

func (a answer) leadsTo(address string) {
	a.t.Helper()
	if got := a.is(http.StatusSeeOther).header.Get("Location"); got != address {
		a.t.Errorf("sent to %s, want %s", got, address)
	}
}
