// Package config reads and edits config.json, and knows where toolcrib's files are.
package config

import (
	"time"

	"toolcrib/internal/catalog"
)

// Config is the parsed configuration, with every default filled in. It is
// shared between goroutines and replaced whole when the file changes.
type Config struct {
	Servers map[string]Server `json:"mcpServers"`

	// Model is "" for the default, "multilingual", "none" for keyword search
	// only, a Hugging Face model name, or a folder.
	Model string `json:"model"`
	// Embeddings, if set, replaces the built-in encoder.
	Embeddings *Embeddings `json:"embeddings"`
	Learning   bool        `json:"learning"`

	// MaxResultBytes is the text past which a result is paged; 0 turns paging off.
	MaxResultBytes int `json:"maxResultBytes"`
	// Pinned patterns name entries to list beside the core tools.
	Pinned []string `json:"pinned"`

	Policy Policy `json:"policy"`
	// HoldChangedTools refuses an upstream tool whose description or schema
	// changed, until a person approves the change.
	HoldChangedTools bool `json:"holdChangedTools"`

	// More folders to read, beside those in the home. They are absolute.
	Scripts  []string `json:"scripts"`
	Skills   []string `json:"skills"`
	Commands []string `json:"commands"`
	Notes    []string `json:"notes"`

	Settings Settings `json:"settings"`
	Sandbox  Sandbox  `json:"sandbox"`
	HTTP     HTTP     `json:"http"`
	UI       UI       `json:"ui"`

	// Faults are the mistakes that harm one server, or nothing. A server whose
	// entry cannot be read is missing from Servers.
	Faults []catalog.Fault `json:"-"`
}

// Default is the configuration of an empty file.
func Default() *Config {
	return &Config{
		Learning:       true,
		MaxResultBytes: 32_000,
		Policy:         Policy{Default: "allow"},
		Settings: Settings{
			ToolApprovalMode: RequireApproval, ModuleApprovalMode: RequireApproval, NetworkAccessPolicy: RequireApproval,
			RemoteToolEditing: Disabled, RedactSecretsInOutput: Enabled, LogRetentionDays: 30, MCPRateLimitRPM: 300,
		},
		HTTP: HTTP{MaxBodyBytes: 16 << 20},
		UI:   UI{Address: "127.0.0.1:7433"},
	}
}

// Starter is the config file of a new home.
const Starter = `// toolcrib's config. Comments are allowed, and an edit takes effect when you save.
{
  // Paste a server's entry from its README here.
  "mcpServers": {}
}
`

// Server is one upstream. Its texts may hold references; see Expand.
type Server struct {
	// Type is "stdio", "http" or "sse". It is "" for a URL of unknown sort.
	Type    string            `json:"type,omitempty"`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	EnvFile string            `json:"envFile,omitempty"`
	Cwd     string            `json:"cwd,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	OAuth   *OAuth            `json:"oauth,omitempty"`

	Disabled bool `json:"disabled,omitempty"`
	// IncludeTools, unless empty, and ExcludeTools filter by the server's own names.
	IncludeTools []string `json:"includeTools,omitempty"`
	ExcludeTools []string `json:"excludeTools,omitempty"`

	// Zero means the default. IdleTimeout is Never for a server that is kept running.
	StartupTimeout Duration `json:"startupTimeout,omitempty"`
	Timeout        Duration `json:"timeout,omitempty"`
	IdleTimeout    Duration `json:"idleTimeout,omitempty"`
}

// Duration is written as "90s" or "5m", as a number of milliseconds, or as "never".
type Duration time.Duration

// Never is a Duration that does not run out.
const Never Duration = -1

// OAuth is a client that was registered with a server beforehand.
type OAuth struct {
	ClientID          string   `json:"clientId,omitempty"`
	ClientSecret      string   `json:"clientSecret,omitempty"`
	ClientMetadataURL string   `json:"clientMetadataUrl,omitempty"`
	Scopes            []string `json:"scopes,omitempty"`
	CallbackPort      int      `json:"callbackPort,omitempty"`
}

// Embeddings is an OpenAI-compatible endpoint.
type Embeddings struct {
	URL    string `json:"url"`
	Model  string `json:"model"`
	APIKey string `json:"apiKey"`
}

// Policy holds name patterns. Deny beats Ask, which beats Allow.
type Policy struct {
	Deny  []string `json:"deny"`
	Ask   []string `json:"ask"`
	Allow []string `json:"allow"`
	// Default is "allow", "ask" or "deny".
	Default string `json:"default"`
}

// Settings keep MCPBox's names. A profile gives the others' defaults.
type Settings struct {
	Profile               string `json:"profile"`
	ToolApprovalMode      string `json:"tool_approval_mode"`
	ModuleApprovalMode    string `json:"module_approval_mode"`
	NetworkAccessPolicy   string `json:"network_access_policy"`
	RemoteToolEditing     string `json:"remote_tool_editing"`
	RedactSecretsInOutput string `json:"redact_secrets_in_output"`
	LogRetentionDays      int    `json:"log_retention_days"`
	MCPRateLimitRPM       int    `json:"mcp_rate_limit_rpm"`
}

// The values of Settings.
const (
	RequireApproval = "require_approval"
	AutoApprove     = "auto_approve"
	AllowAllPublic  = "allow_all_public"
	Enabled         = "enabled"
	Disabled        = "disabled"
)

// Sandbox configures how authored tools run.
type Sandbox struct {
	// AllowLocal lists exact host:port pairs on this machine that may be granted.
	AllowLocal []string `json:"allowLocal"`
	// AllowUnsandboxed runs tools where no sandbox works.
	AllowUnsandboxed bool `json:"allowUnsandboxed"`
	// Python is the interpreter; "" finds one.
	Python string `json:"python"`
	// Modules, unless nil, replaces the default import allow-list; "*" allows all.
	Modules []string `json:"modules"`
}

// HTTP configures serve --http.
type HTTP struct {
	// PublicURL is where clients and people reach the server, behind any proxy.
	PublicURL      string   `json:"publicUrl"`
	AllowedHosts   []string `json:"allowedHosts"`
	AllowedOrigins []string `json:"allowedOrigins"`
	MaxBodyBytes   int64    `json:"maxBodyBytes"`
	OIDC           *OIDC    `json:"oidc"`
}

// OIDC names the issuer whose JWTs /mcp accepts.
type OIDC struct {
	Issuer   string `json:"issuer"`
	Audience string `json:"audience"`
	// Tools are the patterns that every such caller may reach.
	Tools []string `json:"tools"`
	// Groups adds patterns for each value of the claim named by GroupsClaim.
	Groups      map[string][]string `json:"groups"`
	GroupsClaim string              `json:"groupsClaim"`
}

// UI configures the admin UI.
type UI struct {
	Address string `json:"address"`
	// ApprovalsOnlyHere refuses approvals from the CLI and from one-time-link logins.
	ApprovalsOnlyHere bool `json:"approvalsOnlyHere"`
}
