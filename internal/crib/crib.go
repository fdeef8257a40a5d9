// Package crib is the door. It joins the sources of entries into one catalog,
// and every search and call, from MCP, a chain, the CLI or the UI, comes
// through it. The logic of each part lives in that part's own package.
package crib

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"
	"sync"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/store"
)

// Options say where a Crib keeps its things and how long it is meant to live.
type Options struct {
	Home config.Home
	// Database is a PostgreSQL URL, or "" for the home's SQLite file.
	Database string
	// Serving is set for a process that stays up. It then notices changes and
	// does background work; a one-off command does neither.
	Serving bool
	// Diagnosing opens a home whose config is broken, and reports it in Faults.
	Diagnosing bool

	// LogOutput gets the log, redacted; nil discards it.
	LogOutput io.Writer
	LogJSON   bool
	LogLevel  slog.Level
}

// Crib is an open home. It is safe for concurrent use.
type Crib struct {
	Options
	Log *slog.Logger

	store *store.Store
	// life ends at Close, which waits for tasks.
	life  context.Context
	stop  context.CancelFunc
	tasks sync.WaitGroup

	hooks    hooks
	tools    map[string]*Tool
	toolList []*Tool

	settings settings
	watcher  watcher
	view     view
	vault    vault
	callLog  callLog
	links    links
	guards   sync.Map // see guardFor

	upstreams upstreams
	files     files
	authored  authoredTools
	chains    chains
	registry  registry
	finder    finder
	learning  learning
}

// Open opens a home, creating it if need be. It starts no upstream and loads
// neither the catalog nor the model: those wait for their first use.
func Open(ctx context.Context, options Options) (*Crib, error) {
	if err := options.Home.Create(); err != nil {
		return nil, err
	}
	location := options.Database
	if location == "" {
		location = options.Home.Database()
	}
	database, err := store.Open(ctx, location)
	if err != nil {
		return nil, err
	}
	c := &Crib{Options: options, store: database, tools: map[string]*Tool{}}
	c.life, c.stop = context.WithCancel(context.WithoutCancel(ctx))
	c.Log = c.newLogger()
	// The order of the sources decides which of two entries keeps a name.
	for _, open := range []func(context.Context) error{
		c.openWatcher, c.openVault, c.openSettings, c.openCallLog, c.openTools, c.openHeldCalls,
		c.openFinder, c.openCoreTools, c.openChains, c.openResults,
		c.openFiles, c.openUpstreams, c.openAuthored, c.openRegistry, c.openLearning,
	} {
		if err := open(ctx); err != nil {
			return nil, errors.Join(err, c.Close())
		}
	}
	return c, nil
}

// Start begins a serving process's background work. Call it once, after AddTools.
func (c *Crib) Start() {
	if !c.Serving {
		return
	}
	c.background(c.watch)
	c.background(c.keepHouse)
	for _, start := range c.hooks.start {
		start()
	}
}

// Close stops every child process, writes out the call log and closes the database.
func (c *Crib) Close() error {
	c.stop()
	var errs []error
	for _, closePart := range slices.Backward(c.hooks.close) {
		errs = append(errs, closePart())
	}
	c.tasks.Wait()
	return errors.Join(append(errs, c.store.Close())...)
}

// background runs a task whose context ends at Close, which waits for it.
func (c *Crib) background(task func(ctx context.Context)) {
	c.tasks.Go(func() { task(c.life) })
}

// Sync connects to every server, fetches the model and indexes, and returns
// when all is searchable. What failed on the way comes back as faults.
func (c *Crib) Sync(ctx context.Context, report func(Progress)) ([]catalog.Fault, error) {
	if report == nil {
		report = func(Progress) {}
	}
	var faults []catalog.Fault
	// Backwards, so that the sources are done before the index reads them.
	for _, step := range slices.Backward(c.hooks.sync) {
		found, err := step(ctx, report)
		if faults = append(faults, found...); err != nil {
			return faults, err
		}
	}
	return faults, nil
}

// Progress is news from Sync. With a Total it is a bar's state, else a line to print.
type Progress struct {
	Text        string
	Done, Total int64
}
