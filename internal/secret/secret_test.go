package secret_test

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"html"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/zalando/go-keyring"

	"toolcrib/internal/config"
	"toolcrib/internal/secret"
)

const value = `p4ss "wörd"/+?&>`

func TestRedactsCommonEncodings(t *testing.T) {
	r := secret.NewRedactor([]string{value})
	for _, form := range []string{
		value, url.QueryEscape(value), url.PathEscape(value), hex.EncodeToString([]byte(value)),
		base64.StdEncoding.EncodeToString([]byte(value)), base64.URLEncoding.EncodeToString([]byte(value)), `p4ss \"w\u00f6rd\"/+?&>`,
	} {
		if got := r.Text("a " + form + " z"); got != "a [REDACTED] z" {
			t.Errorf("%s became %s", form, got)
		}
	}
	for _, user := range []string{"a:", "ab:", "abc:"} {
		got := r.Text(base64.StdEncoding.EncodeToString([]byte(user + value + "!")))
		if !strings.Contains(got, secret.Mark) || len(got) > len(secret.Mark)+12 {
			t.Errorf("basic auth for %s became %s", user, got)
		}
	}
}

func TestRedactsWhatIsEncodedTwice(t *testing.T) {
	encoders := []func(string) string{
		url.QueryEscape, html.EscapeString,
		func(text string) string { return hex.EncodeToString([]byte(text)) },
		func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) },
		func(text string) string {
			quoted, _ := json.Marshal(text)
			return string(quoted[1 : len(quoted)-1])
		},
	}
	r := secret.NewRedactor([]string{value})
	for _, inner := range encoders {
		for _, outer := range encoders {
			if form := outer(inner(value)); r.Text("a "+form+" z") != "a [REDACTED] z" {
				t.Errorf("%s became %s", form, r.Text(form))
			}
		}
	}
}

func TestKeyOfSeveralLinesIsHiddenLineByLine(t *testing.T) {
	const line = "MC4CAQAwBQYDK2VwBCIEIG5vdCBhIHJlYWwga2V5"
	r := secret.NewRedactor([]string{"-----BEGIN KEY-----\r\n" + line + "\r\n-----END KEY-----"})
	if got := r.Text("-----BEGIN KEY----- and " + line); got != "-----BEGIN KEY----- and [REDACTED]" {
		t.Errorf("got %s", got)
	}
}

func TestPasswordsOnACommandLine(t *testing.T) {
	for line, want := range map[string]string{
		"-u|ann|-p|sesame": "sesame", "-P|open-sesame|--user|ann": "open-sesame", "-p|hunter2": "hunter2", "-p|P@ss/w0rd": "P@ss/w0rd",
		"-pHunter2": "Hunter2", "-u|ann:hunter2": "hunter2", "--db-pw|sesame": "sesame", `-c|cd /srv; exec db --password 'open sesame'`: "open sesame",
		"-u|ann|-p|5432": "", "run|-u|1000:1000|-p|127.0.0.1:80:80/tcp": "", "-u|node:node": "", "-u|server.py|-p|shop": "", "-u|https://a.example|-p|shop": "",
		"-p|@scope/server@1.2": "", "-p|server@latest": "", "-p|server[cli]==1.2": "", "-p|python3.12": "", "-p|my-project-2": "", "-p|/srv/data": "",
		"-port|80": "", "-path=/srv": "", "-p|--verbose": "", `-c|db --password "$PASSWORD"`: "",
	} {
		if got := strings.Join(slices.Compact(secret.InServer(config.Server{Args: strings.Split(line, "|")})), "|"); got != want {
			t.Errorf("in %s found %q, want %q", line, got, want)
		}
	}
}

func TestRedactedJSONKeepsEverythingElse(t *testing.T) {
	r := secret.NewRedactor([]string{"hunter2", "12345678", "text", "abcdef", "defghi"})
	image := strings.Repeat("A", 300) + "textAA"
	for doc, want := range map[string]string{
		`{"b": 1.10, "a":"\u00e9", "k":"x hunter2"}`:  `{"b": 1.10, "a":"\u00e9", "k":"x [REDACTED]"}`,
		`["\u0068unter2", 12345678, true]`:            `["[REDACTED]", "[REDACTED]", true]`,
		`{"text":"abcdefghi","data":"` + image + `"}`: `{"text":"[REDACTED]","data":"` + image + `"}`,
		`{"type":"text","t":"\\"}`:                    `{"type":"text","t":"\\"}`,
	} {
		if got := string(r.JSON([]byte(doc))); got != want {
			t.Errorf("%s\n got %s\nwant %s", doc, got, want)
		}
	}
}

