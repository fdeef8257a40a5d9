package crib

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/folder"
	"toolcrib/internal/script"
	"toolcrib/internal/skill"
)

// folderPollInterval keeps the promise that a new file is a tool within two seconds.
const folderPollInterval = 500 * time.Millisecond

type files struct{ scripts, skills folderSource }

// folderSource is a source whose entries are files.
type folderSource struct {
	source
	read func(*folder.Scan, *config.Config) catalog.Listing

	scanning sync.Mutex
	// scan is nil until the catalog is first needed.
	scan    *folder.Scan
	config  *config.Config
	listing catalog.Listing
}

func (c *Crib) openFiles(context.Context) error {
	scripts, skills := &c.files.scripts, &c.files.skills
	scripts.kinds = []catalog.Kind{catalog.KindScript}
	scripts.read = func(scan *folder.Scan, cfg *config.Config) catalog.Listing {
		scan.Expect(cfg.Scripts...)
		return script.List(scan, slices.Concat([]string{c.Home.Scripts()}, cfg.Scripts))
	}
	scripts.run = func(ctx context.Context, entry *catalog.Entry, call catalog.Call) (catalog.Result, error) {
		return script.Run(ctx, entry.Ref, call.Arguments, script.Secrets{
			Stored: func() (map[string]string, error) { return c.secretsOf(script.Server) }, Redact: c.Redact,
		})
	}

	skills.kinds = []catalog.Kind{catalog.KindSkill, catalog.KindCommand, catalog.KindNote}
	skills.read = func(scan *folder.Scan, cfg *config.Config) catalog.Listing {
		scan.Expect(slices.Concat(cfg.Skills, cfg.Commands, cfg.Notes)...)
		return skill.List(scan, skill.Roots(c.Home, cfg))
	}
	skills.run = func(_ context.Context, entry *catalog.Entry, call catalog.Call) (catalog.Result, error) {
		return skill.Call(entry, call.Arguments)
	}
	skills.text = func(_ context.Context, entry *catalog.Entry) (string, error) { return skill.Text(entry) }

	c.addFolderSource(scripts)
	c.addFolderSource(skills)
	c.hooks.start = append(c.hooks.start, func() {
		c.background(func(ctx context.Context) { every(ctx, folderPollInterval, c.RescanFiles) })
	})
	return nil
}

func (c *Crib) addFolderSource(f *folderSource) {
	f.list = func(context.Context) (catalog.Listing, error) {
		f.scanning.Lock()
		defer f.scanning.Unlock()
		if f.scan == nil {
			f.rescan(c.Config())
		}
		return f.listing, nil
	}
	f.settle = func(_ context.Context, unknownName string) {
		if unknownName != "" || !c.Serving {
			c.rescanIfStale(f)
		}
	}
	f.absent = func(_ context.Context, caller catalog.Caller, name string) error {
		f.scanning.Lock()
		defer f.scanning.Unlock()
		if f.scan == nil {
			return nil
		}
		return f.scan.Explain(name, c.Visible(caller))
	}
	c.addSource(&f.source)
}

// RescanFiles takes in every change so far to the folders of scripts and skills.
func (c *Crib) RescanFiles() {
	c.rescanIfStale(&c.files.scripts)
	c.rescanIfStale(&c.files.skills)
}

func (c *Crib) rescanIfStale(f *folderSource) {
	f.scanning.Lock()
	defer f.scanning.Unlock()
	cfg, before := c.Config(), f.listing
	if f.scan == nil || f.config == cfg && !f.scan.Stale() {
		return
	}
	// Most edits change only a script's code, and need no new snapshot or index.
	if f.rescan(cfg); !reflect.DeepEqual(before, f.listing) {
		c.invalidate(&f.source)
	}
}

func (f *folderSource) rescan(cfg *config.Config) {
	f.scan, f.config = &folder.Scan{}, cfg
	f.listing = f.read(f.scan, cfg)
	f.listing.Faults = f.scan.Faults
}

// Rediscover reads the config, the folders and the servers' lists again, and gives
// what failed. Unlike Sync, it does not wait for the model. A limited token starts
// only the servers that it could start by a call, and is told of no faults.
func (c *Crib) Rediscover(ctx context.Context, caller catalog.Caller) ([]catalog.Fault, error) {
	c.refresh(ctx)
	c.RescanFiles()
	if caller.Patterns == nil {
		return c.syncServers(ctx, func(Progress) {})
	}
	snapshot, err := c.Settled(ctx)
	if err != nil {
		return nil, err
	}
	visible, reached := c.Visible(caller), map[string]bool{}
	var syncing sync.WaitGroup
	for _, entry := range snapshot.Entries {
		if !reached[entry.Server] && slices.Contains(c.upstreams.kinds, entry.Kind) && visible(entry) {
			reached[entry.Server] = true
			syncing.Go(func() { _ = c.upstreams.pool.Sync(ctx, entry.Server) })
		}
	}
	syncing.Wait()
	return nil, ctx.Err()
}
