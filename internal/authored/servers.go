package authored

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"toolcrib/internal/catalog"
	"toolcrib/internal/store"
)

// The states of a server. Only a running one has its tools in the catalog.
const (
	Imported = "imported" // never started
	Running  = "running"
	Stopped  = "stopped"
)

// Servers lists the servers by name.
func (s *Service) Servers(ctx context.Context) ([]Server, error) {
	return s.store.Authored().Servers(ctx)
}

// Server finds one server.
func (s *Service) Server(ctx context.Context, key string) (Server, error) {
	return findServer(ctx, s.store.Authored(), key)
}

func findServer(ctx context.Context, view store.AuthoredView, key string) (Server, error) {
	server, err := view.Server(ctx, key)
	return server, missing(err, "server", key, "mcpbox_list_servers")
}

// CreateServer adds a server with no tools.
func (s *Service) CreateServer(ctx context.Context, caller catalog.Caller, name, description string) (Server, error) {
	server := newServer(name, description)
	if err := cmp.Or(s.mayEdit(caller), checkName("server", name), checkLength("description", description, maxDescription)); err != nil {
		return server, err
	}
	secrets, err := s.store.AllSecrets(ctx)
	if err != nil {
		return server, err
	}
	return server, s.edit(ctx, func(e store.AuthoredEdit) error {
		if err := s.checkNameIsFree(ctx, e.AuthoredView, secrets, name); err != nil {
			return err
		}
		return e.PutServer(ctx, server)
	})
}

func newServer(name, description string) Server {
	return Server{ID: uuid.NewString(), Name: name, Description: description, Status: Imported, TimeoutMS: defaultTimeoutMS, CreatedAt: time.Now()}
}

// checkNameIsFree guards secrets above all: they are kept by server name, so a
// server must not take a name under which another's are.
func (s *Service) checkNameIsFree(ctx context.Context, view store.AuthoredView, secrets []store.Secret, name string) error {
	existing, err := view.Server(ctx, name)
	switch {
	case err == nil:
		return catalog.Errorf(catalog.Invalid, "a server named %s already exists, with the id %s", name, existing.ID).
			WithHint("Add tools to that one, or choose another name.")
	case !errors.Is(err, store.ErrNotFound):
		return err
	case s.shadowed(name) || slices.Contains([]string{"scripts", "skills", "commands", "notes", "chains"}, name):
		return catalog.Errorf(catalog.Invalid, "the name %s belongs to another source of tools", name).WithHint("Choose another name.")
	case slices.ContainsFunc(secrets, func(secret store.Secret) bool { return secret.Server == name }):
		return catalog.Errorf(catalog.Invalid, "secrets are already stored under the name %s, and a new server may not take them over", name).
			WithHint("Choose another name.")
	}
	return nil
}

// shadowed reports whether an upstream has the name, and with it the secrets.
func (s *Service) shadowed(name string) bool {
	_, taken := s.door.Config().Servers[name]
	return taken
}

func (s *Service) refuseShadowed(server Server) error {
	if !s.shadowed(server.Name) {
		return nil
	}
	return catalog.Errorf(catalog.Unavailable, "the authored server %s is out of use, because an upstream in the config has the same name", server.Name).
		WithHint("A person can rename the upstream, or delete the authored server.")
}

// DeleteServer removes a server with its tools, grants and secrets.
func (s *Service) DeleteServer(ctx context.Context, caller catalog.Caller, key string) (server Server, err error) {
	if err := s.mayEdit(caller); err != nil {
		return server, err
	}
	if err := s.edit(ctx, func(e store.AuthoredEdit) error {
		if server, err = findServer(ctx, e.AuthoredView, key); err != nil {
			return err
		}
		return e.DeleteServer(ctx, server.ID)
	}); err != nil {
		return server, err
	}
	secrets, err := s.Secrets(ctx, server)
	for _, secret := range secrets {
		err = errors.Join(err, s.door.DeleteSecret(ctx, caller.ID, server.Name, secret.Key))
	}
	return server, errors.Join(err, s.door.Audit(ctx, caller.ID, "delete authored server", server.Name, ""))
}

// Start puts a server's approved, enabled tools into the catalog, and gives them.
func (s *Service) Start(ctx context.Context, key string) (ready []Tool, err error) {
	err = s.changeServer(ctx, key, func(e store.AuthoredEdit, server *Server) error {
		if server.Status == Running {
			return catalog.Errorf(catalog.Invalid, "%s is already running", server.Name).
				WithHint("Its tools join the catalog as soon as they are approved; no restart is needed.")
		}
		tools, err := e.Tools(ctx, server.ID)
		if err != nil {
			return err
		}
		if ready = where(tools, func(t Tool) bool { return t.Approved != nil && t.Current.Enabled }); ready == nil {
			return catalog.Errorf(catalog.Invalid, "%s has no approved, enabled tool", server.Name).
				WithHint("Submit one with mcpbox_request_publish, and start the server once a person has approved it.")
		}
		server.Status = Running
		return s.refuseShadowed(*server)
	})
	return ready, err
}

// Stop takes a server's tools out of the catalog.
func (s *Service) Stop(ctx context.Context, key string) error {
	return s.changeServer(ctx, key, func(_ store.AuthoredEdit, server *Server) error {
		if server.Status != Running {
			return catalog.Errorf(catalog.Invalid, "%s is not running", server.Name).WithHint("mcpbox_start_server starts it.")
		}
		server.Status = Stopped
		return nil
	})
}

func (s *Service) changeServer(ctx context.Context, key string, change func(store.AuthoredEdit, *Server) error) error {
	return s.edit(ctx, func(e store.AuthoredEdit) error {
		server, err := findServer(ctx, e.AuthoredView, key)
		if err != nil {
			return err
		}
		if err := change(e, &server); err != nil {
			return err
		}
		return e.PutServer(ctx, server)
	})
}

// Secret is all that can be read back of one of a server's secrets.
type Secret struct {
	Key         string `json:"key"`
	Description string `json:"description"`
	HasValue    bool   `json:"has_value"`
}

// Secrets lists a server's secrets.
func (s *Service) Secrets(ctx context.Context, server Server) ([]Secret, error) {
	stored, err := s.store.AllSecrets(ctx)
	return s.secretsOf(server, stored), err
}

func (s *Service) secretsOf(server Server, stored []store.Secret) []Secret {
	secrets := []Secret{}
	for _, secret := range stored {
		if secret.Server == server.Name && !s.shadowed(server.Name) {
			secrets = append(secrets, Secret{secret.Key, secret.Description, secret.Sealed != nil})
		}
	}
	return secrets
}

// DeclareSecret names a secret that a person is to set.
func (s *Service) DeclareSecret(ctx context.Context, server Server, key, description string) error {
	if err := cmp.Or(s.refuseShadowed(server), checkSecretKey(key), checkLength("description", description, maxDescription)); err != nil {
		return err
	}
	return s.door.DeclareSecret(ctx, server.Name, key, description)
}

func checkSecretKey(key string) error {
	if key != strings.ToUpper(key) || strings.ContainsFunc(key, func(r rune) bool { return r > 'z' }) || checkName("", strings.ToLower(key)) != nil {
		return catalog.Errorf(catalog.Invalid, "%q is not a valid key for a secret", catalog.Clip(key, 80)).
			WithHint("Use upper-case letters, digits and underscores, starting with a letter, as in API_KEY.")
	}
	return nil
}
