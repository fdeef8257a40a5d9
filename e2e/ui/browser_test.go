// Package ui_test uses the admin UI of the built binary, in Chromium and over plain HTTP.
package ui_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	"toolcrib/internal/testkit"
)

var closeBrowser = func() {}

func TestMain(m *testing.M) {
	defer func() { closeBrowser() }()
	m.Run()
}

func findChromium() string {
	for _, name := range []string{os.Getenv("CHROMIUM"), "chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}

var browser = sync.OnceValues(func() (context.Context, error) {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(findChromium()), chromedp.DisableGPU,
		chromedp.StartTimeout(testkit.Patience), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.WindowSize(1280, 800))
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, cancel := chromedp.NewContext(allocator)
	closeBrowser = func() { cancel(); stop() }
	return ctx, chromedp.Do(ctx)
})

// tab is a page with cookies of its own. A script's error, or a breach of the content policy, fails the test.
type tab struct {
	*site
	ctx context.Context
}

func (s *site) newTab() *tab {
	s.T.Helper()
	if findChromium() == "" {
		testkit.Missing(s.T, "Chromium is not on the PATH, and CHROMIUM does not name it")
	}
	shared, err := browser()
	if err != nil {
		s.T.Fatal(err)
	}
	ctx, cancel := chromedp.NewContext(shared, chromedp.WithNewBrowserContext())
	messages := chromedp.Console(ctx)
	var listening sync.WaitGroup
	listening.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.Source != "network" && (message.IsException() || message.Type == "error") {
				s.T.Errorf("the browser says: %s", message)
			}
		}
	})
	s.T.Cleanup(func() { cancel(); listening.Wait() })
	return &tab{s, ctx}
}

// loggedInTab has come in by a one-time link.
func (s *site) loggedInTab() *tab {
	b := s.newTab()
	b.open(s.link())
	return b
}

func run[T any](b *tab, action chromedp.Action[T]) T {
	b.T.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, testkit.Patience)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	if err != nil {
		b.T.Fatal(err)
	}
	return value
}

func (b *tab) open(address string) {
	b.T.Helper()
	if strings.HasPrefix(address, "/") {
		address = b.URL + address
	}
	run(b, chromedp.Navigate(address))
}

func evaluate[T any](b *tab, format string, args ...any) T {
	b.T.Helper()
	return run(b, chromedp.Evaluate[T](fmt.Sprintf(format, args...)))
}

func (b *tab) path() string { return evaluate[string](b, "location.pathname") }

func (b *tab) text() string { return evaluate[string](b, "document.body.textContent") }

func (b *tab) has(selector string) bool {
	return evaluate[bool](b, "!!document.querySelector(%q)", selector)
}

// need fails at once, where chromedp would wait for an element that never comes.
func (b *tab) need(selector string) chromedp.CSS {
	b.T.Helper()
	if !b.has(selector) {
		b.T.Fatalf("no %s in:\n%s", selector, strings.Join(strings.Fields(b.text()), " "))
	}
	return chromedp.CSS(selector)
}

func (b *tab) shows(parts ...string) {
	b.T.Helper()
	testkit.Contains(b.T, strings.Join(strings.Fields(b.text()), " "), parts...)
}

func (b *tab) await(part string) {
	b.T.Helper()
	testkit.Eventually(b.T, "the page shows "+part, func() bool { return strings.Contains(b.text(), part) })
}

func (b *tab) fill(selector, text string) {
	b.T.Helper()
	evaluate[string](b, "document.querySelector(%q).value = %s", b.need(selector), quote(text))
}

func (b *tab) value(selector string) string {
	b.T.Helper()
	return evaluate[string](b, "document.querySelector(%q).value", b.need(selector))
}

// navigate does something that leads to another page, and waits for that.
func (b *tab) navigate(action chromedp.Action[chromedp.Void]) {
	b.T.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, testkit.Patience)
	defer cancel()
	if _, err := chromedp.RunResponse(ctx, action); err != nil {
		b.T.Fatal(err)
	}
}

func (b *tab) follow(selector string) {
	b.T.Helper()
	b.navigate(chromedp.Click(b.need(selector)))
}

// press clicks the button of an action.
func (b *tab) press(action string) {
	b.T.Helper()
	b.follow("button[value=" + action + "]")
}
