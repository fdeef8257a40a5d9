package wire

import (
	"slices"
	"strings"
)

// The protocol revisions that code must tell apart.
const (
	// Modern has no handshake and no sessions: each request carries its
	// version and the client's capabilities in _meta.
	Modern = "2026-07-28"
	// LatestLegacy is the newest revision that begins with initialize.
	LatestLegacy = "2025-11-25"
)

// Versions lists the revisions that toolcrib speaks, newest first.
func Versions() []string {
	return []string{Modern, LatestLegacy, "2025-06-18", "2025-03-26", "2024-11-05"}
}

// IsLegacy reports whether a version is a known one that begins with initialize.
func IsLegacy(version string) bool { return version != Modern && slices.Contains(Versions(), version) }

// The methods of requests.
const (
	MethodInitialize    = "initialize"
	MethodDiscover      = "server/discover"
	MethodPing          = "ping"
	MethodListTools     = "tools/list"
	MethodCallTool      = "tools/call"
	MethodListResources = "resources/list"
	MethodListTemplates = "resources/templates/list"
	MethodReadResource  = "resources/read"
	MethodSubscribe     = "resources/subscribe"
	MethodUnsubscribe   = "resources/unsubscribe"
	MethodListPrompts   = "prompts/list"
	MethodGetPrompt     = "prompts/get"
	MethodComplete      = "completion/complete"
	MethodSetLevel      = "logging/setLevel"
	MethodListen        = "subscriptions/listen"
	MethodElicit        = "elicitation/create"
	MethodSample        = "sampling/createMessage"
	MethodListRoots     = "roots/list"
)

// The methods of notifications.
const (
	NotifyInitialized      = "notifications/initialized"
	NotifyCancelled        = "notifications/cancelled"
	NotifyProgress         = "notifications/progress"
	NotifyLog              = "notifications/message"
	NotifyToolsChanged     = "notifications/tools/list_changed"
	NotifyPromptsChanged   = "notifications/prompts/list_changed"
	NotifyResourcesChanged = "notifications/resources/list_changed"
	NotifyResourceUpdated  = "notifications/resources/updated"
	NotifyRootsChanged     = "notifications/roots/list_changed"
	NotifyListening        = "notifications/subscriptions/acknowledged"
)

// The keys of _meta.
const (
	MetaVersion        = "io.modelcontextprotocol/protocolVersion"
	MetaClientInfo     = "io.modelcontextprotocol/clientInfo"
	MetaServerInfo     = "io.modelcontextprotocol/serverInfo"
	MetaCapabilities   = "io.modelcontextprotocol/clientCapabilities"
	MetaLogLevel       = "io.modelcontextprotocol/logLevel"
	MetaSubscriptionID = "io.modelcontextprotocol/subscriptionId"
	MetaProgressToken  = "progressToken"
	MetaTraceParent    = "traceparent"
	MetaTraceState     = "tracestate"
)

// EndToEnd gives a _meta without the keys that belong to one hop.
func EndToEnd(meta Object) Object {
	return meta.Without(MetaVersion, MetaClientInfo, MetaServerInfo, MetaCapabilities, MetaLogLevel, MetaSubscriptionID, MetaProgressToken)
}

// The values of a modern result's resultType.
const (
	ResultComplete      = "complete"
	ResultInputRequired = "input_required"
)

// The error codes that MCP adds to those of JSON-RPC.
const (
	// CodeResourceNotFound is legacy; the modern revision says invalid params.
	CodeResourceNotFound   = -32002
	CodeHeaderMismatch     = -32020
	CodeMissingCapability  = -32021
	CodeUnsupportedVersion = -32022
	// CodeURLElicitationRequired asks the client to send the person to a page first.
	CodeURLElicitationRequired = -32042
)

// CapabilityFor names the client capability that a server's question needs, or "".
func CapabilityFor(method string) string {
	switch method {
	case MethodElicit, MethodSample, MethodListRoots:
		capability, _, _ := strings.Cut(method, "/")
		return capability
	}
	return ""
}

// LogRank orders log levels from 0 for "debug". It is -1 for what is not a level.
func LogRank(level string) int {
	return slices.Index([]string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}, level)
}
