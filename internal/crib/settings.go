package crib

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/store"
)

// sharedConfigLabel seals a team's config, which may hold servers' keys.
const sharedConfigLabel = "config"

// settings is the config in force: the home's file, or a team's copy in the database.
type settings struct {
	current atomic.Pointer[config.Config]
	// broken is why the newest edit is not in force.
	broken atomic.Pointer[error]

	// Guarded by watcher.polling.
	doc        []byte
	emptySince time.Time
}

// Config is the configuration in force. It must not be changed.
func (c *Crib) Config() *config.Config { return c.settings.current.Load() }

// ConfigError says why the newest edit of the config is not in force, or gives nil.
func (c *Crib) ConfigError() error {
	if err := c.settings.broken.Load(); err != nil {
		return *err
	}
	return nil
}

func (c *Crib) openSettings(ctx context.Context) error {
	if err := c.seedSharedConfig(ctx); err != nil {
		return err
	}
	doc, err := c.ConfigText(ctx)
	var parsed *config.Config
	if err == nil {
		parsed, err = config.Parse(c.Home.ConfigFile(), doc)
	}
	if err != nil {
		if !c.Diagnosing {
			return err
		}
		parsed = config.Default()
		c.settings.broken.Store(&err)
	}
	c.settings.doc = doc
	c.settings.current.Store(parsed)
	return nil
}

func (c *Crib) seedSharedConfig(ctx context.Context) error {
	if !c.store.Shared() {
		return nil
	}
	if _, err := c.store.SharedConfig(ctx); !errors.Is(err, store.ErrNotFound) {
		return err
	}
	seed, err := c.readConfigFile()
	if err != nil || len(bytes.TrimSpace(seed)) == 0 {
		return err // with no file, a later replica's may still seed it
	}
	return c.writeConfig(ctx, func(doc []byte) ([]byte, error) {
		if len(doc) > 0 {
			return doc, nil // another replica was first
		}
		return seed, nil
	})
}

func (c *Crib) readConfigFile() ([]byte, error) {
	doc, err := config.ReadFile(c.Home.ConfigFile())
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("read the config: %w", err)
	}
	return doc, nil
}

// ConfigText gives the config as it is written, with any keys that it holds.
func (c *Crib) ConfigText(ctx context.Context) ([]byte, error) {
	if !c.store.Shared() {
		return c.readConfigFile()
	}
	sealed, err := c.store.SharedConfig(ctx)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	key, err := c.Key(ctx)
	if err != nil {
		return nil, err
	}
	return key.Open(sharedConfigLabel, sealed)
}

// reloadConfig keeps the last good config when the new one is broken.
func (c *Crib) reloadConfig(ctx context.Context) error {
	doc, err := c.ConfigText(ctx)
	if err != nil && c.store.Shared() {
		return err
	}
	s := &c.settings
	if s.midSave(doc) || err == nil && bytes.Equal(doc, s.doc) {
		return nil
	}
	var parsed *config.Config
	if s.doc = doc; err == nil {
		parsed, err = config.Parse(c.Home.ConfigFile(), doc)
	}
	if err != nil {
		if before := s.broken.Swap(&err); before == nil || (*before).Error() != err.Error() {
			c.Log.Warn("the config is broken; keeping the last good one", "error", err)
		}
		return nil
	}
	s.broken.Store(nil)
	before := s.current.Swap(parsed)
	for _, changed := range c.hooks.config {
		changed(before, parsed)
	}
	c.announce()
	return nil
}

// midSave covers editors that empty or remove the file before they write it.
// Taking that at its word would stop every server and lift the policy.
func (s *settings) midSave(doc []byte) bool {
	if len(doc) > 0 {
		s.emptySince = time.Time{}
		return false
	}
	if s.emptySince.IsZero() {
		s.emptySince = time.Now()
	}
	return time.Since(s.emptySince) < 2*time.Second
}

// EditConfig changes the config for every process, and notes in the audit log
// who changed what. An edit that would break the config is refused.
func (c *Crib) EditConfig(ctx context.Context, who, what string, edit func(doc []byte) ([]byte, error)) error {
	if err := c.writeConfig(ctx, edit); err != nil {
		return err
	}
	c.refresh(ctx)
	return c.Audit(ctx, who, "configure", what, "")
}

func (c *Crib) writeConfig(ctx context.Context, edit func(doc []byte) ([]byte, error)) error {
	checked := func(doc []byte) ([]byte, error) {
		doc, err := edit(doc)
		if err == nil {
			_, err = config.Parse(c.Home.ConfigFile(), doc)
		}
		return doc, err
	}
	if !c.store.Shared() {
		return config.UpdateFile(c.Home.ConfigFile(), checked)
	}
	key, err := c.Key(ctx)
	if err != nil {
		return err
	}
	return c.store.EditSharedConfig(ctx, func(sealed []byte) (doc []byte, err error) {
		if sealed != nil {
			if doc, err = key.Open(sharedConfigLabel, sealed); err != nil {
				return nil, err
			}
		}
		doc, err = checked(doc)
		return key.Seal(sharedConfigLabel, doc), err
	})
}

func (c *Crib) configFaults() []catalog.Fault {
	if err := c.ConfigError(); err != nil {
		return []catalog.Fault{faultOf("config", err)}
	}
	return c.Config().Faults
}
