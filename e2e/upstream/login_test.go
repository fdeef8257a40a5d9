package upstream_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"toolcrib/internal/testkit"
	"toolcrib/internal/testkit/rogue"
)

// logIn runs "server login", and plays the person. One whose browser is on another machine pastes the address.
func logIn(t *testing.T, h *testkit.Home, paste bool) {
	t.Helper()
	cmd := h.Command("server", "login", "r", "--no-browser")
	stdout, _ := cmd.StdoutPipe()
	stdin, _ := cmd.StdinPipe()
	cmd.Stderr = t.Output()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(stdout)
	for lines.Scan() && !strings.Contains(lines.Text(), "http://") {
	}
	browser := http.Client{CheckRedirect: func(back *http.Request, _ []*http.Request) error {
		if paste {
			fmt.Fprintf(stdin, "http://127.0.0.1/callback?code=c&state=STRAY\n%s\n", back.URL)
			return http.ErrUseLastResponse
		}
		return nil
	}}
	page, err := browser.Get(strings.TrimSpace(lines.Text()))
	if err != nil {
		t.Fatal(err)
	}
	defer page.Body.Close()
	_, _ = io.Copy(io.Discard, stdout)
	if err := cmd.Wait(); err != nil {
		t.Fatal(err)
	}
}

func (i *issuer) want(t *testing.T, logins, refreshes int) {
	t.Helper()
	i.with(func() {
		if i.logins != logins || i.refreshes != refreshes {
			t.Errorf("%d logins and %d refreshes, want %d and %d", i.logins, i.refreshes, logins, refreshes)
		}
	})
}

func callTogether(t *testing.T, clients ...*testkit.Client) {
	var calls sync.WaitGroup
	for range 4 {
		for _, c := range clients {
			calls.Go(func() {
				if answer := c.Try("r__count", nil); answer.IsError {
					t.Error(answer.Text)
				}
			})
		}
	}
	calls.Wait()
}

func TestOneRefreshForAllProcesses(t *testing.T) {
	t.Parallel()
	auth := &issuer{lifetime: 3600}
	h := homeWith(t, rogue.HTTP(t, rogue.Options{}, auth.guard))
	first := h.Serve()
	testkit.Contains(t, first.Fail("call_tool", object{"name": "r__count"}).Text, "toolcrib server login r")
	wantText(t, status(h, "r").Get("state").Str, "needs_login")
	logIn(t, h, false)
	second := h.Serve()
	for refreshes := range 3 {
		callTogether(t, first, second)
		auth.want(t, 1, refreshes)
		auth.with(func() { auth.access = "" })
	}

	auth.with(func() { auth.down = true })
	testkit.Contains(t, first.Fail("r__count", nil).Text, "could not be renewed")
	auth.with(func() { auth.down = false })
	seen := second.Call("r__seen", nil).Structured.Raw
	auth.want(t, 1, 3)

	files, _ := filepath.Glob(filepath.Join(h.Dir, "toolcrib.db*"))
	for _, file := range files {
		stored, _ := os.ReadFile(file)
		seen += string(stored)
	}
	auth.with(func() {
		for _, token := range auth.issued {
			if strings.Contains(seen, token) {
				t.Error("a token is readable in a result or in the database")
			}
		}
	})

	auth.with(func() { auth.access, auth.refresh = "", "revoked" })
	testkit.Contains(t, first.Fail("r__count", nil).Text, "toolcrib server login r")
	testkit.Contains(t, second.Fail("r__count", nil).Text, "toolcrib server login r")
	auth.want(t, 1, 4)
	logIn(t, h, true)
	callTogether(t, first, second)

	h.Run("server", "logout", "r")
	auth.with(func() { wantText(t, auth.refresh, "") })
	testkit.Contains(t, first.Fail("r__count", nil).Text, "toolcrib server login r")
}

func TestTokenIsRenewedBeforeItExpires(t *testing.T) {
	t.Parallel()
	auth := &issuer{lifetime: 1}
	h := homeWith(t, rogue.HTTP(t, rogue.Options{Modern: true}, auth.guard))
	logIn(t, h, false)
	var before int
	auth.with(func() { auth.lifetime, before = 3600, auth.refreshes })
	time.Sleep(time.Second)
	callTogether(t, h.Serve(), h.Serve())
	auth.want(t, 1, before+1)
}

func TestClientSecretIsPresentedAsTheIssuerWants(t *testing.T) {
	t.Parallel()
	for _, wanted := range []string{"header:shush id: form:", "header:shush id:crib form:", "header: id:crib form:shush"} {
		auth := &issuer{lifetime: 3600, knows: func(r *http.Request) bool {
			_, inHeader, _ := r.BasicAuth()
			return "header:"+inHeader+" id:"+r.FormValue("client_id")+" form:"+r.FormValue("client_secret") == wanted
		}}
		server := rogue.HTTP(t, rogue.Options{}, auth.guard)
		server.Entry["oauth"] = object{"clientId": "crib", "clientSecret": "shush"}
		h := homeWith(t, server)
		logIn(t, h, false)
		auth.with(func() { auth.access = "" })
		h.Run("call", "r__count")
		auth.want(t, 1, 1)
	}
}

func TestTokenGoesToNoOtherAddress(t *testing.T) {
	t.Parallel()
	h := homeWith(t, rogue.HTTP(t, rogue.Options{}, (&issuer{lifetime: 3600}).guard))
	logIn(t, h, false)
	h.SetConfig(configOf(rogue.HTTP(t, rogue.Options{})))
	testkit.Lacks(t, h.Run("call", "r__seen"), "Authorization")
}
