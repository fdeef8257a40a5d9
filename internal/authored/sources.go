package authored

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"
	"golang.org/x/net/http/httpguts"

	"toolcrib/internal/catalog"
	"toolcrib/internal/sandbox/netguard"
	"toolcrib/internal/store"
	"toolcrib/internal/upstream/client"
)

// The values of a Source's fields.
const (
	noAuth, bearerAuth, headerAuth = "none", "bearer", "header"
	streamableHTTP, legacySSE      = "streamable_http", "sse"
	sourceActive, sourceFailed     = "active", "error"
)

// SourceSpec says how to reach an external source. Only Name and URL are required.
type SourceSpec struct {
	Name       string `json:"name"`
	URL        string `json:"url"`
	Transport  string `json:"transport_type"`
	AuthType   string `json:"auth_type"`
	AuthSecret string `json:"auth_secret_name,omitempty"`
	AuthHeader string `json:"auth_header_name,omitempty"`
}

// source checks the spec, and gives the source and the host that it needs.
func (spec SourceSpec) source(server Server) (Source, netguard.Target, error) {
	source := Source{
		ID: uuid.NewString(), ServerID: server.ID, Name: strings.TrimSpace(spec.Name), URL: spec.URL, Status: sourceActive,
		Transport: cmp.Or(spec.Transport, streamableHTTP), AuthType: cmp.Or(spec.AuthType, noAuth), AuthHeader: "Authorization",
	}
	invalid := func(cause, hint string) (Source, netguard.Target, error) {
		return source, netguard.Target{}, catalog.Errorf(catalog.Invalid, "%s", cause).WithHint("%s", hint)
	}
	if source.AuthType != noAuth {
		source.AuthSecret = spec.AuthSecret
	}
	if source.AuthType == headerAuth {
		source.AuthHeader = cmp.Or(spec.AuthHeader, source.AuthHeader)
	}
	address, err := url.Parse(spec.URL)
	switch {
	case source.Name == "" || len(source.Name) > maxName:
		return invalid("the source's name is empty or too long", "Give a short name; it starts the names of the source's tools.")
	case err != nil || address.User != nil || len(spec.URL) > maxDescription:
		return invalid("the source's URL is not valid", "Give an http or https URL without a user name or password.")
	case source.Transport != streamableHTTP && source.Transport != legacySSE:
		return invalid("the transport_type is not known", "Give streamable_http or sse.")
	case !slices.Contains([]string{noAuth, bearerAuth, headerAuth}, source.AuthType):
		return invalid("the auth_type is not known", "Give none, bearer or header.")
	case source.AuthType != noAuth && checkSecretKey(source.AuthSecret) != nil:
		return invalid("auth_secret_name must name one of the server's secrets", "Name one with mcpbox_create_server_secret, and give its key.")
	case !httpguts.ValidHeaderFieldName(source.AuthHeader):
		return invalid("auth_header_name is not a header's name", "Give one such as X-API-Key.")
	}
	target, err := netguard.TargetOf(address)
	if err == nil {
		_, err = hostToGrant(target.Host, target.Port)
	}
	return source, target, err
}

// putSource stores a new source. No setting approves its use of a secret: the
// agent chose the address, and no code that a person read stands between.
func putSource(ctx context.Context, e store.AuthoredEdit, caller catalog.Caller, server Server, source Source) (waiting []Request, err error) {
	sources, err := e.Sources(ctx)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(sources, func(other Source) bool { return other.ServerID == server.ID && other.Name == source.Name }) {
		return nil, catalog.Errorf(catalog.Invalid, "a source named %q already exists in %s", source.Name, server.Name).WithHint("Choose another name.")
	}
	if err := e.PutSource(ctx, source); err != nil || source.AuthSecret == "" {
		return nil, err
	}
	use := newRequest(caller, catalog.ApproveSecretUse, server, source.ID, "")
	return []Request{use}, e.PutRequest(ctx, use)
}

// AddSource adds an external source, and asks for the host and the secret that
// it needs. It gives the requests that are not approved.
func (s *Service) AddSource(ctx context.Context, caller catalog.Caller, server Server, spec SourceSpec) (Source, []Request, error) {
	source, target, err := spec.source(server)
	if err := cmp.Or(s.mayEdit(caller), err); err != nil {
		return source, nil, err
	}
	var waiting []Request
	if err := s.edit(ctx, func(e store.AuthoredEdit) (err error) {
		waiting, err = putSource(ctx, e, caller, server, source)
		return err
	}); err != nil {
		return source, nil, err
	}
	host, err := s.RequestHost(ctx, caller, server, "", target.Host, target.Port, "For the external source "+source.Name+".")
	if errors.Is(err, errRepeated) {
		err = nil
	}
	if host.Status != catalog.Approved {
		waiting = append(waiting, host)
	}
	return source, waiting, err
}

