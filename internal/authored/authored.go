// Package authored keeps the tools that agents write: their servers, versions
// and reviews, what they were granted, and their runs. Nothing here approves
// but Decide, which only a person's fronts reach, and the settings that a
// person chose.
package authored

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/sandbox"
	"toolcrib/internal/store"
)

// The stored things, under the names that this package's users know them by.
type (
	// Server is a group of tools that share secrets and granted hosts.
	Server = store.AuthoredServer
	// Tool is a tool with its newest version and the one that serves.
	Tool = store.AuthoredTool
	// Version is a tool as it was after one change.
	Version = store.AuthoredVersion
	// Request asks for a module, a host or the use of a secret.
	Request = store.AuthoredRequest
	// Source is a remote MCP server whose tools a server may take in.
	Source = store.AuthoredSource
	// Run is an entry in a tool's log.
	Run = store.AuthoredRun
)

// Door is what authored tools need of the rest of toolcrib.
type Door interface {
	Config() *config.Config
	// Refresh takes in what any process has changed.
	Refresh(ctx context.Context)
	// Later does slow work: in the background if the process stays up, else now.
	Later(work func(context.Context))
	Audit(ctx context.Context, who, action, subject, detail string) error
	TellThePerson(ctx context.Context, id string) string

	Resolve(ctx context.Context, caller catalog.Caller, name string) (*catalog.Entry, error)
	Call(ctx context.Context, call catalog.Call) (catalog.Result, error)
	// Admit makes the door's checks for an entry that is not in the catalog yet.
	Admit(ctx context.Context, entry *catalog.Entry, call *catalog.Call) error

	SecretValues(server string) (map[string]string, error)
	DeclareSecret(ctx context.Context, server, key, description string) error
	DeleteSecret(ctx context.Context, who, server, key string) error
	Redact(text string) string
	RedactJSON(doc []byte) []byte
}

// Service is the authored tools of one home. It is safe for concurrent use.
// Its methods take an id, or else a server's name or a tool's "server__tool".
type Service struct {
	store *store.Store
	door  Door
	home  config.Home
	log   *slog.Logger

	runs     runLog
	sessions sessions

	mu      sync.Mutex
	runtime *sandbox.Runtime
}

// New makes a Service. It starts nothing.
func New(database *store.Store, door Door, home config.Home, log *slog.Logger) *Service {
	return &Service{store: database, door: door, home: home, log: log}
}

// Close writes out the runs' log, and stops Python and the connections to sources.
func (s *Service) Close() error {
	s.sessions.closeAll()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.runtime != nil {
		s.runtime.Close()
	}
	return s.flushRuns(context.Background())
}

// Sandbox gives the runtime that fits the present config.
func (s *Service) Sandbox() *sandbox.Runtime {
	settings := s.door.Config().Sandbox
	options := sandbox.Options{
		Python: settings.Python, AllowUnsandboxed: settings.AllowUnsandboxed, Dir: s.home.Path("packages"), Private: s.home.Dir,
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.runtime == nil || s.runtime.Options() != options {
		if s.runtime != nil {
			s.runtime.Close()
		}
		s.runtime = sandbox.New(options)
	}
	return s.runtime
}

// edit makes a change, and has this process see it at once.
func (s *Service) edit(ctx context.Context, change func(store.AuthoredEdit) error) error {
	err := s.store.EditAuthored(ctx, change)
	if err == nil {
		s.door.Refresh(ctx)
	}
	return err
}

// mayEdit keeps callers that came over HTTP from changing code, unless a setting lets them.
func (s *Service) mayEdit(caller catalog.Caller) error {
	if !caller.Remote || caller.Person || s.door.Config().Settings.RemoteToolEditing == config.Enabled {
		return nil
	}
	return catalog.Errorf(catalog.Denied, "remote callers may not create, change or delete authored servers and tools").
		WithHint(`Tell the person: the setting remote_tool_editing is "disabled".`)
}

// The longest texts, in characters.
const (
	maxName        = 255
	maxDescription = 2_000
	maxCode        = 100_000
)

func checkName(what, name string) error {
	if name == "" || len(name) > maxName || name[0] < 'a' || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_") != "" {
		return catalog.Errorf(catalog.Invalid, "%q is not a valid %s name", catalog.Clip(name, 80), what).
			WithHint("Use up to %d lower-case letters, digits and underscores, starting with a letter.", maxName)
	}
	return nil
}

// validName makes a name of any text.
func validName(text string) string {
	name := strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	}), "_")
	if name == "" || name[0] < 'a' {
		name = strings.TrimSuffix("tool_"+name, "_")
	}
	return name[:min(len(name), maxName)]
}

func checkLength(what, text string, most int) error {
	if length := utf8.RuneCountInString(text); length > most {
		return catalog.Errorf(catalog.Invalid, "the %s has %d characters, and the limit is %d", what, length, most).WithHint("Shorten it.")
	}
	return nil
}

const defaultTimeoutMS = 30_000

func checkTimeout(ms int) error {
	if least, most := int(time.Second.Milliseconds()), int(sandbox.MaxTimeout.Milliseconds()); ms < least || ms > most {
		return catalog.Errorf(catalog.Invalid, "a timeout of %d ms is out of range", ms).WithHint("Give %d to %d.", least, most)
	}
	return nil
}

var lastMoment atomic.Int64

// nextMoment never gives one millisecond twice, so that what is made in a batch is listed in order.
func nextMoment() time.Time {
	for {
		last := lastMoment.Load()
		if next := max(last+1, time.Now().UnixMilli()); lastMoment.CompareAndSwap(last, next) {
			return time.UnixMilli(next)
		}
	}
}

// missing words the store's ErrNotFound.
func missing(err error, what, key, lister string) error {
	if errors.Is(err, store.ErrNotFound) {
		return catalog.Errorf(catalog.NotFound, "%s %q not found", what, catalog.Clip(key, 80)).WithHint("%s gives the ids.", lister)
	}
	return err
}

// where gives the items that pass a test.
func where[T any](items []T, wanted func(T) bool) []T {
	var found []T
	for _, item := range items {
		if wanted(item) {
			found = append(found, item)
		}
	}
	return found
}
