package authored

import (
	"context"
	"encoding/json"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/sandbox/netguard"
)

// Bundle is authored tools as a file. It has the shape of MCPBox's export, with
// some more keys, and holds no secret's value and no approval of a tool.
type Bundle struct {
	Version    string           `json:"version"`
	ExportedAt string           `json:"exported_at"`
	Servers    []BundledServer  `json:"servers"`
	Modules    []BundledRequest `json:"admin_module_requests"`
}

// BundledServer is a server in a Bundle.
type BundledServer struct {
	Name        string           `json:"name"`
	Description string           `json:"description"`
	TimeoutMS   int              `json:"default_timeout_ms"`
	Tools       []BundledTool    `json:"tools"`
	Allowed     []string         `json:"allowed_hosts"`
	Hosts       []BundledRequest `json:"admin_network_requests"`
	Secrets     []Secret         `json:"secrets,omitempty"`
	Sources     []SourceSpec     `json:"external_sources,omitempty"`
}

// BundledTool is a tool's newest version in a Bundle.
type BundledTool struct {
	Name        string           `json:"name"`
	Description string           `json:"description"`
	Enabled     *bool            `json:"enabled"`
	TimeoutMS   int              `json:"timeout_ms,omitempty"`
	Code        string           `json:"python_code"`
	Schema      json.RawMessage  `json:"input_schema"`
	Modules     []BundledRequest `json:"module_requests"`
	Hosts       []BundledRequest `json:"network_access_requests"`
	Declared    []string         `json:"declared_tools,omitempty"`
	// Source and RemoteName stand in place of Code.
	Source     string `json:"external_source,omitempty"`
	RemoteName string `json:"external_tool,omitempty"`
}

// BundledRequest is a request for a module or for a host in a Bundle.
type BundledRequest struct {
	Module        string                 `json:"module_name,omitempty"`
	Package       string                 `json:"package,omitempty"`
	Host          string                 `json:"host,omitempty"`
	Port          int                    `json:"port,omitempty"`
	Justification string                 `json:"justification"`
	Status        catalog.ApprovalStatus `json:"status"`
	RequestedBy   string                 `json:"requested_by"`
	ReviewedBy    string                 `json:"reviewed_by"`
	Reason        string                 `json:"rejection_reason"`
}

// Export gives every authored server, with its tools and requests.
func (s *Service) Export(ctx context.Context) (Bundle, error) {
	h, err := s.holdings(ctx)
	exists := func(toolID string) bool { return first(h.tools, func(t Tool) bool { return t.ID == toolID }).ID != "" }
	bundle := Bundle{
		Version: "1.2", ExportedAt: time.Now().UTC().Format(time.RFC3339), Servers: []BundledServer{},
		Modules: bundled(h.requests, catalog.ApproveModule, func(r Request) bool { return !exists(r.ToolID) }),
	}
	for _, server := range h.servers {
		out := BundledServer{
			Name: server.Name, Description: server.Description, TimeoutMS: server.TimeoutMS, Tools: []BundledTool{},
			Allowed: GrantedHosts(h.requests, server), Secrets: s.secretsOf(server, h.secrets),
			Hosts: bundled(h.requests, catalog.ApproveHost, func(r Request) bool { return r.ServerID == server.ID && !exists(r.ToolID) }),
		}
		for _, source := range where(h.sources, func(source Source) bool { return source.ServerID == server.ID }) {
			out.Sources = append(out.Sources, SourceSpec{source.Name, source.URL, source.Transport, source.AuthType, source.AuthSecret, source.AuthHeader})
		}
		for _, tool := range where(h.tools, func(t Tool) bool { return t.Server.ID == server.ID }) {
			v, asked := tool.Current, func(r Request) bool { return r.ToolID == tool.ID }
			out.Tools = append(out.Tools, BundledTool{
				Name: v.Name, Description: v.Description, Enabled: &v.Enabled, TimeoutMS: v.TimeoutMS, Code: v.Code, Schema: v.Schema,
				Modules: bundled(h.requests, catalog.ApproveModule, asked), Hosts: bundled(h.requests, catalog.ApproveHost, asked),
				Declared: v.Declared, Source: h.source(v.SourceID).Name, RemoteName: v.RemoteName,
			})
		}
		bundle.Servers = append(bundle.Servers, out)
	}
	return bundle, err
}

func bundled(requests []Request, kind catalog.ApprovalKind, wanted func(Request) bool) []BundledRequest {
	out := []BundledRequest{}
	for _, r := range where(requests, func(r Request) bool { return r.Kind == kind && wanted(r) }) {
		b := BundledRequest{Justification: r.Notes, Status: r.Status, RequestedBy: r.RequestedBy, ReviewedBy: r.DecidedBy, Reason: r.Reason}
		if kind == catalog.ApproveModule {
			b.Module, b.Package = r.Subject, r.Detail
		} else if target, err := netguard.ParseTarget(r.Subject); err == nil {
			b.Host, b.Port = target.Host, target.Port
		}
		out = append(out, b)
	}
	return out
}
