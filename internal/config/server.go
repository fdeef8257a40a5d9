package config

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"toolcrib/internal/config/jsonc"
)

// written is a server's entry with the keys of every client.
type written struct {
	Type          string `json:"type"`
	Transport     string `json:"transport"`
	TransportType string `json:"transportType"`

	Env         map[string]string `json:"env"`
	Environment map[string]string `json:"environment"`
	EnvFile     string            `json:"envFile"`
	Cwd         string            `json:"cwd"`

	URL               string            `json:"url"`
	ServerURL         string            `json:"serverUrl"`
	HTTPURL           string            `json:"httpUrl"`
	Headers           map[string]string `json:"headers"`
	HTTPHeaders       map[string]string `json:"http_headers"`
	EnvHTTPHeaders    map[string]string `json:"env_http_headers"`
	BearerTokenEnvVar string            `json:"bearer_token_env_var"`
	OAuth             *OAuth            `json:"oauth"`
	Auth              *OAuth            `json:"auth"`

	Disabled      bool     `json:"disabled"`
	Enabled       *bool    `json:"enabled"`
	IncludeTools  []string `json:"includeTools"`
	EnabledTools  []string `json:"enabled_tools"`
	AllowedTools  []string `json:"allowedTools"`
	Tools         []string `json:"tools"`
	ExcludeTools  []string `json:"excludeTools"`
	DisabledTools []string `json:"disabled_tools"`
	BlockedTools  []string `json:"blockedTools"`

	Timeout           Duration `json:"timeout"`
	StartupTimeout    Duration `json:"startupTimeout"`
	IdleTimeout       Duration `json:"idleTimeout"`
	StartupTimeoutMS  Duration `json:"startup_timeout_ms"`
	StartupTimeoutSec Duration `json:"startup_timeout_sec"`
	ToolTimeoutSec    Duration `json:"tool_timeout_sec"`
}

// CanOnlyBeSeconds reports whether a timeout that was a bare number is too short to have meant milliseconds.
func (d Duration) CanOnlyBeSeconds() bool { return time.Duration(d) < 100*time.Millisecond }

// SecondsFromMillis corrects a Duration whose bare number stood for seconds.
func SecondsFromMillis(d Duration) Duration {
	if d <= 0 {
		return d
	}
	const longest = Duration(1000 * time.Hour)
	return min(d, longest) * 1000
}

// Server reads the entry, in any client's shape. Notes tell what was passed over.
func (e Entry) Server() (server Server, notes []string, err error) {
	server, ignored, err := e.decode()
	for _, m := range ignored {
		notes = append(notes, m.cause)
	}
	return server, notes, err
}

// decode's errors are *mistake.
func (e Entry) decode() (Server, []*mistake, error) {
	if e.Node.Kind != jsonc.Object {
		return Server{}, nil, mistakeAt(e.Node, `expected an object with "command" or "url", not %s`, e.Node.Kind)
	}
	var (
		d decoder
		w written
		s Server
	)
	if err := cmp.Or(d.decode(d.plainKeys(e.Node), &w), d.command(e.Node, &s)); err != nil {
		return Server{}, nil, err
	}
	w.fill(&s)
	if forwarded := memberOf(e.Node, "env_vars"); forwarded != nil {
		for _, item := range forwarded.Children {
			name := cmp.Or(item.Get("name"), item).Text
			s.Env = withDefault(s.Env, name, "${"+name+":-}")
		}
	}
	sort := fold(cmp.Or(w.Type, w.Transport, w.TransportType))
	d.timeoutUnit(e, &s)
	if e.Under == "mcp" || sort == "local" || sort == "remote" {
		s = s.MapTexts(fromOpencode)
	}
	if sort == "" && w.HTTPURL != "" {
		sort = "http"
	}
	if err := e.settleType(&s, sort); err != nil {
		return Server{}, nil, err
	}
	return s, d.ignored, nil
}

// plainKeys gives the entry without the keys that are read apart, and without
// those that mean something only to a client.
func (d *decoder) plainKeys(entry *jsonc.Node) *jsonc.Node {
	plain := new(*entry)
	plain.Children = slices.DeleteFunc(slices.Clone(entry.Children), func(member *jsonc.Node) bool {
		switch fold(member.Key) {
		case "command", "args", "envvars",
			"name", "description", "icon", "version", "gallery", "source", "settings", "dev", "trust", "required",
			"alwaysload", "alwaysallow", "autoapprove":
			return true
		case "oauth", "auth":
			return member.Kind != jsonc.Object
		case "tools": // a list is GitHub Copilot's filter, and a table is Codex's approvals
			if member.Kind != jsonc.Object {
				return false
			}
			fallthrough
		case "sandbox", "sandboxenabled", "headershelper":
			unsupported := mistakeAt(member, "toolcrib has no such feature, so the server runs without it")
			unsupported.hint = "Remove the key, or keep this server in the client that has the feature."
			d.ignored = append(d.ignored, unsupported)
			return true
		}
		return false
	})
	return plain
}

