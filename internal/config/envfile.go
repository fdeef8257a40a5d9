package config

import (
	"strings"

	"toolcrib/internal/catalog"
)

// readEnvFile reads NAME=value lines, with comments, "export", and quoted
// values that may span lines.
func readEnvFile(path string) (map[string]string, error) {
	data, err := ReadFile(path)
	if err != nil {
		return nil, catalog.Errorf(catalog.Invalid, "envFile: %w", err).WithHint(`Create the file, or correct "envFile" in the config.`)
	}
	env := map[string]string{}
	whole := string(DecodeText(data))
	for text := strings.TrimSpace(whole); text != ""; text = strings.TrimSpace(text) {
		line, rest, _ := strings.Cut(text, "\n")
		if line[0] != '#' {
			name, _, assigns := strings.Cut(line, "=")
			var value string
			if assigns {
				value, rest, assigns = envValue(text[len(name)+1:])
			}
			name = strings.TrimSpace(strings.TrimPrefix(name, "export "))
			if !assigns || name == "" {
				number := 1 + strings.Count(whole[:strings.LastIndex(whole, text)], "\n")
				return nil, catalog.Errorf(catalog.Invalid, "%s:%d: expected NAME=value, with any quote closed", path, number).
					WithHint("Correct that line, or begin it with # to make it a comment.")
			}
			env[name] = value
		}
		text = rest
	}
	return env, nil
}

// envValue reads the value that text begins with, and gives the lines after it.
func envValue(text string) (value, rest string, ok bool) {
	quoted := strings.TrimLeft(text, " \t")
	if quoted == "" || quoted[0] != '"' && quoted[0] != '\'' {
		value, rest, _ = strings.Cut(text, "\n")
		value, _, _ = strings.Cut(value, " #")
		return strings.TrimSpace(value), rest, true
	}
	quote := quoted[0]
	for i := 1; i < len(quoted); i++ {
		if quote == '"' && quoted[i] == '\\' {
			i++
		} else if quoted[i] == quote {
			if value = quoted[1:i]; quote == '"' {
				value = strings.NewReplacer(`\n`, "\n", `\"`, `"`, `\\`, `\`).Replace(value)
			}
			_, rest, _ = strings.Cut(quoted[i:], "\n")
			return value, rest, true
		}
	}
	return "", "", false
}
