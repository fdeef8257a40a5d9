package authored_test

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"toolcrib/internal/testkit"
)

func TestErrorsShowTheToolsOwnLine(t *testing.T) {
	w := newWorkshop(t, autoApprove)
	id := w.publish("divide", "def ratio(n):\n    return 1 / n\n\nasync def main(n: int):\n    print('dividing')\n    return ratio(n)\n")
	testkit.Contains(t, w.agent.Fail("divide", args{"n": 0}).Text, "ZeroDivisionError at line 2", "> 2 |     return 1 / n", "dividing")

	w.do("update_tool", args{"tool_id": id, "timeout_ms": 1000, "python_code": "import time\nasync def main():\n    time.sleep(60)"})
	testkit.Contains(t, w.agent.Fail("divide", nil).Text, "timed out", "timeout_ms")
}

func TestSecretsStayHidden(t *testing.T) {
	const value = "s3cr3t/va+lue=="
	w := newWorkshop(t, autoApprove)
	w.do("create_server_secret", args{"server_id": w.server, "key": "API_KEY"})
	id := w.publish("leak", `import base64, urllib.parse
async def main(how: str, password: str = ""):
    key = secrets["API_KEY"]
    forms = [key, base64.b64encode(key.encode()).decode(), key.encode().hex(), urllib.parse.quote(key, safe="")]
    print(forms)
    if how == "raise":
        raise ValueError(forms)
    if how == "cut":
        return "x" * ((1 << 20) - 12) + key + "x" * 100
    return {"forms": forms, "length": len(key), "keys": list(secrets)}
`)
	testkit.Contains(t, w.agent.Fail("leak", args{"how": "return"}).Text, "API_KEY has no value")
	w.setSecret("shop", "API_KEY", value)
	w.setSecret("other", "OTHER_KEY", "another server's")
	equal(t, w.do("list_server_secrets", args{"server_id": w.server}).Get("secrets.#.[key,has_value]"), `[["API_KEY",true]]`)

	returned := w.agent.Call("leak", args{"how": "return", "password": "hunter22"})
	equal(t, returned.Structured.Get("[length,keys]"), `[15,["API_KEY"]]`)
	cut := w.agent.Call("leak", args{"how": "cut"}).Text
	testkit.Contains(t, cut[len(cut)-100:], "truncated")
	seen := []string{
		returned.Text, cut[len(cut)-100:], w.agent.Fail("leak", args{"how": "raise"}).Text, w.Run("call", "--json", "leak", `{"how":"return"}`),
		w.do("test_code", args{"tool_id": id, "arguments": args{"how": "return"}}).Raw,
		w.agent.Fail("mcpbox_test_code", args{"tool_id": id, "arguments": args{"how": "raise"}}).Structured.Raw,
		w.do("get_tool_logs", args{"tool_id": id}).Raw, w.Run("export", "tools"),
	}
	files, _ := filepath.Glob(filepath.Join(w.Dir, "toolcrib.db*"))
	for _, file := range files {
		stored, _ := os.ReadFile(file)
		seen = append(seen, string(stored))
	}
	for i, text := range seen {
		for _, form := range []string{value[:6], base64.StdEncoding.EncodeToString([]byte(value)), hex.EncodeToString([]byte(value)), url.QueryEscape(value), "hunter22"} {
			if strings.Contains(text, form) {
				t.Errorf("text %d has %s", i, form)
			}
		}
	}

	// The setting is about answers; the log is redacted all the same.
	w.SetConfig(args{"settings": args{"redact_secrets_in_output": "disabled"}})
	testkit.Contains(t, w.Run("call", "leak", `{"how":"return"}`), value)
	testkit.Lacks(t, w.Run("call", "mcpbox_get_tool_logs", `{"tool_id":"shop__leak"}`), value)

	w.do("delete_server", args{"server_id": w.server})
	testkit.Lacks(t, w.Run("secret", "list"), "API_KEY")
}

