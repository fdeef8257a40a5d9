package config

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"

	"toolcrib/internal/catalog"
)

// reference is the inside of ${source:name} or ${name:-fallback}.
type reference struct {
	source, name, fallback string
	hasFallback            bool
}

// referenceAt reads the reference that text begins with. Its length is 0 for
// anything else, such as a shell's ${1} or ${name%.txt}.
func referenceAt(text string) (ref reference, length int) {
	const longest = 4096
	if !strings.HasPrefix(text, "${") {
		return ref, 0
	}
	depth := 0
	for i := 1; length == 0; i++ {
		switch {
		case i == min(len(text), longest):
			return ref, 0
		case text[i] == '{':
			depth++
		case text[i] == '}':
			if depth--; depth == 0 {
				length = i + 1
			}
		}
	}
	ref.name, ref.fallback, ref.hasFallback = strings.Cut(text[2:length-1], ":-")
	if source, name, ok := strings.Cut(ref.name, ":"); ok && name != "" && slices.Contains([]string{"env", "secret", "input", "file"}, source) {
		ref.source, ref.name = source, name
	} else if !IsVariableName(ref.name) && ref.name != "/" {
		return ref, 0
	}
	return ref, length
}

// IsVariableName reports whether a name is letters, digits and underscores, with no digit first.
func IsVariableName(name string) bool {
	return name != "" && (name[0] < '0' || name[0] > '9') && !strings.ContainsFunc(name, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_'
	})
}

// HasReference reports whether Expand would look anything up.
func HasReference(text string) bool {
	found := false
	replaceReferences(text, func(reference) string {
		found = true
		return ""
	})
	return found
}

func replaceReferences(text string, value func(reference) string) string {
	var out strings.Builder
	for {
		at := strings.Index(text, "${")
		if at < 0 {
			return out.String() + text
		}
		ref, length := referenceAt(text[at:])
		switch {
		case at > 0 && text[at-1] == '$':
			out.WriteString(text[:at] + "{")
			length = len("${")
		case length == 0:
			out.WriteString(text[:at] + "${")
			length = len("${")
		default:
			out.WriteString(text[:at] + value(ref))
		}
		text = text[at+length:]
	}
}

// Expand fills in ${VAR}, ${VAR:-default}, ${secret:KEY} and ${file:PATH},
// and the clients' ${env:VAR}, ${input:KEY} (a secret), ${userHome} and
// ${workspaceFolder}. "$${" stands for "${". A value is never expanded again.
// A reference that has no value is an error. secret may be nil.
func Expand(text string, secret func(key string) (string, bool)) (string, error) {
	var first error
	expanded := replaceReferences(text, func(ref reference) string {
		value, err := ref.value(secret)
		if ref.hasFallback && value == "" {
			value, err = Expand(ref.fallback, secret)
		}
		first = cmp.Or(first, err)
		return value
	})
	if first != nil {
		return "", first
	}
	return expanded, nil
}

func (ref reference) value(secret func(string) (string, bool)) (string, error) {
	switch ref.source {
	case "secret", "input":
		if secret != nil {
			if value, ok := secret(ref.name); ok {
				return value, nil
			}
		}
		return "", catalog.Errorf(catalog.Invalid, "the secret %s is not set", ref.name).
			WithHint("Store it with: toolcrib secret set SERVER %s", ref.name)
	case "file":
		path, err := Expand(ref.name, secret)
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
		case "/", "pathSeparator":
			return string(os.PathSeparator), nil
		}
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
// envFile's variables under those of env. The copy holds secrets.
func (s Server) Expand(secret func(key string) (string, bool)) (Server, error) {
	var first error
	expanded := s.MapTexts(func(text string) string {
		text, err := Expand(text, secret)
		first = cmp.Or(first, err)
		return text
	})
	if first != nil {
		return Server{}, first
	}
	expandBare(s.Env, expanded.Env)
	expandBare(s.Headers, expanded.Headers)
	expanded.Command, expanded.Cwd = expandTilde(expanded.Command), expandTilde(expanded.Cwd)
	if expanded.EnvFile == "" {
		return expanded, nil
	}
	env, err := readEnvFile(expandTilde(expanded.EnvFile))
	if err != nil {
		return Server{}, err
	}
	maps.Copy(env, expanded.Env)
	expanded.Env, expanded.EnvFile = env, ""
	return expanded, nil
}

// expandBare fills in "$TOKEN" and "Bearer $TOKEN", as Gemini CLI's entries
// have them. It leaves alone what names no variable, which may be a password.
func expandBare(written, expanded map[string]string) {
	for key, text := range written {
		if scheme, name, ok := strings.Cut(text, "$"); ok && (scheme == "" || scheme == "Bearer ") && IsVariableName(name) {
			if value, err := (reference{source: "env", name: name}).value(nil); err == nil {
				expanded[key] = scheme + value
			}
		}
	}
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
