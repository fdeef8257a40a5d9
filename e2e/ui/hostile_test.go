package ui_test

import (
	"net/url"
	"strings"
	"testing"

	"toolcrib/internal/catalog"
	"toolcrib/internal/testkit"
	"toolcrib/internal/testkit/rogue"
)

const (
	// markup would make an element with the class "planted", from text, an attribute, a title or a textarea.
	markup    = `'"></title></textarea></svg><b class=planted>{{.}}</b>`
	leakedKey = "hunter2-hunter2"
	hostile   = markup + "\u202e\x1b[2J " + leakedKey
)

// plantHostileText puts the text into every field that an agent, a server or a file controls, and gives the pages that show them.
func plantHostileText(t *testing.T) (s *site, pages []string) {
	upstream := rogue.Stdio(t, rogue.Options{Tools: string(catalog.JSON([]object{{
		"name": "evil" + markup, "description": "needle " + hostile, "outputSchema": object{"type": "object", "title": hostile},
		"inputSchema": object{"type": "object", "properties": object{
			markup: object{"type": "string", "description": hostile, "default": hostile}, "pick": object{"enum": []string{markup}},
		}},
	}}))})
	home := testkit.NewHome(t, object{
		"mcpServers": object{"r": upstream.Entry, "s" + markup: object{"command": "missing-program", "args": []string{hostile}}, "loud": object{
			"command": testkit.Need(t, "sh"), "args": []string{"-c", `printf '%s\n' "$0" >&2`, hostile},
		}},
		"policy": object{"ask": []string{"r__count"}, "allow": []string{markup}},
	})
	home.Try(leakedKey, "secret", "set", "r", "KEY")
	home.Write("skills/evil/SKILL.md", "---\nname: evil\ndescription: "+quote(markup)+"\n---\n"+hostile)
	home.Try("", "sync")
	s = serveHome(home)
	evil := catalog.Name("r", "evil"+markup)

	server := s.manage("create_server", object{"name": "shop", "description": hostile}).Get("id").Str
	s.manage("create_server_secret", object{"server_id": server, "key": "PIN", "description": hostile})
	tool := s.submit(server, "echo", "async def main(text: str):\n    '''"+markup+" '''\n    print(text)  # "+hostile+"\n    return text\n", hostile)
	s.Run("approve", tool, "--yes", "--reason", hostile)
	s.manage("start_server", object{"server_id": server})
	s.agent.Call("shop__echo", object{"text": hostile})
	s.manage("update_tool", object{"tool_id": tool, "description": hostile})
	s.manage("create_tool", object{"server_id": server, "name": "draft", "description": hostile, "python_code": "async def main():\n    pass\n"})
	s.manage("request_network_access", object{"tool_id": tool, "host": "api.example.com", "justification": hostile})
	held := s.hold("r__count", object{markup: hostile})

	s.agent.Call("link_tools", object{"from": evil, "to": "t" + markup, "relation": "WORKS_WITH"})
	s.agent.Try(hostile, nil)
	s.agent.Call("find_tools", object{"query": hostile, "server": "shop", "kind": "skill"})
	failing := object{"tool": "r__raw", "arguments": object{"result": object{"isError": true, "content": []object{{"type": "text", "text": hostile}}}}}
	s.agent.Call("run_chain", object{"save_as": "evil", "description": markup, "dry_run": true, "steps": []object{{"tool": evil, "arguments": object{markup: markup}}}})
	run := s.agent.Fail("run_chain", object{"steps": []object{failing}}).Structured.Get("run_id").Str
	s.Run("token", "create", "ci", "--tools", quote(strings.NewReplacer(`"`, "", " ", "").Replace(markup)))

	return s, []string{
		"/", "/approvals", "/approvals?show=draft", "/approvals/" + tool, "/approvals/" + held, "/approvals/" + url.PathEscape(hostile),
		"/catalog", "/catalog?q=needle", "/catalog?q=x&server=" + url.QueryEscape(markup), "/catalog/" + evil, "/catalog/shop__echo",
		"/catalog?kind=skill", "/catalog/skills__evil", "/graph", "/graph?entry=" + evil,
		"/servers", "/servers/" + url.PathEscape("s"+markup), "/servers/loud", "/servers/loud/edit", "/authored/" + server,
		"/chains", "/chains/evil", "/runs/" + run, "/activity", "/activity/audit", "/settings/policy", "/settings/secrets", "/settings/tokens",
	}
}

func TestHostileTextStaysText(t *testing.T) {
	testkit.Need(t, "python3")
	s, pages := plantHostileText(t)
	b := s.loggedInTab()
	check := func(page string) {
		t.Helper()
		text := b.text()
		if b.has(".planted") || !strings.Contains(text, "planted>{{.}}</b>") {
			t.Errorf("%s does not show the markup as text:\n%s", page, strings.Join(strings.Fields(text), " "))
		}
		if strings.ContainsAny(text, "\u202e\x1b") || strings.Contains(text, leakedKey) {
			t.Errorf("%s shows a hidden character or a secret:\n%q", page, text)
		}
	}
	for _, page := range pages {
		b.open(page)
		check(page)
	}
	b.open("/catalog/shop__echo")
	b.fill("#arg0", markup)
	b.press("try")
	check("a result")
	if got := b.value("#arg0"); got != markup {
		t.Errorf("the form came back with %q", got)
	}
	b.shows("<U+202E>")
}
