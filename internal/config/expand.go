package config

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"

	"toolcrib/internal/catalog"
)

// Expand fills in ${VAR}, ${VAR:-default}, ${secret:KEY} and ${file:PATH},
// and the clients' ${env:VAR}, ${input:KEY} (a secret), ${userHome} and
// ${workspaceFolder}. "${$}" is a dollar sign and "$${" is "${". A value is
// never expanded again. A reference that has no value is an error. secret may be nil.
func Expand(text string, secret func(key string) (string, bool)) (string, error) {
	return scope{secret: secret}.expand(text)
}

// scope is where references find their values.
type scope struct {
	secret func(key string) (string, bool)
	// own are a server's variables, which come before toolcrib's.
	own map[string]string
}

func (sc scope) expand(text string) (string, error) {
	var first error
	expanded := replaceReferences(text, func(ref reference) string {
		value, err := sc.value(ref)
		if ref.hasFallback && value == "" {
			value, err = sc.expand(ref.fallback)
		}
		first = cmp.Or(first, err)
		return value
	})
	if first != nil {
		return "", first
	}
	return expanded, nil
}

func (sc scope) expandServer(s Server) (Server, error) {
	var first error
	expanded := s.MapTexts(func(text string) string {
		text, err := sc.expand(text)
		first = cmp.Or(first, err)
		return text
	})
	return expanded, first
}

func (sc scope) value(ref reference) (string, error) {
	switch ref.source {
	case "secret", "input":
		if sc.secret != nil {
			if value, ok := sc.secret(ref.name); ok {
				return value, nil
			}
		}
		return "", catalog.Errorf(catalog.Invalid, "the secret %s is not set", ref.name).
			WithHint("Store it with: toolcrib secret set SERVER %s", ref.name)
	case "file":
		path, err := sc.expand(ref.name)
		if err != nil {
			return "", err
		}
		data, err := ReadFile(expandTilde(path))
		if err != nil {
			return "", catalog.Errorf(catalog.Invalid, "${file:%s}: %w", ref.name, err).WithHint("Create the file, or correct its path in the config.")
		}
		return strings.TrimSpace(string(DecodeText(data))), nil
	case "":
		switch ref.name {
		case "userHome":
			return os.UserHomeDir()
		case "workspaceFolder":
			return os.Getwd()
		case "workspaceFolderBasename":
			dir, err := os.Getwd()
			return dir[strings.LastIndexByte(dir, os.PathSeparator)+1:], err
		case "$":
			return "$", nil
		case "/", "pathSeparator":
			return string(os.PathSeparator), nil
		}
	}
	if value, ok := sc.own[ref.name]; ok {
		return value, nil
	}
	if strings.EqualFold(ref.name, "TOOLCRIB_KEY") {
		return "", catalog.Errorf(catalog.Invalid, "TOOLCRIB_KEY unlocks every secret, and is never passed on").
			WithHint("Give the server a secret of its own, with ${secret:KEY}.")
	}
	if value, ok := os.LookupEnv(ref.name); ok {
		return value, nil
	}
	return "", catalog.Errorf(catalog.Invalid, "the environment variable %s is not set", ref.name).
		WithHint("Set it where toolcrib starts, or write ${secret:%[1]s} and store it with: toolcrib secret set SERVER %[1]s", ref.name)
}

// Expand gives a copy of the server with every reference filled in, and with
// envFile's variables under those of env. The other fields may refer to the
// variables of both. The copy holds secrets.
func (s Server) Expand(secret func(key string) (string, bool)) (Server, error) {
	sc := scope{secret: secret}
	if s.EnvFile != "" {
		path, err := sc.expand(s.EnvFile)
		if err != nil {
			return Server{}, err
		}
		if sc.own, err = readEnvFile(expandTilde(path)); err != nil {
			return Server{}, err
		}
	}
	variables, err := sc.expandServer(Server{Env: s.Env})
	if err != nil {
		return Server{}, err
	}
	sc.expandBare(s.Env, variables.Env)
	for name, value := range sc.own {
		variables.Env = withDefault(variables.Env, name, value)
	}
	sc.own, s.Env, s.EnvFile = variables.Env, nil, ""
	expanded, err := sc.expandServer(s)
	if err != nil {
		return Server{}, err
	}
	sc.expandBare(s.Headers, expanded.Headers)
	expanded.Env, expanded.Command, expanded.Cwd = sc.own, expandTilde(expanded.Command), expandTilde(expanded.Cwd)
	return expanded, nil
}

// expandBare fills in "$TOKEN" and "Bearer $TOKEN", as Gemini CLI's entries
// have them. It leaves alone what names no variable, which may be a password.
func (sc scope) expandBare(written, expanded map[string]string) {
	for key, text := range written {
		if scheme, name, ok := cutBare(text); ok {
			if value, err := sc.value(reference{source: "env", name: name}); err == nil {
				expanded[key] = scheme + value
			}
		}
	}
}

func cutBare(text string) (scheme, name string, ok bool) {
	scheme, name, _ = strings.Cut(text, "$")
	return scheme, name, (scheme == "" || scheme == "Bearer ") && IsVariableName(name)
}

// Literal gives the config text that expands to exactly this text.
func Literal(text string) string { return KeepBare(strings.ReplaceAll(text, "${", "$${")) }

// KeepBare protects a text such as "$TOKEN" from being expanded.
func KeepBare(text string) string {
	if scheme, name, ok := cutBare(text); ok {
		return scheme + "${$}" + name
	}
	return text
}

// MapTexts gives a copy of the server in which change has replaced each text that may hold references.
func (s Server) MapTexts(change func(text string) string) Server {
	s.Args, s.Env, s.Headers = slices.Clone(s.Args), maps.Clone(s.Env), maps.Clone(s.Headers)
	texts := []*string{&s.Command, &s.URL, &s.Cwd, &s.EnvFile}
	for i := range s.Args {
		texts = append(texts, &s.Args[i])
	}
	if s.OAuth != nil {
		s.OAuth = new(*s.OAuth)
		texts = append(texts, &s.OAuth.ClientID, &s.OAuth.ClientSecret, &s.OAuth.ClientMetadataURL)
	}
	for _, text := range texts {
		*text = change(*text)
	}
	for _, table := range []map[string]string{s.Env, s.Headers} {
		for _, key := range slices.Sorted(maps.Keys(table)) {
			table[key] = change(table[key])
		}
	}
	return s
}
