package proc

import (
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
)

// inherited names the variables that a child gets unasked: where things are,
// how to reach the network, and nothing that is a credential by nature.
const inherited = " PATH HOME USER LOGNAME SHELL TERM LANG LANGUAGE TZ TMPDIR TMP TEMP" +
	" DISPLAY WAYLAND_DISPLAY XAUTHORITY WSL_DISTRO_NAME WSL_INTEROP" +
	" HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY NODE_USE_ENV_PROXY" +
	" SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE REQUESTS_CA_BUNDLE NODE_EXTRA_CA_CERTS NODE_USE_SYSTEM_CA" +
	" GIT_SSL_CAINFO PIP_CERT UV_NATIVE_TLS NPM_CONFIG_CAFILE" +
	" NPM_CONFIG_REGISTRY NPM_CONFIG_CACHE NPM_CONFIG_PREFIX PIP_INDEX_URL UV_INDEX_URL UV_DEFAULT_INDEX UV_CACHE_DIR GOPROXY" +
	" NVM_DIR VOLTA_HOME PNPM_HOME PYENV_ROOT PYENV_VERSION ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR" +
	" JAVA_HOME DOTNET_ROOT GOPATH GOROOT CARGO_HOME RUSTUP_HOME DOCKER_HOST DOCKER_CONTEXT" +
	" APPDATA LOCALAPPDATA COMSPEC HOMEDRIVE HOMEPATH PATHEXT PROCESSOR_ARCHITECTURE PROGRAMDATA PROGRAMFILES" +
	" PROGRAMFILES(X86) SYSTEMDRIVE SYSTEMROOT USERNAME USERPROFILE WINDIR "

// Environment gives a child's variables: a safe part of ours, with the usual
// folders of programs added to PATH, and then own, which wins.
func Environment(own map[string]string) []string {
	var env []string
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if isInherited(name) && !sameName(name, "PATH") {
			env = append(env, variable)
		}
	}
	env = append(env, "PATH="+extendPath(os.Getenv("PATH")))
	for _, name := range slices.Sorted(maps.Keys(own)) {
		env = set(env, name, own[name])
	}
	return env
}

func isInherited(name string) bool {
	name = strings.ToUpper(name)
	return strings.HasPrefix(name, "LC_") || strings.HasPrefix(name, "XDG_") ||
		(!strings.Contains(name, " ") && strings.Contains(inherited, " "+name+" "))
}

func sameName(a, b string) bool {
	return a == b || (runtime.GOOS == "windows" && strings.EqualFold(a, b))
}

func get(env []string, name string) string {
	for _, variable := range slices.Backward(env) {
		if other, value, _ := strings.Cut(variable, "="); sameName(other, name) {
			return value
		}
	}
	return ""
}

func set(env []string, name, value string) []string {
	env = slices.DeleteFunc(slices.Clone(env), func(variable string) bool {
		other, _, _ := strings.Cut(variable, "=")
		return sameName(other, name)
	})
	return append(env, name+"="+value)
}