func FuzzRedactedJSONStaysValid(f *testing.F) {
	f.Add(`{"a":[1e10,"x\"y\u0041"],"b":null}`, `"x\"`)
	f.Add(`[false,-12345.5]`, `2345`)
	f.Fuzz(func(t *testing.T, doc, value string) {
		if got := secret.NewRedactor([]string{value}).JSON([]byte(doc)); json.Valid([]byte(doc)) && !json.Valid(got) {
			t.Errorf("%s became %s", doc, got)
		}
	})
}

func TestInServerFindsKeysAndLeavesSettings(t *testing.T) {
	found := secret.InServer(config.Server{
		URL: "https://me:in-userinfo@example.com/mcp/9f8a7b6c5d4e3f2a1b0c9d8e/sse?apiKey=in-query&region=europe",
		Env: map[string]string{
			"GITHUB_PERSONAL_ACCESS_TOKEN": "in-env", "OPAQUE": "sk-Zx81Qw92Er73Ty64Ui55Op", "DATABASE": "postgres://u:in-dsn@db/x",
			"OPENAPI_MCP_HEADERS": `{"Authorization": "Bearer in-json", "Version": "2022"}`, "SQL": "Server=db;Password=in-pairs;", "PG": "host=h password=in-words",
			"MYSQL": "root:in-mysql@tcp(db)/app", "ODD": "postgres://u:in#odd@h/db", "JIRA_PROJECT_KEY": "SHOP", "TENANT_ID": "9f8a7b6c-5d4e-3f2a-1b0c-9d8e7f6a5b4c",
			"LOG_LEVEL": "debug", "AUTH_MODE": "oauth", "USE_AUTH": "true", "GOOGLE_CREDENTIALS": "/etc/google.json", "ROOT": "/tmp/TestX123456/001",
		},
		Headers: map[string]string{"Authorization": "Bearer in-header", "Accept": "application/json"},
		Args: []string{
			"-y", "@modelcontextprotocol/server-filesystem@2026.8.31", "--api-key", "in-flag", "--token=in-equals", "-e", "API_KEY=in-docker",
			"--header", "Authorization: Bearer in-remote", "--no-auth", "--verbose", "documents", "ghp_abcdefghijklmnop",
		},
	})
	slices.Sort(found)
	want := []string{
		"9f8a7b6c5d4e3f2a1b0c9d8e", "in-docker", "in-dsn", "in-env", "in-equals", "in-flag", "in-header", "in-query", "in-remote", "in-userinfo",
		"sk-Zx81Qw92Er73Ty64Ui55Op", "in-json", "in-pairs", "in-words", "in-mysql", "in#odd", "ghp_abcdefghijklmnop",
	}
	slices.Sort(want)
	if !slices.Equal(slices.Compact(found), want) {
		t.Errorf("found %q", found)
	}
}

func TestStockPasswordIsHiddenOnlyAsAPassword(t *testing.T) {
	for _, word := range []string{"postgres", "myapp"} {
		address := "postgresql://" + word + ":" + word + "@localhost/app"
		r := secret.NewRedactor(secret.ToRedact("db", config.Server{Args: []string{address}}))
		if got := r.Text(word + "__query " + address); got != word+"__query postgresql://"+word+"[REDACTED]localhost/app" {
			t.Errorf("got %s", got)
		}
	}
}

func TestSealedValueOpensOnlyInItsPlace(t *testing.T) {
	key := secret.NewKey()
	sealed := key.Seal("mine", []byte(value))
	if opened, err := key.Open("mine", sealed); string(opened) != value {
		t.Errorf("opened %q, %v", opened, err)
	}
	if _, err := key.Open("yours", sealed); err == nil {
		t.Error("it opened under another label")
	}
	if _, err := secret.NewKey().Open("mine", sealed); err == nil {
		t.Error("it opened under another key")
	}
}

func TestKeyComesFromKeyringFileOrVariable(t *testing.T) {
	keyring.MockInit()
	t.Setenv(secret.KeyVariable, "")
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", "mocked")
	for setting, wantFile := range map[string]bool{"": false, "off": true} {
		t.Setenv("TOOLCRIB_KEYRING", setting)
		home := t.TempDir()
		made, err := secret.MakeKey(home)
		if found, _ := secret.FindKey(home); err != nil || found != made {
			t.Fatalf("the key did not come back: %v", err)
		}
		info, err := os.Stat(filepath.Join(home, "key"))
		if (err == nil) != wantFile || wantFile && runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("with the keyring %q, the key file is %v, %v", setting, info, err)
		}
	}
	t.Setenv(secret.KeyVariable, strings.Repeat("ab", 32))
	if key, err := secret.FindKey(t.TempDir()); err != nil || key[31] != 0xab {
		t.Errorf("from the variable: %x, %v", key, err)
	}
	t.Setenv(secret.KeyVariable, "abcd")
	if _, err := secret.MakeKey(t.TempDir()); err == nil || !strings.Contains(err.Error(), "64 hex digits") {
		t.Errorf("a short key gave %v", err)
	}
}
