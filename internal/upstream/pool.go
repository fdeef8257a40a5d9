// Package upstream keeps the user's MCP servers: it starts each at first use,
// stops it when idle, caches its lists in the store, and turns those into
// catalog entries.
package upstream

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/store"
	"toolcrib/internal/upstream/client"
)

// Host is what a Pool needs from the program around it.
type Host struct {
	Store *store.Store
	// Expand fills in the references in a server's config.
	Expand func(name string, server config.Server) (config.Server, error)
	// Tokens gives the OAuth tokens of the server at a URL.
	Tokens func(name, url string) client.Tokens
	Redact func(text string) string
	// CheckPaths refuses arguments that lead where no tool may go, if read from the roots that a client gave.
	CheckPaths func(tool *catalog.Entry, arguments json.RawMessage, roots []string) error
	// Changed is called after this process has changed what Listing gives.
	Changed func()
}

// Pool is all the configured servers. It is safe for concurrent use.
type Pool struct {
	host Host
	logs *logbook

	life  context.Context
	close context.CancelFunc
	// tasks counts the goroutines that Close must wait for.
	tasks   sync.WaitGroup
	tasksMu sync.Mutex

	mu      sync.RWMutex
	servers map[string]*server

	holdChanged atomic.Bool
	oneClient   atomic.Bool
	// only names the one server that this process stands in for, if there is one.
	only atomic.Pointer[string]

	loading sync.Mutex
	// The servers' views are current while loaded has caught up with changes.
	changes, loaded atomic.Int64
	// fetchSlots keeps a long config from starting all its servers at the same instant.
	fetchSlots chan struct{}
	// listedAt is when a missing list last arrived, in Unix nanoseconds.
	listedAt atomic.Int64
}

// NewPool makes a pool without servers. It starts nothing.
func NewPool(host Host) *Pool {
	p := &Pool{host: host, servers: map[string]*server{}, fetchSlots: make(chan struct{}, 8)}
	p.logs = &logbook{host: host}
	p.life, p.close = context.WithCancel(context.Background())
	return p
}

// Configure applies a configuration. Only servers whose launch changed are
// stopped, once their running calls have ended.
func (p *Pool) Configure(cfg *config.Config) {
	p.holdChanged.Store(cfg.HoldChangedTools)
	p.mu.Lock()
	defer p.mu.Unlock()
	for name, settings := range cfg.Servers {
		if p.servers[name] == nil {
			p.servers[name] = newServer(p, name)
			p.Stale()
		}
		p.servers[name].configure(settings)
	}
	for name, s := range p.servers {
		if _, kept := cfg.Servers[name]; !kept {
			s.configure(config.Server{Disabled: true})
			delete(p.servers, name)
		}
	}
}

// ServeOnly keeps every other server from being started for its lists. If this one speaks
// both protocol generations, each client reaches it in its own, even if that takes a second process.
func (p *Pool) ServeOnly(name string) { p.only.Store(&name) }

// ServeOneClient says that all calls will be one client's, so a server may keep
// its roots. Call rootsChanged when the client says that they have changed.
func (p *Pool) ServeOneClient() (rootsChanged func()) {
	p.oneClient.Store(true)
	return func() {
		for _, s := range p.all() {
			s.mu.Lock()
			for _, l := range s.links {
				if l.session != nil {
					l.session.RootsChanged()
				}
			}
			s.mu.Unlock()
		}
	}
}

// Close stops every server, and returns when their processes are gone.
func (p *Pool) Close() {
	p.tasksMu.Lock()
	p.close()
	p.tasksMu.Unlock()
	p.tasks.Wait()
	p.logs.close()
}

// spawn runs a task that ends with the pool's life, and reports whether the pool was still open.
func (p *Pool) spawn(task func()) bool {
	p.tasksMu.Lock()
	defer p.tasksMu.Unlock()
	if p.life.Err() != nil {
		return false
	}
	p.tasks.Go(task)
	return true
}

func errClosing() error { return catalog.Errorf(catalog.Unavailable, "toolcrib is shutting down") }

// all gives the servers in order of name.
func (p *Pool) all() []*server {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return slices.SortedFunc(maps.Values(p.servers), func(a, b *server) int { return strings.Compare(a.name, b.name) })
}

// server gives a configured server, with what is stored about it loaded.
func (p *Pool) server(ctx context.Context, name string) (*server, error) {
	p.mu.RLock()
	s := p.servers[name]
	p.mu.RUnlock()
	if s != nil {
		return s, p.ensureLoaded(ctx)
	}
	var names []string
	for _, other := range p.all() {
		names = append(names, other.name)
	}
	return nil, NoSuchServer(name, names)
}

// NoSuchServer is the error for a name that is not among the configured ones.
func NoSuchServer(name string, configured []string) error {
	err := catalog.Errorf(catalog.NotFound, "there is no server %q", name)
	if len(configured) == 0 {
		return err.WithHint(`Add one with "toolcrib server add".`)
	}
	return err.WithHint("The servers are: %s.", strings.Join(configured, ", "))
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}

// launchDigest covers what decides which program or address answers, and how.
func launchDigest(s config.Server) string {
	return digest(catalog.JSON([]any{s.Type, s.Command, s.Args, s.Env, s.EnvFile, s.Cwd, s.URL, s.Headers}))
}
