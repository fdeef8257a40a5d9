package netguard

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"

	"toolcrib/internal/catalog"
)

func target(t *testing.T, text string) Target {
	t.Helper()
	parsed, err := ParseTarget(text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestParseTarget(t *testing.T) {
	for text, want := range map[string]string{
		" API.Example.com. ": "api.example.com", "example.com:8443": "example.com:8443", "[::1]:80": "[::1]:80",
		"::ffff:10.0.0.1": "10.0.0.1", "[2001:DB8::1]": "2001:db8::1",
	} {
		if got := target(t, text).String(); got != want {
			t.Errorf("ParseTarget(%q) = %s, want %s", text, got, want)
		}
	}
	for _, text := range []string{
		"", "*.example.com", "https://example.com", "example.com/path", "a@example.com", "example.com:0", "example.com:70000",
		"2130706433", "0x7f.1", "127.1", "0177.0.0.1", "fe80::1%eth0", "exаmple.com", "a b.com", "10.0.0.0/8",
	} {
		if got, err := ParseTarget(text); err == nil {
			t.Errorf("ParseTarget(%q) = %v", text, got)
		}
	}
}

// Nothing is dialled here: the addresses go only to the check.
func TestCheck(t *testing.T) {
	granted := Rules{Local: []string{"127.0.0.1:8080", "localhost:9090", "169.254.169.254:80", "127.0.0.1"}}
	for _, grant := range []string{"api.test", "one.test:8443", "10.0.0.5:80", "127.0.0.1", "localhost", "169.254.169.254"} {
		granted.Grants = append(granted.Grants, target(t, grant))
	}
	public, listedOnly := Rules{AllPublic: true}, Rules{Local: granted.Local}
	const outside = "93.184.216.34"
	for _, c := range []struct {
		rules                  Rules
		host, address, refusal string
	}{
		{granted, "api.test:443", outside, ""},
		{granted, "api.test:443", "2606:2800:220:1::1", ""},
		{granted, "sub.api.test:443", outside, "not been granted"},
		{granted, "one.test:8443", outside, ""},
		{granted, "one.test:443", outside, "not been granted"},
		{granted, "api.test:80", "10.0.0.5", ""},
		{granted, "api.test:443", "10.0.0.5", "grant of its own"},
		{granted, "api.test:80", "::ffff:192.168.1.1", "grant of its own"},
		{granted, "api.test:80", "100.64.0.1", "grant of its own"},
		{granted, "api.test:80", "fd12::1", "grant of its own"},
		{granted, "127.0.0.1:8080", "127.0.0.1", ""},
		{granted, "localhost:9090", "::1", ""},
		{granted, "127.0.0.1:8081", "127.0.0.1", "loopback"},
		{granted, "api.test:80", "::ffff:127.0.0.1", "loopback"},
		{granted, "api.test:80", "::1", "loopback"},
		{granted, "169.254.169.254:80", "169.254.169.254", "no tool may reach"},
		{listedOnly, "127.0.0.1:8080", "127.0.0.1", "not been granted"},
		{public, "any.test:443", outside, ""},
		{public, "10.0.0.5:80", "10.0.0.5", "grant of its own"},
		{public, "127.0.0.2:80", "127.0.0.2", "loopback"},
		{public, "metadata.google.internal:80", outside, "no tool may reach"},
	} {
		err := c.rules.Check(target(t, c.host), netip.MustParseAddr(c.address))
		if (err == nil) != (c.refusal == "") || (err != nil && !strings.Contains(err.Error(), c.refusal)) {
			t.Errorf("Check(%s, %s) = %v, want %q", c.host, c.address, err, c.refusal)
		}
	}
	for _, address := range []string{
		"169.254.169.254", "::ffff:169.254.169.254", "64:ff9b::a9fe:a9fe", "2002:a9fe:a9fe::", "fe80::1", "fd00:ec2::254",
		"100.100.100.200", "168.63.129.16", "192.0.0.192", "0.0.0.0", "::", "224.0.0.1", "255.255.255.255",
	} {
		rules := Rules{AllPublic: true, Grants: []Target{target(t, address)}, Local: []string{Target{address, 80}.String()}}
		if rules.Check(target(t, "api.test:80"), netip.MustParseAddr(address)) == nil {
			t.Errorf("%s can be reached", address)
		}
	}
}

func TestEveryRedirectIsChecked(t *testing.T) {
	var reached atomic.Int32
	second := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reached.Add(1)
		fmt.Fprintf(w, "second%s%s", r.Header.Get("Authorization"), r.Referer())
	}))
	defer second.Close()
	first := httptest.NewServer(http.RedirectHandler(second.URL, http.StatusFound))
	defer first.Close()
	rules := Rules{Grants: []Target{{Host: "127.0.0.1"}}, Local: []string{first.Listener.Addr().String()}}
	get := func(url string, follow bool) (response, error) {
		current := rules
		guard := New(func(context.Context) (Rules, error) { return current, nil })
		defer guard.Close()
		reply, err := guard.Serve(t.Context(), catalog.JSON(request{
			Method: "GET", URL: url, FollowRedirects: follow, Headers: map[string]string{"authorization": "key"},
		}))
		got, _ := reply.(response)
		return got, err
	}

	if reply, err := get(first.URL, false); err != nil || reply.Status != http.StatusFound {
		t.Errorf("without following: %v, %v", reply, err)
	}
	if _, err := get(first.URL, true); catalog.CodeOf(err) != catalog.Denied || reached.Load() != 0 {
		t.Errorf("to a port that is not listed: %v, reached %d times", err, reached.Load())
	}
	rules.Local = append(rules.Local, second.Listener.Addr().String())
	if reply, err := get(first.URL, true); err != nil || string(reply.Body) != "second" {
		t.Errorf("to a listed port: %q, %v", reply.Body, err)
	}
	if _, err := get("file:///nothing", false); catalog.CodeOf(err) != catalog.Invalid {
		t.Errorf("a file URL: %v", err)
	}
}
