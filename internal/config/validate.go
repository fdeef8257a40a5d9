package config

import (
	"cmp"
	"net"
	"net/url"
	"slices"
	"strings"

	"toolcrib/internal/config/jsonc"
)

// The profiles of Settings.
const (
	Strict     = "strict"
	Balanced   = "balanced"
	Permissive = "permissive"
)

// ProfileSettings gives the settings that a profile stands for; "" is the strict one.
func ProfileSettings(profile string) (settings Settings, known bool) {
	settings = Default().Settings
	settings.Profile = profile
	switch profile {
	case Permissive:
		settings.NetworkAccessPolicy, settings.RemoteToolEditing = AllowAllPublic, Enabled
		fallthrough
	case Balanced:
		settings.ToolApprovalMode, settings.ModuleApprovalMode = AutoApprove, AutoApprove
	case Strict, "":
	default:
		return settings, false
	}
	return settings, true
}

// checker finds the place of a bad value from its path.
type checker struct{ root *jsonc.Node }

func (k checker) that(ok bool, path, format string, args ...any) error {
	if ok {
		return nil
	}
	at := k.root
	for key := range strings.SplitSeq(path, ".") {
		at = cmp.Or(memberOf(at, key), at)
	}
	return mistakeAt(at, format, args...)
}

func (k checker) oneOf(path, value string, choices ...string) error {
	return k.that(slices.Contains(choices, value), path, `expected "%s", not %q`, strings.Join(choices, `" or "`), value)
}

func (k checker) between(path string, value, least, most int) error {
	return k.that(least <= value && value <= most, path, "expected a number from %d to %d, not %d", least, most, value)
}

func (k checker) patterns(path string, patterns []string) error {
	for _, pattern := range patterns {
		switch {
		case pattern == "@destructive" || pattern == "@readonly":
		case strings.HasPrefix(pattern, "@") && !strings.ContainsAny(pattern, "/*") && !strings.Contains(pattern, "__"):
			return k.that(false, path, `%q is neither "@destructive" nor "@readonly"`, pattern)
		case pattern == "" || pattern != strings.TrimSpace(pattern) || strings.ContainsAny(pattern, ",|^$?") || strings.Contains(pattern, "__.*"):
			return k.that(false, path, `%q would match nothing: give each pattern as its own string, in which only "*" is special`, pattern)
		}
	}
	return nil
}

func (k checker) addresses(path string, addresses ...string) error {
	for _, address := range addresses {
		if _, _, err := net.SplitHostPort(address); err != nil {
			return k.that(false, path, `expected a host and port such as "127.0.0.1:7433", not %q`, address)
		}
	}
	return nil
}

func (k checker) url(path, value string) error {
	return k.that(isWebURL(value), path, "expected a URL that begins with https:// or http://")
}

// isWebURL passes a text with references, which can be judged only once they are expanded.
func isWebURL(text string) bool {
	parsed, err := url.Parse(text)
	return HasReference(text) || err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Host != ""
}

func (c *Config) validate(root *jsonc.Node) error {
	k, s := checker{root}, c.Settings
	checks := []error{
		k.oneOf("policy.default", c.Policy.Default, "allow", "ask", "deny"),
		k.patterns("policy.deny", c.Policy.Deny),
		k.patterns("policy.ask", c.Policy.Ask),
		k.patterns("policy.allow", c.Policy.Allow),
		k.oneOf("settings.tool_approval_mode", s.ToolApprovalMode, RequireApproval, AutoApprove),
		k.oneOf("settings.module_approval_mode", s.ModuleApprovalMode, RequireApproval, AutoApprove),
		k.oneOf("settings.network_access_policy", s.NetworkAccessPolicy, RequireApproval, AllowAllPublic),
		k.oneOf("settings.remote_tool_editing", s.RemoteToolEditing, Disabled, Enabled),
		k.oneOf("settings.redact_secrets_in_output", s.RedactSecretsInOutput, Enabled, Disabled),
		k.between("settings.log_retention_days", s.LogRetentionDays, 1, 3650),
		k.that(s.MCPRateLimitRPM > 0, "settings.mcp_rate_limit_rpm", "expected 1 or more"),
		k.that(c.HTTP.MaxBodyBytes > 0, "http.maxBodyBytes", "expected 1 or more"),
		k.addresses("sandbox.allowLocal", c.Sandbox.AllowLocal...),
		k.addresses("ui.address", c.UI.Address),
	}
	if c.HTTP.PublicURL != "" {
		checks = append(checks, k.url("http.publicUrl", c.HTTP.PublicURL))
	}
	if e := c.Embeddings; e != nil {
		checks = append(checks, k.url("embeddings.url", e.URL), k.that(e.Model != "", "embeddings", `"model" is missing`))
	}
	if oidc := c.HTTP.OIDC; oidc != nil {
		checks = append(checks, k.url("http.oidc.issuer", oidc.Issuer), k.that(oidc.Audience != "", "http.oidc", `"audience" is missing`))
	}
	return cmp.Or(checks...)
}
