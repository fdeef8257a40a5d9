package ui_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/tidwall/gjson"

	"toolcrib/internal/testkit"
)

func TestAnAgentsToolIsApprovedAndThenWorks(t *testing.T) {
	s := newSite(t, nil)
	server := s.newAuthoredServer("shop")
	s.manage("create_server_secret", object{"server_id": server, "key": "PIN"})
	id := s.submit(server, "pin_length", "async def main(extra: int):\n    return len(secrets['PIN']) + extra\n", "I need this for the till.")

	// The agent's link logs nobody in, and is where the login ends.
	b := s.newTab()
	b.open("/approvals/" + id)
	b.shows("Log in", "toolcrib ui")
	b.open(s.link())
	b.shows("shop__pin_length", "I need this for the till.", "secrets: PIN", "no network")
	b.need(".code .k")
	b.press("approve")
	b.shows("1 request approved.")

	b.follow(".banner a[href^='/authored']")
	b.fill("li input[type=password]", "s3cret-value")
	b.press("set-secret")
	b.press("start")
	testkit.Lacks(t, evaluate[string](b, "document.documentElement.outerHTML"), "s3cret-value")
	if got := s.agent.Call("shop__pin_length", object{"extra": 30}).Text; got != "42" {
		t.Errorf("the tool gave %s", got)
	}

	// An edit is shown as a change, and a verdict covers only what was shown.
	edit := func(body string) {
		s.manage("update_tool", object{"tool_id": id, "python_code": "async def main(extra: int):\n    return " + body + "\n"})
	}
	edit("'shown'")
	b.open("/approvals/" + id)
	testkit.Contains(t, evaluate[string](b, `document.querySelector(".removed").textContent`), "len(secrets")
	testkit.Contains(t, evaluate[string](b, `document.querySelector(".added").textContent`), "shown")
	edit("'swapped in'")
	b.press("approve")
	b.shows("has changed since it was shown", "swapped in")
	b.fill("[name=reason]", "It no longer does its job.")
	b.press("reject")
	testkit.Contains(t, s.manage("get_tool_status", object{"tool_id": id}).Raw, "It no longer does its job.")

	b.open("/catalog/shop__pin_length")
	b.shows("Version 3", "Logs", `"extra": 30`)
	run(b, chromedp.Click(b.need("details:has([value=roll-back]) summary")))
	b.press("roll-back")
	b.press("revoke")
	s.agent.Fail("shop__pin_length", object{"extra": 30})
	b.open("/activity/audit")
	b.shows("approve tool shop__pin_length", "revoke tool", "set secret shop PIN", "ui:link@127.0.0.1")
}

func TestAnEditedToolIsListedAsApprovedAndCanBeRevoked(t *testing.T) {
	s := newSite(t, nil)
	server := s.newAuthoredServer("shop")
	id := s.submit(server, "price", "async def main():\n    return 'first'\n", "The till needs it.")
	edit := func(word string) {
		s.manage("update_tool", object{"tool_id": id, "python_code": "async def main():\n    return '" + word + "'\n"})
	}
	v := s.loggedInVisitor()
	edit("second")
	v.get("/approvals/"+id).is(http.StatusOK, "second", "The till needs it.")
	s.Run("approve", id, "--yes")
	s.manage("start_server", object{"server_id": server})

	edit("third")
	testkit.Lacks(t, v.get("/approvals/"+id).is(http.StatusOK, "Version 2 stays approved").body, "The requester says")
	s.Run("reject", id, "--reason", "No.")
	listed := v.get("/approvals?show=approved").is(http.StatusOK, "shop__price", "second", "a newer version is rejected")
	testkit.Lacks(t, listed.body, "third")

	edit("fourth")
	v.post("/approvals", "revoke", "request", listed.field("request")).leadsTo("/approvals")
	s.agent.Fail("shop__price", nil)
}

func TestRequestsArriveAndAreDecidedInBulk(t *testing.T) {
	s := newSite(t, withDemo(t, object{"policy": object{"ask": []string{"workshop__*"}}}))
	b := s.loggedInTab()
	b.open("/approvals")
	b.shows("Nothing waits for you")
	call := func(text string) object { return object{"text": text} }
	s.hold("workshop__count_words", call("first one"))
	b.await("first one")
	run(b, chromedp.Click(b.need("[name=request]")))
	s.hold("workshop__count_words", call("second"))
	s.hold("workshop__count_words", call("third"))
	b.await("third")
	if ticked := evaluate[int](b, `document.querySelectorAll("[name=request]:checked").length`); ticked != 1 {
		t.Errorf("%d are ticked, want only the one from before", ticked)
	}

	b.press("reject")
	b.shows("A rejection needs a reason")
	b.fill("[name=reason]", "Count them yourself.")
	b.press("reject")
	testkit.Contains(t, s.agent.Fail("workshop__count_words", call("first one")).Text, "Count them yourself.")

	run(b, chromedp.Click(b.need("[data-tick-all]")))
	b.press("approve")
	b.shows("2 requests approved.", "Nothing waits for you")
	s.agent.Call("workshop__count_words", call("second"))
	s.agent.Call("workshop__count_words", call("third"))
}

func TestByKeyboardAlone(t *testing.T) {
	s := newSite(t, withDemo(t, object{"policy": object{"ask": []string{"workshop__sha256"}}}))
	s.setPassword(password)
	id := s.hold("workshop__sha256", object{"text": "x"})
	b := s.newTab()
	tabTo := func(selector string) {
		t.Helper()
		for range 40 {
			if run(b, chromedp.KeyEvent(kb.Tab)); evaluate[bool](b, "document.activeElement.matches(%q)", selector) {
				if evaluate[string](b, "getComputedStyle(document.activeElement).outlineStyle") == "none" {
					t.Errorf("%s has no focus ring", selector)
				}
				return
			}
		}
		t.Fatalf("Tab does not reach %s", selector)
	}
	b.open("/approvals/" + id)
	testkit.Eventually(t, "the password has the focus", func() bool { return b.has("[name=password]:focus") })
	run(b, chromedp.KeyEvent(password))
	b.navigate(chromedp.KeyEvent(kb.Enter))

	tabTo("[name=reason]")
	run(b, chromedp.KeyEvent("fine"+kb.Enter)) // decides nothing
	tabTo("[value=approve]")
	b.navigate(chromedp.KeyEvent(kb.Enter))
	s.agent.Call("workshop__sha256", object{"text": "x"})

	b.open("/catalog")
	run(b, chromedp.KeyEvent("/"))
	run(b, chromedp.KeyEvent("fahrenheit"))
	b.await("(fahrenheit)")
	tabTo("#results a")
	b.navigate(chromedp.KeyEvent(kb.Enter))
	if !strings.HasSuffix(b.path(), "celsius_to_fahrenheit") {
		t.Errorf("the first hit is %s", b.path())
	}
	if searches := gjson.Get(s.Run("stats", "--json"), "searches").Raw; searches != "0" {
		t.Errorf("keystrokes were logged as %s searches", searches)
	}
}