func TestAnUpstreamTakesItsNameBack(t *testing.T) {
	w := newWorkshop(t, autoApprove)
	id := w.publish("keys", returning("list(secrets)"))
	w.SetConfig(args{"settings": autoApprove["settings"], "mcpServers": args{"shop": args{"command": "none", "disabled": true}}})
	w.setSecret("shop", "UPSTREAM_KEY", "the upstream's")
	w.refused("test_code", args{"tool_id": id}, "same name")
	w.agent.Fail("call_tool", args{"name": "shop__keys"})
	w.do("delete_server", args{"server_id": w.server})
	testkit.Contains(t, w.Run("secret", "list"), "UPSTREAM_KEY")
}

func TestToolCodeCannotReadTheHome(t *testing.T) {
	w := newWorkshop(t, args{"settings": autoApprove["settings"], "sandbox": args{"modules": []string{"*"}}})
	w.publish("read", "import os\nasync def main(path: str):\n    return len(os.read(os.open(path, os.O_RDONLY), 10))")
	for _, name := range []string{"toolcrib.db", "config.json", "packages/../toolcrib.db"} {
		testkit.Contains(t, w.agent.Fail("read", args{"path": w.Dir + "/" + name}).Text, "Error at line 3")
	}
	equal(t, w.agent.Call("read", args{"path": "/dev/urandom"}).Text, "10")
}

func TestHTTP(t *testing.T) {
	var strays atomic.Int32
	stray := serve(t, func(http.ResponseWriter, *http.Request) { strays.Add(1) })
	echo := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/away":
			http.Redirect(w, r, "http://"+stray, http.StatusFound)
		case "/here":
			http.Redirect(w, r, "/", http.StatusFound)
		case "/slow":
			<-r.Context().Done()
		case "/missing":
			w.Header().Set("Content-Type", "text/plain; charset=latin-1")
			w.WriteHeader(http.StatusNotFound)
			_, _ = w.Write([]byte("caf\xe9"))
		case "/upload":
			file, header, _ := r.FormFile("f")
			content, _ := io.ReadAll(file)
			fmt.Fprintf(w, "%s %s %s", r.FormValue("a"), header.Filename, content)
		default:
			body, _ := io.ReadAll(r.Body)
			fmt.Fprint(w, strings.Join(strings.Fields(fmt.Sprintln(r.Method, r.URL.RawQuery, r.Header.Get("Content-Type"), r.Header.Get("Authorization"), string(body))), " "))
		}
	})
	w := newWorkshop(t, allowing(autoApprove, echo))
	id := w.publish("fetch", `async def main(url: str, method: str = "GET", options: dict = {}):
    if "files" in options:
        options["files"] = {"f": tuple(options["files"])}
    try:
        response = await http.request(method, url, **options)
        return f"{response.raise_for_status().status_code} {response.text}"
    except http.HTTPStatusError as error:
        return f"{error.response.status_code} {error.response.text if error.response.is_error else ''}"
    except http.TimeoutException:
        return "too slow"
`)
	fetch := func(method, path string, options args) args {
		return args{"url": "http://" + echo + path, "method": method, "options": options}
	}
	testkit.Contains(t, w.agent.Fail("fetch", fetch("GET", "/", args{})).Text, "mcpbox_request_network_access")
	grant := w.grant(id, "127.0.0.1")
	for want, arguments := range map[string]args{
		"200 GET q=a%20%C3%A9&n=1&n=2&on=true":            fetch("get", "/?q=a é", args{"params": args{"n": []int{1, 2}, "on": true}}),
		`200 POST application/json {"a":1}`:               fetch("POST", "/", args{"json": args{"a": 1}}),
		"200 PUT application/x-www-form-urlencoded a=b+c": fetch("PUT", "/", args{"data": args{"a": "b c"}}),
		"200 DELETE Basic dTpw":                           fetch("DELETE", "/", args{"auth": []string{"u", "p"}}),
		"200 b n.txt text":                                fetch("POST", "/upload", args{"data": args{"a": "b"}, "files": []string{"n.txt", "text"}}),
		"302 ":                                            fetch("GET", "/here", args{}),
		"200 GET":                                         fetch("GET", "/here", args{"follow_redirects": true}),
		"404 café":                                        fetch("GET", "/missing", args{}),
		"too slow":                                        fetch("GET", "/slow", args{"timeout": 0.1}),
	} {
		equal(t, w.agent.Call("fetch", arguments).Text, want)
	}

	// The host is granted on every port, but the config lists only one.
	testkit.Contains(t, w.agent.Fail("fetch", args{"url": "http://" + stray}).Text, "sandbox.allowLocal")
	testkit.Contains(t, w.agent.Fail("fetch", fetch("GET", "/away", args{"follow_redirects": true})).Text, "sandbox.allowLocal")
	if strays.Load() != 0 {
		t.Error("a request reached the port that is not listed")
	}

	other := w.do("create_server", args{"name": "other"}).Get("id").Str
	borrower := w.do("create_tool", args{"server_id": other, "name": "n", "python_code": returning(`await http.get("http://` + echo + `")`)})
	w.refused("test_code", args{"tool_id": borrower.Get("id").Str}, "not been granted")
	w.Run("revoke", grant)
	testkit.Contains(t, w.agent.Fail("fetch", fetch("GET", "/", args{})).Text, "not been granted")
}

