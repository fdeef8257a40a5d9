package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"toolcrib/internal/catalog"
)

func oneSecret(key string) (string, bool) { return "s3${CRIB_A}", key == "KEY" }

func tempFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestExpand(t *testing.T) {
	t.Setenv("CRIB_A", "a")
	t.Setenv("CRIB_EMPTY", "")
	t.Setenv("TOOLCRIB_KEY", "00ff")
	file := tempFile(t, "\ufefftoken\r\n")
	for text, want := range map[string]string{
		"<${CRIB_A}|${env:CRIB_A}|${CRIB_EMPTY}>":  "<a|a|>",
		"${CRIB_NO:-b c} ${CRIB_EMPTY:-${CRIB_A}}": "b c a",
		"${secret:KEY} ${secret:NO:-d}":            "s3${CRIB_A} d",
		"${file:" + file + "}":                     "token",
		"$${CRIB_A} ${$}{CRIB_A} $CRIB_A $$":       "${CRIB_A} ${CRIB_A} $CRIB_A $$",
		"${1} ${f%.txt} ${open":                    "${1} ${f%.txt} ${open",
		"${TOOLCRIB_KEY:-withheld}":                "withheld",
	} {
		if got, err := Expand(text, oneSecret); err != nil || got != want {
			t.Errorf("%s: got %q, %v; want %q", text, got, err, want)
		}
	}
	for text, want := range map[string]string{
		"${CRIB_NO}": "CRIB_NO is not set", "${secret:NO}": "toolcrib secret set", "${file:" + file + "x}": "filex", "${env:TOOLCRIB_KEY}": "never",
	} {
		if _, err := Expand(text, oneSecret); err == nil || !strings.Contains(catalog.Explain(err), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestServerExpand(t *testing.T) {
	t.Setenv("CRIB_A", "a")
	server := Server{
		Command: "run", Args: []string{"Authorization:${AUTH}", "${PLAIN}"},
		EnvFile: tempFile(t, "# c\r\nexport PLAIN = x y # c\r\nQUOTED=\"1\\n#2\"\nLINES='1\n2'\nAUTH=loses\nEMPTY=\n"),
		Env:     map[string]string{"AUTH": "Bearer ${CRIB_A}", "BARE": "$CRIB_A", "PASSWORD": "$ecret", "KEPT": Literal("$CRIB_A")},
	}
	got, err := server.Expand(nil)
	want := Server{Command: "run", Args: []string{"Authorization:Bearer a", "x y"}, Env: map[string]string{
		"AUTH": "Bearer a", "BARE": "a", "PASSWORD": "$ecret", "KEPT": "$CRIB_A", "PLAIN": "x y", "QUOTED": "1\n#2", "LINES": "1\n2", "EMPTY": "",
	}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	if server.Env["BARE"] != "$CRIB_A" || server.Args[1] != "${PLAIN}" {
		t.Error("the shared server was changed")
	}
	_, err = Server{EnvFile: tempFile(t, "A=1\nB=\"hunter2\n")}.Expand(nil)
	if err == nil || !strings.Contains(err.Error(), "file:2: ") || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("a broken envFile gave %v", err)
	}
}

func FuzzLiteral(f *testing.F) {
	for _, seed := range []string{"$A", "Bearer $PATH", "a $${B} ${C:-${D}} 'e f'", "$$${", `"a\" b`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := Server{Env: map[string]string{"K": Literal(text)}}.Expand(nil)
		if err != nil || got.Env["K"] != text {
			t.Errorf("%q came back as %q, %v", text, got.Env["K"], err)
		}
		if words, err := SplitWords(text); err == nil && len(strings.Join(words, " ")) > len(text) {
			t.Errorf("%q grew to %q", text, words)
		}
	})
}
