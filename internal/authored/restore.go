package authored

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"toolcrib/internal/catalog"
	"toolcrib/internal/store"
)

// restoration is a bundle that has been checked, and the notes for the person who imports it.
type restoration struct {
	*Service
	caller catalog.Caller
	notes  []string
}

// arrival is one server, ready to be stored.
type arrival struct {
	server   Server
	tools    []Tool
	sources  []Source
	requests []Request
	secrets  []Secret
}

func (r *restoration) note(format string, args ...any) {
	r.notes = append(r.notes, fmt.Sprintf(format, args...))
}

// skip notes a fault of one item. Any other fault, such as a missing Python, ends the import.
func (r *restoration) skip(what string, err error) error {
	if code := catalog.CodeOf(err); code != catalog.Invalid && code != catalog.Denied {
		return err
	}
	r.note("Skipped %s: %v.", what, err)
	return nil
}

// Import adds a bundle's servers. Whatever the settings, their tools and their
// sources' use of secrets wait for review. Requests for modules and hosts keep
// their status, so only a person's fronts may call it.
func (s *Service) Import(ctx context.Context, who string, bundle Bundle) ([]string, error) {
	if len(bundle.Servers)+len(bundle.Modules) == 0 {
		return nil, nil
	}
	r := &restoration{Service: s, caller: catalog.Caller{ID: who, Person: true}}
	modules, err := r.checkRequests(ctx, Server{}, "", bundle.Modules, nil)
	if err != nil {
		return nil, err
	}
	var arrivals []*arrival
	for _, bundled := range bundle.Servers {
		a, err := r.checkServer(ctx, bundled)
		if err != nil {
			return nil, err
		}
		arrivals = append(arrivals, a)
	}
	secrets, err := s.store.AllSecrets(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.edit(ctx, func(e store.AuthoredEdit) error {
		for _, a := range arrivals {
			if err := r.storeServer(ctx, e, secrets, a); err != nil {
				return err
			}
		}
		return r.storeRequests(ctx, e, modules)
	}); err != nil {
		return nil, err
	}
	for _, a := range arrivals {
		for _, secret := range a.secrets {
			if err := s.DeclareSecret(ctx, a.server, secret.Key, secret.Description); err == nil {
				r.note("The secret %s of %s needs a value.", secret.Key, a.server.Name)
			} else if err := r.skip("a secret of "+a.server.Name, err); err != nil {
				return r.notes, err
			}
		}
	}
	return r.notes, s.door.Audit(ctx, who, "import authored tools", fmt.Sprintf("%d servers", len(arrivals)), strings.Join(r.notes, "\n"))
}

// keptName changes a name only if it must.
func keptName(name string) string {
	if checkName("", name) == nil {
		return name
	}
	return validName(name)
}

func (r *restoration) checkServer(ctx context.Context, b BundledServer) (*arrival, error) {
	a := &arrival{server: newServer(keptName(b.Name), b.Description), secrets: b.Secrets}
	if checkTimeout(b.TimeoutMS) == nil {
		a.server.TimeoutMS = b.TimeoutMS
	}
	for _, spec := range b.Sources {
		if source, _, err := spec.source(a.server); err == nil {
			a.sources = append(a.sources, source)
		} else if err := r.skip("the source "+spec.Name, err); err != nil {
			return nil, err
		}
	}
	for _, bundled := range b.Tools {
		tool, err := r.checkTool(ctx, a, bundled)
		if err == nil {
			a.tools = append(a.tools, tool)
		} else if err := r.skip("the tool "+bundled.Name+" of "+b.Name, err); err != nil {
			return nil, err
		}
		requests, err := r.checkRequests(ctx, a.server, tool.ID, bundled.Modules, bundled.Hosts)
		if err != nil {
			return nil, err
		}
		a.requests = append(a.requests, requests...)
	}
	// Older files have only this list; in newer ones it repeats the requests above.
	hosts := b.Hosts
	for _, host := range b.Allowed {
		hosts = append(hosts, BundledRequest{Host: host, Status: catalog.Approved})
	}
	requests, err := r.checkRequests(ctx, a.server, "", nil, hosts)
	a.requests = append(a.requests, requests...)
	return a, err
}

func (r *restoration) checkTool(ctx context.Context, a *arrival, b BundledTool) (Tool, error) {
	tool := newTool(r.caller, a.server, byImport)
	tool.Review = pending(r.caller, "Imported from a file.")
	v := &tool.Current
	v.Name, v.Description, v.Enabled = keptName(b.Name), b.Description, b.Enabled == nil || *b.Enabled
	if checkTimeout(b.TimeoutMS) == nil {
		v.TimeoutMS = b.TimeoutMS
	}
	if b.Source != "" {
		source := first(a.sources, func(source Source) bool { return source.Name == b.Source })
		if v.SourceID, v.RemoteName, v.Schema = source.ID, b.RemoteName, objectSchema(string(b.Schema)); source.ID == "" {
			return Tool{}, catalog.Errorf(catalog.Invalid, "its source %s is not in the file", b.Source)
		}
		return tool, nil
	}
	analysis, err := r.Analyse(ctx, b.Code)
	if err != nil {
		return Tool{}, err
	}
	// Declared tools are kept as written: their servers may not have been added yet.
	v.Code, v.Schema, v.Imports, v.Declared = b.Code, analysis.Schema, analysis.Imports, slices.Sorted(slices.Values(b.Declared))
	return tool, nil
}

func (r *restoration) checkRequests(ctx context.Context, server Server, toolID string, modules, hosts []BundledRequest) (requests []Request, _ error) {
	for i, b := range slices.Concat(modules, hosts) {
		request := newRequest(r.caller, catalog.ApproveModule, server, "", b.Justification)
		request.ToolID, request.RequestedBy = toolID, cmp.Or(b.RequestedBy, r.caller.ID)
		var err error
		if i < len(modules) {
			request.Subject, request.Detail, err = r.identifyModule(ctx, b.Module, b.Package)
		} else {
			target, invalid := hostToGrant(b.Host, b.Port)
			request.Kind, request.Subject, err = catalog.ApproveHost, target.String(), invalid
		}
		verdicts := map[catalog.ApprovalStatus]catalog.Verdict{catalog.Approved: catalog.Approve, catalog.Rejected: catalog.Reject}
		if verdict, decided := verdicts[b.Status]; decided {
			decide(&request.Review, catalog.Decision{Verdict: verdict, By: r.caller.ID, Reason: b.Reason})
		}
		if err == nil {
			requests = append(requests, request)
		} else if err := r.skip("the request for "+b.Module+b.Host, err); err != nil {
			return nil, err
		}
	}
	return requests, nil
}

// storeServer takes the first free name, unless a server on the way has these tools already.
func (r *restoration) storeServer(ctx context.Context, e store.AuthoredEdit, secrets []store.Secret, a *arrival) error {
	wanted := a.server.Name
	for attempt := 1; ; attempt++ {
		err := r.checkNameIsFree(ctx, e.AuthoredView, secrets, a.server.Name)
		if err == nil {
			break
		}
		if catalog.CodeOf(err) != catalog.Invalid {
			return err
		}
		if same, err := hasAll(ctx, e.AuthoredView, a); err != nil || same {
			r.note("The server %s is here already.", a.server.Name)
			a.secrets = nil
			return err
		}
		suffix := strings.TrimSuffix(fmt.Sprintf("_imported_%d", attempt), "_1")
		a.server.Name = wanted[:min(len(wanted), maxName-len(suffix))] + suffix
	}
	if a.server.Name != wanted {
		r.note("The name %s is taken, so that server is called %s.", wanted, a.server.Name)
	}
	if err := e.PutServer(ctx, a.server); err != nil {
		return err
	}
	for _, source := range a.sources {
		if _, err := putSource(ctx, e, r.caller, a.server, source); err != nil {
			return err
		}
	}
	stored := len(a.tools)
	for _, tool := range a.tools {
		if err := saveTool(ctx, e, tool); errors.Is(err, errNameTaken) {
			stored--
			r.note("Skipped a second tool named %s in %s.", tool.Current.Name, a.server.Name)
		} else if err != nil {
			return err
		}
	}
	r.note("Added the server %s; tools pending review: %d.", a.server.Name, stored)
	return r.storeRequests(ctx, e, a.requests)
}

// hasAll reports whether the server of an arrival's name has each of its tools.
func hasAll(ctx context.Context, view store.AuthoredView, a *arrival) (bool, error) {
	server, err := view.Server(ctx, a.server.Name)
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	present, err := view.Tools(ctx, server.ID)
	lacking := where(a.tools, func(tool Tool) bool {
		return !slices.ContainsFunc(present, func(other Tool) bool {
			x, y := tool.Current, other.Current
			return x.Name == y.Name && x.Description == y.Description && x.Code == y.Code && x.RemoteName == y.RemoteName
		})
	})
	return lacking == nil, err
}

// storeRequests leaves alone what has been asked or decided here before.
func (r *restoration) storeRequests(ctx context.Context, e store.AuthoredEdit, requests []Request) error {
	known, err := e.Requests(ctx)
	if err != nil {
		return err
	}
	for _, request := range requests {
		if earlier(known, request).ID != "" {
			continue
		}
		if err := e.PutRequest(ctx, request); err != nil {
			return err
		}
		if known = append(known, request); request.Status == catalog.Approved {
			r.note("The %s %s is granted, as the file says; \"toolcrib revoke %s\" takes that back.", request.Kind, request.Subject, request.ID)
		}
	}
	return nil
}
