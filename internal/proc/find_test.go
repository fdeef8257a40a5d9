package proc

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestEnvironmentKeepsSecretsOut(t *testing.T) {
	for _, name := range []string{"TOOLCRIB_KEY", "TOOLCRIB_DATABASE_URL", "GITHUB_TOKEN", "https_proxy", "SSL_CERT_FILE", "LANG"} {
		t.Setenv(name, "ours")
	}
	env := Environment(map[string]string{"LANG": "own", "TOKEN": "own"})
	for name, want := range map[string]string{
		"TOOLCRIB_KEY": "", "TOOLCRIB_DATABASE_URL": "", "GITHUB_TOKEN": "",
		"https_proxy": "ours", "SSL_CERT_FILE": "ours", "LANG": "own", "TOKEN": "own",
	} {
		if got := get(env, name); got != want {
			t.Errorf("%s = %q, want %q", name, got, want)
		}
	}
}

func TestCommandUnderBarePath(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("nvm's layout is for Unix")
	}
	home := filepath.Join(t.TempDir(), "a home")
	t.Setenv("HOME", home)
	t.Setenv("NVM_DIR", "")
	t.Setenv("PATH", "/nowhere")
	for _, version := range []string{"v9.1.0", "v22.3.0"} {
		bin := filepath.Join(home, ".nvm/versions/node", version, "bin")
		if err := os.MkdirAll(bin, 0o700); err != nil {
			t.Fatal(err)
		}
		for name, text := range map[string]string{"npx": "#!/usr/bin/env node\n", "node": "#!/bin/sh\necho " + version} {
			if err := os.WriteFile(filepath.Join(bin, name), []byte(text), 0o700); err != nil {
				t.Fatal(err)
			}
		}
	}
	for _, own := range []map[string]string{nil, {"PATH": "/elsewhere"}} {
		cmd, err := Command("npx", nil, Environment(own), "")
		if err != nil {
			t.Fatal(err)
		}
		if out, err := cmd.Output(); err != nil || string(out) != "v22.3.0\n" {
			t.Errorf("with %v, npx gave %q, %v", own, out, err)
		}
	}
	_, err := Command("no-such-program", nil, Environment(nil), "")
	if err == nil || slices.ContainsFunc([]string{"no-such-program", "/nowhere"}, func(s string) bool { return !strings.Contains(err.Error(), s) }) {
		t.Errorf("the error names neither command nor PATH: %v", err)
	}
}

func TestBatchCommandLine(t *testing.T) {
	got, err := batchCommandLine(`C:\Program Files\nodejs\npx.cmd`, []string{"-y", "", `C:\My Files\`, `a&b`, `say \"hi"`, "%PATH%"})
	want := `cmd.exe /d /e:on /v:off /s /c ""C:\Program Files\nodejs\npx.cmd" -y "" "C:\My Files\\" "a&b" "say \\""hi""" "%%cd:~,%PATH%%cd:~,%""`
	if err != nil || got != want {
		t.Errorf("got  %s, %v\nwant %s", got, err, want)
	}
	if _, err := batchCommandLine("a.cmd", []string{"one\ntwo"}); err == nil {
		t.Error("a line break was accepted")
	}
}
