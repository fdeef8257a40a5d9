package authored

import (
	"cmp"
	"context"
	"errors"

	"github.com/google/uuid"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/sandbox/netguard"
	"toolcrib/internal/store"
)

// Requests lists the requests for modules, hosts and secrets, oldest first.
func (s *Service) Requests(ctx context.Context) ([]Request, error) {
	return s.store.Authored().Requests(ctx)
}

func newRequest(caller catalog.Caller, kind catalog.ApprovalKind, server Server, subject, justification string) Request {
	return Request{ID: uuid.NewString(), Kind: kind, ServerID: server.ID, Subject: subject, Review: pending(caller, justification)}
}

// earlier finds a request that makes this one needless: the same one, or a wider grant.
func earlier(requests []Request, r Request) Request {
	return first(requests, func(other Request) bool {
		if other.Kind != r.Kind || r.Kind != catalog.ApproveModule && other.ServerID != r.ServerID {
			return false
		}
		granted, _ := netguard.ParseTarget(other.Subject)
		wanted, _ := netguard.ParseTarget(r.Subject)
		wider := r.Kind == catalog.ApproveHost && other.Status == catalog.Approved && granted.Covers(wanted)
		// Another package for the same module may be asked for once the first was rejected.
		return wider || other.Subject == r.Subject && (other.Detail == r.Detail || other.Status != catalog.Rejected)
	})
}

// errRepeated comes with the earlier request.
var errRepeated = errors.New("requested before")

// file stores a new request, which the settings may approve at once.
func (s *Service) file(ctx context.Context, r Request, auto bool) (Request, error) {
	if err := checkLength("justification", r.Notes, maxDescription); err != nil {
		return r, err
	}
	if auto {
		decide(&r.Review, catalog.Decision{Verdict: catalog.Approve, By: bySettings})
	}
	err := s.edit(ctx, func(e store.AuthoredEdit) error {
		requests, err := e.Requests(ctx)
		if err != nil {
			return err
		}
		if found := earlier(requests, r); found.ID != "" {
			r = found
			return errRepeated
		}
		return e.PutRequest(ctx, r)
	})
	switch {
	case errors.Is(err, errRepeated):
		return r, catalog.Errorf(catalog.Invalid, "%s was %w, and is already %s", r.Subject, err, r.Status).WithHint("%s", s.Standing(ctx, r))
	case err == nil && auto:
		s.fetchAhead(r)
		return r, s.door.Audit(ctx, bySettings, "approve "+string(r.Kind), r.Subject, "id "+r.ID)
	}
	return r, err
}

// Standing tells an agent where a request stands.
func (s *Service) Standing(ctx context.Context, r Request) string {
	switch r.Status {
	case catalog.Approved:
		return "It can be used now."
	case catalog.Rejected:
		return "The person rejected it (" + reasonOf(r.Review) + "). Do without it."
	default:
		return s.door.TellThePerson(ctx, r.ID)
	}
}

func (s *Service) decideRequest(ctx context.Context, d catalog.Decision) error {
	var request Request
	err := s.edit(ctx, func(e store.AuthoredEdit) error {
		requests, err := e.Requests(ctx)
		if err != nil {
			return err
		}
		if request = first(requests, func(r Request) bool { return r.ID == d.ID }); request.ID == "" {
			return ErrChanged
		}
		decide(&request.Review, d)
		return e.PutRequest(ctx, request)
	})
	if err == nil {
		s.fetchAhead(request)
	}
	return err
}

// RequestHost asks that a server's tools may reach a host: on one port, or on any for 0.
// toolID names the tool that needs it, if there is one.
func (s *Service) RequestHost(ctx context.Context, caller catalog.Caller, server Server, toolID, host string, port int, justification string) (Request, error) {
	target, err := hostToGrant(host, port)
	if err != nil {
		return Request{}, err
	}
	request := newRequest(caller, catalog.ApproveHost, server, target.String(), justification)
	request.ToolID = toolID
	rules := s.rules(nil, server)
	return s.file(ctx, request, rules.AllPublic && (target.Scope() == netguard.Public || rules.ListsLocal(target)))
}

func hostToGrant(host string, port int) (netguard.Target, error) {
	target, err := netguard.ParseTarget(host)
	if err != nil {
		return target, err
	}
	if port < 0 || port > 65535 || port != 0 && target.Port != 0 && port != target.Port {
		return target, catalog.Errorf(catalog.Invalid, "%d is not a valid port for %s", port, target).WithHint("Give one port from 1 to 65535, or none for any.")
	}
	target.Port = cmp.Or(target.Port, port)
	// These rules refuse only what no grant could open.
	return target, netguard.Rules{AllPublic: true}.CheckName(target)
}

// GrantedHosts lists the hosts, each with any port, that a server was granted.
func GrantedHosts(requests []Request, server Server) []string {
	hosts := []string{}
	for _, r := range requests {
		if r.Kind == catalog.ApproveHost && r.ServerID == server.ID && r.Status == catalog.Approved {
			hosts = append(hosts, r.Subject)
		}
	}
	return hosts
}

func (s *Service) rules(requests []Request, server Server) netguard.Rules {
	cfg := s.door.Config()
	rules := netguard.Rules{AllPublic: cfg.Settings.NetworkAccessPolicy == config.AllowAllPublic, Local: cfg.Sandbox.AllowLocal}
	for _, host := range GrantedHosts(requests, server) {
		if target, err := netguard.ParseTarget(host); err == nil {
			rules.Grants = append(rules.Grants, target)
		}
	}
	return rules
}

// guard reads a server's grants anew for every request.
func (s *Service) guard(server Server) *netguard.Guard {
	return netguard.New(func(ctx context.Context) (netguard.Rules, error) {
		requests, err := s.Requests(ctx)
		return s.rules(requests, server), err
	})
}
