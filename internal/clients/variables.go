package clients

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"toolcrib/internal/config"
)

// clientOf tells whose rules an entry's variables follow.
func (r *reader) clientOf(entry config.Entry) string {
	file, folder := filepath.Base(r.source.Path), filepath.Base(filepath.Dir(r.source.Path))
	switch {
	case r.source.Client != "":
		return r.source.Client
	case entry.Under == "mcp_servers":
		return Codex
	case entry.Under == "context_servers":
		return Zed
	case entry.Under == "mcp":
		return Opencode
	case entry.Under == "servers":
		return VSCode
	case file == "claude_desktop_config.json":
		return ClaudeDesktop
	case file == ".claude.json", file == ".mcp.json", r.root.Get("projects") != nil:
		return ClaudeCode
	case folder == ".cursor":
		return Cursor
	case file == "mcp_config.json":
		return Windsurf
	case folder == ".gemini", folder == "gemini-cli", entry.Node.Get("httpUrl") != nil, entry.Node.Get("trust") != nil:
		return Gemini
	}
	return ""
}

// translate rewrites a text so that it means to toolcrib what it meant to the
// client. References stay references: no variable's value is copied.
func (r *reader) translate(found *Found, text string) string {
	if !strings.ContainsAny(text, "$%") {
		return text
	}
	switch found.Client {
	case ClaudeDesktop, Codex, Zed:
		return config.Literal(text)
	case Gemini: // an unset variable is empty
		return regexp.MustCompile(`\$\{([A-Za-z_]\w*)\}|\$([A-Za-z_]\w*)|^%([A-Za-z_]\w*)%$`).ReplaceAllString(text, "$${${1}${2}${3}:-}")
	case "":
	default:
		text = config.KeepBare(text)
	}
	if r.project != "" {
		text = strings.NewReplacer("${workspaceFolder}", r.project, "${workspaceFolderBasename}", filepath.Base(r.project)).Replace(text)
	}
	text = regexp.MustCompile(`\$\{env:([A-Za-z_]\w*)\}`).ReplaceAllString(text, "$${${1}}")
	return regexp.MustCompile(`\$\{input:[^{}]+\}`).ReplaceAllStringFunc(text, func(match string) string {
		return r.input(found, match[len("${input:"):len(match)-1])
	})
}

// input turns a value that VS Code prompts for into a stored secret.
func (r *reader) input(found *Found, id string) string {
	key := SecretKey(id)
	for _, input := range slices.Concat(r.root.Get("inputs").Items(), r.root.Get("mcp", "inputs").Items()) {
		if fallback := input.Get("default").String(); input.Get("id").String() == id && fallback != "" && !strings.ContainsAny(fallback, "{}") {
			return "${secret:" + key + ":-" + fallback + "}"
		}
	}
	if !slices.Contains(found.Secrets, key) {
		found.Secrets = append(found.Secrets, key)
	}
	return "${secret:" + key + "}"
}

// SecretKey spells a name as the key of a stored secret: "api-key" is API_KEY.
func SecretKey(name string) string {
	words := strings.FieldsFunc(strings.ToUpper(name), func(r rune) bool { return (r < 'A' || r > 'Z') && (r < '0' || r > '9') })
	if len(words) == 0 || words[0][0] < 'A' {
		words = slices.Insert(words, 0, "KEY")
	}
	return strings.Join(words, "_")
}