func (w *written) fill(s *Server) {
	for _, env := range []map[string]string{w.Env, w.Environment} {
		for name, value := range env {
			s.Env = withDefault(s.Env, name, value)
		}
	}
	s.EnvFile, s.Cwd = w.EnvFile, w.Cwd
	s.URL = strings.TrimSpace(cmp.Or(w.HTTPURL, w.URL, w.ServerURL))
	s.Headers = w.Headers
	for name, value := range w.HTTPHeaders {
		s.Headers = withDefault(s.Headers, name, value)
	}
	for name, variable := range w.EnvHTTPHeaders {
		s.Headers = withDefault(s.Headers, name, "${"+variable+":-}")
	}
	if w.BearerTokenEnvVar != "" {
		s.Headers = withDefault(s.Headers, "Authorization", "Bearer ${"+w.BearerTokenEnvVar+"}")
	}
	s.OAuth = cmp.Or(w.OAuth, w.Auth)

	noToolEnabled := w.EnabledTools != nil && len(w.EnabledTools) == 0
	s.Disabled = w.Disabled || w.Enabled != nil && !*w.Enabled || noToolEnabled
	s.IncludeTools = slices.Concat(w.IncludeTools, w.EnabledTools, w.AllowedTools)
	if !slices.Contains(w.Tools, "*") {
		s.IncludeTools = append(s.IncludeTools, w.Tools...)
	}
	s.ExcludeTools = slices.Concat(w.ExcludeTools, w.DisabledTools, w.BlockedTools)

	s.Timeout = cmp.Or(w.Timeout, SecondsFromMillis(w.ToolTimeoutSec))
	s.StartupTimeout = cmp.Or(w.StartupTimeout, w.StartupTimeoutMS, SecondsFromMillis(w.StartupTimeoutSec))
	s.IdleTimeout = w.IdleTimeout
}

func withDefault(table map[string]string, key, value string) map[string]string {
	if table == nil {
		table = map[string]string{}
	}
	if _, set := table[key]; !set {
		table[key] = value
	}
	return table
}

// timeoutUnit settles a bare number, which is seconds to Zed and Cline and
// milliseconds to the others.
func (d *decoder) timeoutUnit(e Entry, s *Server) {
	timeout := memberOf(e.Node, "timeout")
	if !timeout.Is(jsonc.Number) {
		return
	}
	cline := cmp.Or(e.Node.Get("autoApprove"), e.Node.Get("alwaysAllow")) != nil
	switch asRead := time.Duration(s.Timeout); {
	case e.Under == "context_servers", s.Timeout.CanOnlyBeSeconds(), cline && asRead <= 3600*time.Millisecond:
		s.Timeout = SecondsFromMillis(s.Timeout)
	case asRead < time.Second:
		doubt := mistakeAt(timeout, "%s is read as milliseconds", timeout.Text)
		doubt.hint = `Write the unit: "` + timeout.Text + `s" or "` + timeout.Text + `ms".`
		d.ignored = append(d.ignored, doubt)
	}
}

func (e Entry) settleType(s *Server, sort string) error {
	switch sort {
	case "stdio", "local":
		s.Type = "stdio"
	case "http", "streamablehttp", "streamable", "httpstream":
		s.Type = "http"
	case "sse":
		s.Type = "sse"
	case "", "remote":
		if s.Command != "" && s.URL != "" {
			return mistakeAt(e.Node, `it has both "command" and "url"; remove one, or choose with "type"`)
		}
		if s.Command != "" {
			s.Type = "stdio"
		}
	default:
		return mistakeAt(cmp.Or(memberOf(e.Node, "type"), e.Node), `toolcrib speaks "stdio", "http" and "sse", not %q`, sort)
	}
	switch {
	case strings.TrimSpace(e.Name) == "":
		return mistakeAt(e.Node, "a server needs a name")
	case s.Command == "" && s.URL == "":
		return mistakeAt(e.Node, `it has neither "command" nor "url"`)
	case s.Type == "stdio" && s.Command == "":
		return mistakeAt(e.Node, `its type is "stdio", but it has no "command"`)
	case s.Type == "stdio":
		s.URL = ""
	case !isWebURL(s.URL):
		return mistakeAt(cmp.Or(memberOf(e.Node, "url"), e.Node), `expected a "url" that begins with https:// or http://`)
	default:
		s.Command, s.Args = "", nil
	}
	return nil
}

// fromOpencode rewrites {env:NAME}, which is empty when unset, and {file:PATH}.
func fromOpencode(text string) string {
	return regexp.MustCompile(`\$?\{(env|file):[^{}]+\}`).ReplaceAllStringFunc(text, func(match string) string {
		if name, ok := strings.CutPrefix(match, "{env:"); ok {
			return "${" + strings.TrimSuffix(name, "}") + ":-}"
		}
		return "$" + strings.TrimPrefix(match, "$")
	})
}
