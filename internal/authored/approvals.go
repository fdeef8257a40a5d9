package authored

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/pretty"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/sandbox/netguard"
	"toolcrib/internal/store"
)

// holdings is everything that is stored, read once for a listing.
type holdings struct {
	servers  []Server
	tools    []Tool
	requests []Request
	sources  []Source
	secrets  []store.Secret
}

func (s *Service) holdings(ctx context.Context) (h holdings, err error) {
	view := s.store.Authored()
	if h.servers, err = view.Servers(ctx); err != nil {
		return h, err
	}
	if h.tools, err = view.Tools(ctx, ""); err != nil {
		return h, err
	}
	if h.requests, err = view.Requests(ctx); err != nil {
		return h, err
	}
	if h.sources, err = view.Sources(ctx); err != nil {
		return h, err
	}
	h.secrets, err = s.store.AllSecrets(ctx)
	return h, err
}

// first gives the first item that passes a test, or the zero value.
func first[T any](items []T, wanted func(T) bool) (item T) {
	if i := slices.IndexFunc(items, wanted); i >= 0 {
		item = items[i]
	}
	return item
}

func (h holdings) source(id string) Source {
	return first(h.sources, func(s Source) bool { return s.ID == id })
}

// Approvals gives every tool and request as a reviewer sees it.
func (s *Service) Approvals(ctx context.Context) ([]catalog.Approval, error) {
	h, err := s.holdings(ctx)
	if err != nil {
		return nil, err
	}
	var approvals []catalog.Approval
	for _, tool := range h.tools {
		a := approvalOf(tool.ID, catalog.ApproveTool, tool.Review)
		a.Subject, a.Version, a.Reach = FullName(tool), tool.Current.Digest(), s.reach(h, tool)
		a.Body, a.Language = reviewText(tool.Current.Definition), "python"
		if tool.Current.SourceID != "" {
			a.Language = "json"
		}
		if tool.Approved != nil {
			a.Previous = reviewText(*tool.Approved)
		}
		approvals = append(approvals, a)
	}
	for _, request := range h.requests {
		a := approvalOf(request.ID, request.Kind, request.Review)
		a.Version = "1" // what a request asks for never changes
		a.Subject, a.Reach = s.describeRequest(h, request)
		approvals = append(approvals, a)
	}
	return approvals, nil
}

func approvalOf(id string, kind catalog.ApprovalKind, r store.Review) catalog.Approval {
	return catalog.Approval{
		ID: id, Kind: kind, Status: r.Status, Notes: r.Notes, Reason: r.Reason,
		RequestedBy: r.RequestedBy, RequestedAt: r.RequestedAt, DecidedBy: r.DecidedBy, DecidedAt: r.DecidedAt,
	}
}

// reviewText shows all that an approval covers as one text, so that a diff shows every change.
func reviewText(d store.Definition) string {
	if d.SourceID != "" {
		return string(pretty.Pretty(catalog.JSON(d)))
	}
	head := "name: " + d.Name + "\ndescription: " + strings.ReplaceAll(d.Description, "\n", "\n  ")
	if d.Declared != nil {
		head += "\ndeclared tools: " + strings.Join(d.Declared, ", ")
	}
	// Python ends a line at a lone CR too, so code cannot hide behind a comment that seems to go on.
	return "# " + strings.ReplaceAll(head, "\n", "\n# ") + "\n\n" + strings.NewReplacer("\r\n", "\n", "\r", "\r\n").Replace(d.Code)
}

// reach says what a tool's newest version will have access to.
func (s *Service) reach(h holdings, tool Tool) []string {
	if id := tool.Current.SourceID; id != "" {
		return []string{fmt.Sprintf("passes its arguments to %s at %s", tool.Current.RemoteName, h.source(id).URL)}
	}
	var reach []string
	list := func(title string, items []string) {
		if len(items) > 0 {
			reach = append(reach, title+": "+strings.Join(items, ", "))
		}
	}
	hosts := GrantedHosts(h.requests, tool.Server)
	if s.door.Config().Settings.NetworkAccessPolicy == config.AllowAllPublic {
		hosts = slices.Concat([]string{"every public host"}, s.door.Config().Sandbox.AllowLocal, hosts)
	}
	if list("hosts", hosts); len(hosts) == 0 {
		reach = append(reach, "no network, until a host is granted to "+tool.Server.Name)
	}
	var keys []string
	for _, secret := range s.secretsOf(tool.Server, h.secrets) {
		keys = append(keys, secret.Key)
	}
	list("secrets", keys)
	list("tools, with its caller's rights", tool.Current.Declared)
	list("modules that are not allowed yet", s.modules(h.requests).Lacks(tool.Current.Imports))
	return reach
}

func (s *Service) describeRequest(h holdings, r Request) (subject string, reach []string) {
	server := first(h.servers, func(server Server) bool { return server.ID == r.ServerID })
	switch r.Kind {
	case catalog.ApproveModule:
		subject, reach = r.Subject, []string{"every authored tool may import " + r.Subject}
		if r.Detail != "" {
			reach = append(reach, "installs the package "+r.Detail+" from PyPI, with what it depends on; their code runs only in the sandbox")
		}
	case catalog.ApproveHost:
		subject = r.Subject + " for " + server.Name
		reach = []string{"every tool of " + server.Name + " may send requests, and so its secrets, to " + r.Subject}
		if caveat := s.HostCaveat(r.Subject); caveat != "" {
			reach = append(reach, caveat)
		}
	default:
		source := h.source(r.Subject)
		subject = source.AuthSecret + " of " + server.Name + " to " + source.Name
		reach = []string{fmt.Sprintf("sends the secret %s, in the header %s, to %s", source.AuthSecret, source.AuthHeader, source.URL)}
	}
	if asker := first(h.tools, func(t Tool) bool { return t.ID == r.ToolID }); asker.ID != "" {
		reach = append(reach, "asked for by "+FullName(asker))
	}
	return subject, reach
}

// HostCaveat says what is special about granting a host, or is "".
func (s *Service) HostCaveat(host string) string {
	target, _ := netguard.ParseTarget(host) // checked when it was asked for
	switch scope := target.Scope(); {
	case scope == netguard.Private:
		return target.Host + " is on a private network."
	case scope == netguard.Local && !s.rules(nil, Server{}).ListsLocal(target):
		return target.Host + " is this machine: only the exact host:port pairs that a person lists in the config's sandbox.allowLocal can be reached."
	}
	return ""
}
