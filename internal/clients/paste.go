package clients

import (
	"encoding/json"
	"strings"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
)

// ReadPasted adds what a person copied from a README: JSON or TOML, whole or
// in part, with or without its code fence; a URL; or a command line.
func (l *Listing) ReadPasted(pasted string) error {
	text := string(config.DecodeText([]byte(pasted)))
	if _, fenced, ok := strings.Cut("\n"+text, "\n```"); ok {
		_, fenced, _ = strings.Cut(fenced, "\n")
		text, _, _ = strings.Cut(fenced, "```")
	}
	text = strings.TrimSpace(text)
	if text == "" {
		return catalog.Errorf(catalog.Invalid, "there is nothing to import").
			WithHint("Give a server's JSON entry, its URL, or the command that starts it.")
	}
	data := []byte(text)
	opensDocument := strings.ContainsAny(text[:1], `{["#`) || strings.HasPrefix(text, "//") || strings.HasPrefix(text, "/*")
	if !opensDocument && !strings.Contains(text, "mcp_servers") {
		entry, err := entryFromLine(text)
		if err != nil {
			return catalog.Errorf(catalog.Invalid, "the pasted command cannot be read: %w", err).WithHint("Paste the server's JSON entry instead.")
		}
		if data, err = json.Marshal(entry); err != nil {
			return err
		}
	}
	return l.Read(Source{Data: data})
}

type lineEntry struct {
	Name string `json:"name,omitempty"`
	config.Server
}

func entryFromLine(line string) (lineEntry, error) {
	words, err := config.SplitWords(strings.TrimPrefix(line, "$ "))
	entry := lineEntry{Server: config.Server{Env: map[string]string{}, Headers: map[string]string{}}}
	if len(words) > 3 && words[1] == "mcp" && words[2] == "add" {
		words = entry.takeOptions(words[3:])
	}
	for ; len(words) > 0; words = words[1:] {
		name, value, assigns := strings.Cut(words[0], "=")
		if !assigns || !config.IsVariableName(name) {
			break
		}
		entry.Env[name] = value
	}
	switch {
	case len(words) == 0:
	case strings.Contains(words[0], "://"):
		entry.URL = words[0]
		entry.takeOptions(words[1:])
	default:
		entry.Command, entry.Args = words[0], words[1:]
	}
	return entry, err
}

// takeOptions reads what follows "claude mcp add", and its like in Codex and
// Gemini CLI. It gives the command or the URL that is left.
func (e *lineEntry) takeOptions(words []string) []string {
	for ; len(words) > 0; words = words[1:] {
		option, value, joined := strings.Cut(words[0], "=")
		switch {
		case option == "--":
			return words[1:]
		case !strings.HasPrefix(option, "-") && joined && len(e.Env) > 0 && config.IsVariableName(option):
			e.Env[option] = value
			continue
		case !strings.HasPrefix(option, "-") && e.Name != "":
			return words
		case !strings.HasPrefix(option, "-"):
			e.Name = words[0]
			continue
		case !joined && len(words) > 1:
			words = words[1:]
			value = words[0]
		}
		switch option {
		case "-e", "--env":
			name, value, _ := strings.Cut(value, "=")
			e.Env[name] = value
		case "-H", "--header":
			name, value, _ := strings.Cut(value, ":")
			e.Headers[name] = strings.TrimSpace(value)
		case "-t", "--transport":
			e.Type = value
		case "--url":
			e.URL = value
		case "--bearer-token-env-var":
			e.Headers["Authorization"] = "Bearer ${" + value + "}"
		}
	}
	return nil
}
