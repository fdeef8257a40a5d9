package authored_test

import (
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"toolcrib/internal/testkit"
)

const mcpboxExport = "testdata/mcpbox-export.json"

func TestImportFromMCPBox(t *testing.T) {
	// The file's server clashes with the workshop's, and no setting approves what is imported.
	w := newWorkshop(t, autoApprove)
	sample, err := os.ReadFile(mcpboxExport)
	if err != nil {
		t.Fatal(err)
	}
	path := w.Write("export.json", string(sample))
	testkit.Contains(t, w.Run("import", path), "shop_imported", "pending review: 2", "broken", "SyntaxError", "api.example.com is granted")
	testkit.Contains(t, w.Run("import", path), "here already")

	server := w.do("get_server", args{"server_id": "shop_imported"})
	equal(t, server.Get("tools.#.[name,enabled,approval_status]"), `[["greet",true,"pending_review"],["resting",false,"pending_review"]]`)
	equal(t, server.Get("[default_timeout_ms,allowed_hosts.#,pending_requests.network]"), `[20000,2,1]`)
	equal(t, w.do("get_tool", args{"tool_id": "shop_imported__resting"}).Get("timeout_ms"), "5000")
	greet := server.Get("tools.0.id").Str
	equal(t, w.do("get_tool_status", args{"tool_id": greet}).Get("module_requests.#.[status,rejection_reason]"), `[["rejected","not needed"]]`)
	w.refused("start_server", args{"server_id": "shop_imported"}, "no approved")
	w.approve(greet)
	w.do("start_server", args{"server_id": "shop_imported"})
	equal(t, w.agent.Call("greet", nil).Text, "héllo you")

	t.Run("one server, saved on Windows", func(t *testing.T) {
		h := testkit.NewHome(t, nil)
		single := strings.Replace(gjson.GetBytes(sample, "servers.0").Raw, `"shop"`, `"shop (imported)"`, 1)
		h.Run("import", h.Write("one.json", "\uFEFF"+strings.ReplaceAll(single, "\n", "\r\n")))
		testkit.Contains(t, h.Run("approvals"), "shop_imported__greet")
	})
}

func TestExportComesBackTheSame(t *testing.T) {
	w := newWorkshop(t, nil)
	w.publish("inner", returning("1"))
	id := w.publish("outer", returning("await tools.call('inner')"))
	w.do("update_tool", args{"tool_id": id, "declared_tools": []string{"inner"}, "timeout_ms": 2000})
	w.do("create_server_secret", args{"server_id": w.server, "key": "KEY", "description": "A key."})
	w.grant(id, "api.example.com:8443")
	summary := func(export string) string {
		return gjson.Get(export, "servers.#.[name,allowed_hosts,secrets,tools.#.[name,python_code,declared_tools,timeout_ms]]|@ugly").Raw
	}
	exported := w.Run("export", "tools")
	testkit.Contains(t, summary(exported), "shop__inner", "api.example.com:8443", "A key.")

	for _, file := range []string{exported, w.Run("export")} {
		h := testkit.NewHome(t, nil)
		h.Run("import", h.Write("file.json", file))
		equal(t, summary(h.Run("export", "tools")), summary(exported))
		testkit.Contains(t, h.Fail("call", "shop__inner"), "not approved")
	}
}