func TestToolsCallWhatTheyDeclared(t *testing.T) {
	w := newWorkshop(t, nil)
	w.publish("double", "async def main(n: int):\n    return {'n': 2 * n}")
	id := w.publish("outer", "async def main(name: str):\n    return (await tools.call(name, n=21))['n']")
	testkit.Contains(t, w.agent.Fail("outer", args{"name": "double"}).Text, "did not declare")

	w.do("update_tool", args{"tool_id": id, "declared_tools": []string{"double", "outer"}})
	testkit.Contains(t, w.agent.Fail("outer", args{"name": "double"}).Text, "did not declare")
	testkit.Contains(t, w.Run("approvals"), "+# declared tools: shop__double, shop__outer")
	w.approve(id)
	equal(t, w.agent.Call("outer", args{"name": "double"}).Text, "42")
	testkit.Contains(t, w.agent.Fail("outer", args{"name": "outer"}).Text, "calls itself")

	w.SetConfig(args{"policy": args{"deny": []string{"shop__double"}}})
	testkit.Contains(t, w.Fail("call", "outer", `{"name":"shop__double"}`), "denied by policy")
}

func TestNumpyWorksOnceApproved(t *testing.T) {
	w := newWorkshop(t, nil)
	id := w.publish("solve", `import numpy as np
async def main(a: list, b: list):
    x = np.linalg.solve(np.array(a), np.array(b))
    return {"x": x.round(6), "sum": x.sum().round(6), "product": (np.ones((200, 200)) @ np.ones((200, 200))).max()}
`)
	system := args{"a": [][]int{{3, 1}, {1, 2}}, "b": []int{9, 8}}
	testkit.Contains(t, w.agent.Fail("solve", system).Text, "line 1", "mcpbox_request_module")
	request := w.do("request_module", args{"tool_id": id, "module_name": "numpy", "justification": "Algebra."}).Get("request_id").Str
	testkit.Contains(t, w.Run("approvals"), "installs the package numpy")
	if out := w.Try("", "approve", request, "--yes"); strings.Contains(out.Stderr, "not installed") {
		testkit.Missing(t, "numpy could not be fetched: %s", out.Stderr)
	}
	equal(t, w.agent.Call("solve", system).Text, `{"x":[2.0,3.0],"sum":5.0,"product":200.0}`)
	if !gjson.Get(w.do("get_server_modules", nil).Raw, `allowed_modules.#(=="numpy")`).Exists() {
		t.Error("numpy is not among the allowed modules")
	}
	w.Run("revoke", request)
	testkit.Contains(t, w.agent.Fail("solve", system).Text, "mcpbox_request_module")
}