// Sources lists a server's external sources.
func (s *Service) Sources(ctx context.Context, server Server) ([]Source, error) {
	sources, err := s.store.Authored().Sources(ctx)
	return where(sources, func(source Source) bool { return source.ServerID == server.ID }), err
}

func findSource(ctx context.Context, view store.AuthoredView, id string) (Source, Server, error) {
	sources, err := view.Sources(ctx)
	source := first(sources, func(source Source) bool { return source.ID == id })
	if err != nil || source.ID == "" {
		return source, Server{}, missing(cmp.Or(err, store.ErrNotFound), "source", id, "mcpbox_list_external_sources")
	}
	server, err := findServer(ctx, view, source.ServerID)
	return source, server, err
}

// Discover asks a source for its tools, and remembers them.
func (s *Service) Discover(ctx context.Context, id string) (Source, error) {
	s.door.Refresh(ctx)
	source, server, err := findSource(ctx, s.store.Authored(), id)
	if err != nil {
		return source, err
	}
	var tools []json.RawMessage
	failure := s.withSession(ctx, server, source, func(session *client.Session) (err error) {
		tools, err = session.List(ctx, client.Tools)
		return err
	})
	switch catalog.CodeOf(failure) {
	case catalog.OK:
		source.Status, source.DiscoveredAt, source.Tools = sourceActive, time.Now(), nil
		for _, tool := range tools {
			source.Tools = append(source.Tools, s.door.RedactJSON(tool))
		}
	case catalog.Denied, catalog.Cancelled:
		return source, failure
	default:
		source.Status = sourceFailed
	}
	return source, cmp.Or(failure, s.edit(ctx, func(e store.AuthoredEdit) error { return e.PutSource(ctx, source) }))
}

// RemoteTool is a tool as an external source describes it.
type RemoteTool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"input_schema"`
}

// RemoteTools gives what was last discovered at a source.
func RemoteTools(source Source) []RemoteTool {
	tools := []RemoteTool{}
	for _, raw := range source.Tools {
		tool := gjson.ParseBytes(raw)
		tools = append(tools, RemoteTool{tool.Get("name").Str, tool.Get("description").Str, objectSchema(tool.Get("inputSchema").Raw)})
	}
	return tools
}

func objectSchema(raw string) json.RawMessage {
	if !gjson.Parse(raw).IsObject() {
		raw = `{"type":"object"}`
	}
	return catalog.JSON(json.RawMessage(raw))
}

// Skipped is a source's tool that was not taken in.
type Skipped struct {
	Name   string `json:"name"`
	Status string `json:"status"`
	Reason string `json:"reason"`
}

// Adopt makes drafts that pass calls to some of a source's tools.
func (s *Service) Adopt(ctx context.Context, caller catalog.Caller, sourceID string, names []string) (drafts []Tool, skipped []Skipped, err error) {
	if err := s.mayEdit(caller); err != nil {
		return nil, nil, err
	}
	err = s.edit(ctx, func(e store.AuthoredEdit) error {
		source, server, err := findSource(ctx, e.AuthoredView, sourceID)
		if err != nil {
			return err
		}
		if source.DiscoveredAt.IsZero() {
			return catalog.Errorf(catalog.Invalid, "the tools of %s have not been discovered yet", source.Name).WithHint("Call mcpbox_discover_external_tools first.")
		}
		offered := RemoteTools(source)
		for _, name := range names {
			remote := first(offered, func(tool RemoteTool) bool { return tool.Name == name })
			if remote.Name == "" {
				skipped = append(skipped, Skipped{name, "skipped_not_found", "the source has no such tool"})
				continue
			}
			draft := newTool(caller, server, byImport)
			draft.Current.Definition = store.Definition{
				Name: validName(source.Name + "_" + name), Description: catalog.Clip(remote.Description, maxDescription),
				Schema: remote.Schema, SourceID: source.ID, RemoteName: name,
			}
			switch err := saveTool(ctx, e, draft); {
			case errors.Is(err, errNameTaken):
				skipped = append(skipped, Skipped{name, "skipped_conflict", err.Error()})
			case err != nil:
				return err
			default:
				drafts = append(drafts, draft)
			}
		}
		return nil
	})
	return drafts, skipped, err
}
