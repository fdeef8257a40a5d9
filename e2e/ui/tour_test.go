package ui_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"toolcrib/internal/testkit"
)

var everyHomesPages = []string{
	"/", "/approvals", "/catalog", "/graph", "/servers", "/chains", "/activity", "/activity/audit", "/settings",
	"/settings/policy", "/settings/modules", "/settings/secrets", "/settings/tokens", "/settings/data", "/settings/login",
}

// tour checks that pages fit a phone and that their controls have names. If
// TOOLCRIB_SCREENSHOTS names a folder, it also saves them there, at two widths and in both schemes.
func (b *tab) tour(name string, pages ...string) {
	folder := os.Getenv("TOOLCRIB_SCREENSHOTS")
	for _, page := range pages {
		run(b, chromedp.EmulateViewport(375, 740))
		b.open(page)
		if width := evaluate[int](b, "document.documentElement.scrollWidth"); width > 375 {
			b.T.Errorf("%s is %d pixels wide on a phone", page, width)
		}
		if nameless := evaluate[[]string](b, `[...document.querySelectorAll("input:not([type=hidden]), select, textarea")]
			.filter(control => !control.labels.length && !control.ariaLabel).map(control => control.outerHTML)`); len(nameless) > 0 || b.has("#failure") {
			b.T.Errorf("%s failed, or has controls without a name: %s", page, nameless)
		}
		if folder != "" {
			file := filepath.Join(folder, name+regexp.MustCompile(`\W+`).ReplaceAllString(page, "-"))
			b.photograph(file + ".phone")
			run(b, chromedp.EmulateViewport(1280, 800))
			b.photograph(file + ".desktop")
		}
	}
}

func (b *tab) photograph(file string) {
	for _, scheme := range []string{"dark", "light"} {
		run(b, chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
			_, err := chromedp.Call(ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
				Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
			})
			return err
		}))
		if err := os.WriteFile(fmt.Sprintf("%s.%s.png", file, scheme), run(b, chromedp.FullScreenshot(100)), 0o600); err != nil {
			b.T.Fatal(err)
		}
	}
}

func TestPagesOfAnEmptyHome(t *testing.T) {
	s := newSite(t, nil)
	b := s.newTab()
	b.tour("empty", "/login")
	b.open(s.link())
	b.tour("empty", everyHomesPages...)
}

const forecast = `async def main(city: str, days: int = 3):
    """Get the weather forecast for a city."""
    reply = await http.get(
        "https://api.example.com/forecast",
        params={"q": city, "days": days},
        headers={"Authorization": f"Bearer {secrets['API_KEY']}"},
    )
%s
`

func TestPagesOfAHomeInUse(t *testing.T) {
	s := newSite(t, object{
		"mcpServers": object{"workshop": demoServer(t), "tickets": object{"command": "tickets-mcp"}},
		"policy":     object{"ask": []string{"workshop__list_directory"}},
	})
	server := s.newAuthoredServer("weather")
	s.manage("create_server_secret", object{"server_id": server, "key": "API_KEY", "description": "From the provider's account page"})
	tool := s.submit(server, "forecast", fmt.Sprintf(forecast, "    return reply.json()"), "No tool in the catalog gives a forecast.")
	host := s.manage("request_network_access", object{"tool_id": tool, "host": "api.example.com", "justification": "The forecast comes from there."})
	s.Run("approve", tool, host.Get("request_id").Str, "--yes")
	s.manage("start_server", object{"server_id": server})
	s.manage("update_tool", object{"tool_id": tool, "notes": "The answer was too long, and errors went unnoticed.", "python_code": fmt.Sprintf(forecast,
		"    reply.raise_for_status()\n    # The hourly rows are most of the answer.\n    return reply.json()[\"daily\"]")})
	s.hold("workshop__list_directory", object{"path": "reports"})

	steps := []object{
		{"id": "secret", "tool": "workshop__generate_password"},
		{"id": "digest", "tool": "workshop__sha256", "arguments": object{"text": object{"$jq": "$secret"}}},
		{"id": "now", "tool": "workshop__current_time", "parallel": true},
		{"tool": "workshop__count_words", "for_each": "[$digest, $now]", "arguments": object{"text": object{"$jq": "$item"}}},
	}
	run := s.agent.Call("run_chain", object{"steps": steps, "save_as": "new_password"}).Structured.Get("run_id").Str
	s.agent.Call("link_tools", object{"from": "workshop__sha256", "to": "workshop__count_words", "relation": "WORKS_WITH"})
	s.agent.Call("link_tools", object{"from": "workshop__generate_password", "to": "workshop__sha256", "relation": "OUTPUTS_TO"})
	s.agent.Call("find_tools", object{"query": "book a flight to Lisbon"})
	s.agent.Fail("workshop__days_between", object{"from": "May", "to": "June"})
	s.Run("token", "create", "laptop")

	b := s.loggedInTab()
	b.tour("used", everyHomesPages...)
	b.tour("used", "/approvals/"+tool, "/catalog?q=count+the+days+between+two+dates", "/catalog/workshop__days_between", "/catalog/weather__forecast",
		"/graph?entry=workshop__sha256", "/servers/workshop", "/servers/tickets", "/servers/tickets/edit",
		"/authored/"+server, "/chains/new_password", "/runs/"+run)
	b.open("/approvals/" + tool)
	b.shows("errors went unnoticed")
	b.open("/")
	b.shows("book a flight to Lisbon", "Servers that need you")
	b.open("/activity?outcome=failed")
	testkit.Lacks(t, b.text(), "workshop__sha256")
	b.shows("workshop__days_between")
}
